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
    """The median time and the highest peak. None if it does not finish with a verdict."""
    times, peaks = [], []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as usage:
            # A child's own peak would include this process's, from before it was replaced.
            timed = [
                "timeout",
                str(TIME_LIMIT),
                "/usr/bin/time",
                "--quiet",
                "--format=%M",
                f"--output={usage.name}",
                *command,
            ]
            start = time.perf_counter()
            code = subprocess.run(timed, stdout=subprocess.DEVNULL, env=env).returncode
            times.append(time.perf_counter() - start)
            if code not in (0, 1):
                return None
            peaks.append(int(usage.read()) / 1024)
    return Cost(statistics.median(times), max(peaks))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
