"""The `replaceguard` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only run once the native call returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
