"""What the live guard adds to a preview, on the real engine and the test cloud."""

import statistics
import time
from pathlib import Path
from typing import Any

from harness.stack import Stack

from .measure import head, row

ROUNDS = {10: 15, 1_000: 7, 5_000: 3}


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


def previews(folder: Path, sizes: list[int]) -> None:
    head("Language", "Resources", "Bare preview, s", "Guarded, s", "Cost", "Blocked, s", "First guarded preview, s")
    for language in ("python", "node"):
        for size in sizes:
            bare, guarded = (Stack(folder / f"{language}-{size}-{name}", language) for name in ("bare", "guarded"))
            for stack in (bare, guarded):
                stack.set_program(program(size, stack is guarded))
                # The file backend writes the whole state after each step, which would make setting up quadratic.
                timed(stack, "up", "--skip-preview", env={"PULUMI_SKIP_CHECKPOINTS": "true"})
            rounds = [(timed(bare, "preview"), timed(guarded, "preview")) for _ in range(ROUNDS[size])]
            without, with_guard = (statistics.median(times) for times in zip(*rounds, strict=True))
            guarded.set_program(program(size, True, "b"))
            bare.set_program(program(size, True))
            others = timed(guarded, "preview", blocked=True), timed(bare, "preview")
            row(
                language,
                size,
                f"{without:.2f}",
                f"{with_guard:.2f}",
                f"{with_guard / without - 1:+.1%}",
                *(f"{seconds:.2f}" for seconds in others),
            )
