"""Times a process and reads its peak memory."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT = 120


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def measure(command: Sequence[str | Path], runs: int, env: dict[str, str] | None = None) -> Cost | None:
    """The peak of one run, and the median time of `runs` more. None if it does not finish with a verdict."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child's own peak would include this process's, from before it was replaced.
        watched = ["timeout", str(TIME_LIMIT), "/usr/bin/time", "--quiet", "--format=%M", f"--output={usage.name}"]
        if subprocess.run([*watched, *command], stdout=subprocess.DEVNULL, env=env).returncode not in (0, 1):
            return None
        peak = int(usage.read()) / 1024
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, env=env)
        times.append(time.perf_counter() - start)
    return Cost(statistics.median(times), peak)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
