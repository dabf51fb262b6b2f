"""Hands the process over to the ritz program, which is written in C."""

import os
import signal
import sys

from ritz._loading import missing_libraries

_EXIT_NOT_RUNNABLE = 127  # as from the dynamic loader


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "bin", "ritz")
    if message := missing_libraries(program):
        print(message, file=sys.stderr)
        sys.exit(_EXIT_NOT_RUNNABLE)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, ["ritz", *sys.argv[1:]])


if __name__ == "__main__":
    main()
