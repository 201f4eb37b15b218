"""Prints the tables of docs/performance.md: all of them, or those named, such as `peers live:1000`."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import check, live

for name in sys.argv[1:] or ["peers", "shapes", "interfaces", "first-call", "live"]:
    table, _, sizes = name.partition(":")
    tables: dict[str, Callable[[Path], None]] = {
        "peers": check.against_peers,
        "shapes": check.shapes,
        "interfaces": check.interfaces,
        "first-call": live.first_call,
    }
    with tempfile.TemporaryDirectory() as folder:
        if table == "live":
            live.previews(Path(folder), [int(size) for size in sizes.split(",") if size] or list(live.ROUNDS))
        else:
            tables[table](Path(folder))
