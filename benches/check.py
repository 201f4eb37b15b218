"""`check` beside its peers, through each interface, and on the shapes that could make it quadratic."""

import os
import subprocess
import sys
from pathlib import Path

from harness.tools import BUILD, COMMAND, PYTHON_PACKAGE, ROOT, tool

from . import plans
from .measure import Cost, head, measure, row

PEERS = Path(__file__).parent / "peers"
SIZES = (1_000, 10_000, 100_000)


def seconds(cost: Cost | None) -> str:
    return f"{cost.seconds:.3f}" if cost else "-"


def ratio(peer: Cost | None, own: Cost) -> str:
    return f"{peer.seconds / own.seconds:.1f}" if peer else "-"


def own_cost(plan: Path) -> Cost:
    cost = measure([COMMAND, "check", plan], 11)
    assert cost, f"{plan} was not judged"
    return cost


def against_peers(folder: Path) -> None:
    head(
        "Input",
        "Changes",
        "MB",
        "check, s",
        "Peak, MiB",
        "jq, s",
        "Python, s",
        "conftest, s",
        "Faster of jq and Python ÷ check",
        "conftest ÷ check",
    )
    for kind in ("terraform", "digest", "events"):
        for size in SIZES:
            plan, runs = plans.write(folder / "plan.json", kind, size), 5 if size < SIZES[-1] else 1
            own = own_cost(plan)
            jq, python = (
                measure(["jq", "-f", PEERS / "rule.jq", plan], runs),
                measure([sys.executable, PEERS / "rule.py", kind, plan], runs),
            )
            # It reads no event streams, and needs more memory for the largest plans than the machine has.
            fits = kind != "events" and size < SIZES[-1]
            conftest = (
                measure([tool("conda/bin/conftest"), "test", "-p", PEERS / "rule.rego", plan], 1) if fits else None
            )
            faster = min(filter(None, [jq, python]), key=lambda cost: cost.seconds)
            megabytes = f"{plan.stat().st_size / 1e6:.0f}"
            row(
                kind,
                size,
                megabytes,
                seconds(own),
                f"{own.mebibytes:.0f}",
                *map(seconds, [jq, python, conftest]),
                ratio(faster, own),
                ratio(conftest, own),
            )


def shapes(folder: Path) -> None:
    head("Shape", "1,000: s", "10,000: s", "1,000: MiB", "10,000: MiB")
    for kind, shape in [
        ("terraform", "all replaced"),
        ("terraform", "all renamed"),
        ("digest", "chain"),
        ("digest", "fan"),
    ]:
        costs = [own_cost(plans.write(folder / "plan.json", kind, size, shape)) for size in SIZES[:2]]
        row(f"{kind}, {shape}", *map(seconds, costs), *(f"{cost.mebibytes:.0f}" for cost in costs))


def interfaces(folder: Path) -> None:
    subprocess.run(
        [
            "cc",
            "-O2",
            f"-I{ROOT}/include",
            ROOT / "examples/c/check.c",
            BUILD / "libreplaceguard.a",
            "-lm",
            "-o",
            folder / "c",
        ],
        check=True,
    )
    files = [
        ROOT / "tests/plans/tainted/plan.json",
        *(plans.write(folder / f"{size}.json", "terraform", size) for size in SIZES[1:]),
    ]
    commands: dict[str, list[str | Path]] = {
        "Python, doing nothing": [sys.executable, "-c", "pass"],
        "Python: import and `check(path)`": [
            sys.executable,
            "-c",
            "import replaceguard, sys; replaceguard.check(sys.argv[1])",
        ],
        "Node, doing nothing": ["node", "-e", "0"],
        "Node: import and `check(path)`": ["node", "-e", f"require('{ROOT}').check(process.argv[1])"],
        "C example, which reads the file itself": [folder / "c"],
        "The command": [COMMAND, "check"],
        "The command: `order`": [COMMAND, "order"],
    }
    head("Whole process, in seconds", "1 change", "10,000", "100,000")
    environment = os.environ | {"PYTHONPATH": str(PYTHON_PACKAGE)}
    for name, command in commands.items():
        row(
            name,
            *(
                seconds(measure([*command, file], runs, environment))
                for file, runs in zip(files, (21, 5, 3), strict=True)
            ),
        )
