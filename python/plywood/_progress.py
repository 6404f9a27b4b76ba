"""A long job's progress, as one line on standard error."""

import sys
import time
import warnings
from pathlib import Path
from types import TracebackType

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.2


class PlywoodWarning(UserWarning):
    """Games were skipped or repaired, or a run went badly."""


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _callers_level() -> int:
    """How far up the stack the first frame outside this package is."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back is not None and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        level, frame = level + 1, frame.f_back
    return level


class Progress:
    """Shown in a terminal or a notebook, unless `shown` decides."""

    def __init__(self, unit: str, shown: bool | None) -> None:
        self._unit = unit
        self._shown = _is_watched() if shown is None else shown
        self._began = time.monotonic()
        self._due = self._began + _QUIET_SECONDS
        self._width = 0
        self._of = ""

    def __enter__(self) -> "Progress":  # noqa: PYI034 - Self needs Python 3.11.
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._draw("")
        if not isinstance(error, OverflowError | TypeError):
            return
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        # The native module names a field of an argument, and gives the fault as the cause.
        field = str(error).rpartition(".")[2] + ": " if cause is not error else ""
        kind_of_fault = "a number is out of range: " if isinstance(cause, OverflowError) else ""
        if field or kind_of_fault:
            raise ValueError(f"{field}{kind_of_fault}{cause}") from None

    def _draw(self, text: str) -> None:
        if text or self._width:
            print(f"\r{text:{self._width}}", end="" if text else "\r", file=sys.stderr, flush=True)
        self._width = len(text)

    def warn(self, text: str) -> None:
        self._draw("")
        warnings.warn(text.removeprefix("warning: "), PlywoodWarning, stacklevel=_callers_level())

    def update(self, done: int | None, total: int | None, status: str | None, notes: list[str]) -> None:
        self._of = self._of if total is None else f" of {total:,}"
        for note in notes:
            if note.startswith("warning: "):
                self.warn(note)
            elif self._shown:
                self._draw("")
                print(note, file=sys.stderr)
        text = status if done is None else f"{done:,}{self._of} {self._unit}"
        now = time.monotonic()
        if self._shown and text is not None and now >= self._due:
            self._draw(f"{text}, {now - self._began:.0f} s")
            self._due = now + _REDRAW_SECONDS
