"""What the live guard adds to a preview, on the real engine and the test cloud."""

import re
import statistics
import time
from pathlib import Path
from typing import Any

from harness.stack import Stack

from .measure import head, row

LANGUAGES = ("python", "node")
ROUNDS = {10: 31, 1_000: 31, 5_000: 5}
# With checkpoints, the first guarded preview is quadratic in the engine.
LARGEST_WITH_CHECKPOINTS = 1_000
NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true"}
FIRST_CALLS = {
    "python": (
        "__main__.py",
        """import time, pulumi
db = pulumi.CustomResource("aws:rds/instance:Instance", "db", {}, pulumi.ResourceOptions(version="1.0.0"))
start = time.perf_counter()
import replaceguard
replaceguard.assert_no_replace(db)
print("took", (time.perf_counter() - start) * 1000)
""",
    ),
    "node": (
        "index.js",
        """const pulumi = require("@pulumi/pulumi");
const db = new pulumi.CustomResource("aws:rds/instance:Instance", "db", {}, { version: "1.0.0" });
const start = performance.now();
require("replaceguard").assertNoReplace(db);
console.log("took", performance.now() - start);
""",
    ),
}


def program(size: int, guarded: bool, zone: str = "a") -> dict[str, Any]:
    props = {"zone": "a", "tags": {"team": "shop"}, "settings": {"size": 10, "tier": "standard"}}
    resources = {
        f"db{number}x": {"type": "aws:rds/instance:Instance", "props": props, "guard": guarded}
        for number in range(size)
    }
    resources["db0x"]["props"] = props | {"zone": zone}
    return {"imports": guarded, "resources": resources}


def timed(stack: Stack, *arguments: str, blocked: bool = False, env: dict[str, str] | None = None) -> float:
    start = time.perf_counter()
    outcome = stack.pulumi(*arguments, env={"REPLACEGUARD_REPORT": None, **(env or {})}, timeout=3000)
    assert bool(outcome.code) == blocked, outcome.output[-2000:]
    return time.perf_counter() - start


def first_call(folder: Path) -> None:
    head("Import and first call, ms", "In a preview", "In a real run")
    for language, (file, source) in FIRST_CALLS.items():
        stack = Stack(folder / language, language)
        (stack.project / file).write_text(source)
        medians = []
        for command in (["up", "--skip-preview"], ["preview"]):
            printed = [stack.pulumi(*command, check=True).output for _ in range(11)]
            medians.append(statistics.median(float(re.findall(r"took ([\d.]+)", text)[0]) for text in printed))
        row(language, *(f"{median:.0f}" for median in reversed(medians)))


def deployed(folder: Path, language: str, size: int, guarded: bool) -> Stack:
    stack = Stack(folder, language)
    stack.set_program(program(size, guarded))
    # The file backend writes the whole state after each step, which would make setting up quadratic.
    timed(stack, "up", "--skip-preview", env=NO_CHECKPOINTS)
    return stack


def previews(folder: Path, sizes: list[int]) -> None:
    head(
        "Language",
        "Resources",
        "Bare, s",
        "Guarded, s",
        "Cost",
        "Its quartiles",
        "Blocked, s",
        "First guarded, s",
        "The same without checkpoints, s",
    )
    for size in sizes:
        for language in LANGUAGES:
            bare, guarded = (deployed(folder / f"{language}-{size}-{on}", language, size, on) for on in (False, True))
            times: dict[Stack, list[float]] = {bare: [], guarded: []}
            for number in range(ROUNDS[size]):
                for stack in (bare, guarded) if number % 2 else (guarded, bare):
                    times[stack].append(timed(stack, "preview"))
            # The machine's speed drifts by more than the guard costs, so each run is held against its neighbour.
            costs = [on / off - 1 for off, on in zip(*times.values(), strict=True)]
            low, cost, high = statistics.quantiles(costs, method="inclusive")
            guarded.set_program(program(size, True, "b"))
            bare.set_program(program(size, True))
            others = [
                timed(guarded, "preview", blocked=True),
                timed(bare, "preview") if size <= LARGEST_WITH_CHECKPOINTS else None,
                timed(bare, "preview", env=NO_CHECKPOINTS),
            ]
            medians = (f"{statistics.median(seconds):.2f}" for seconds in times.values())
            row(
                language,
                size,
                *medians,
                f"{cost:+.1%}",
                f"{low:+.1%} to {high:+.1%}",
                *(f"{one:.2f}" if one else "-" for one in others),
            )
