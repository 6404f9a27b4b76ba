"""The commands `plywood` and `plywood-uci`."""

import signal
import sys
from collections.abc import Callable

from . import _plywood


def _run(command: Callable[[list[str]], int]) -> int:
    # Python's own handler would run only once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(sys.argv)


def plywood() -> int:
    return _run(_plywood.run_command)


def engine() -> int:
    return _run(_plywood.run_engine)
