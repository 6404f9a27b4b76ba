"""Positions, ratings and columns of them, in the forms that people have."""

import itertools
import math
import sys
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Protocol, SupportsFloat, TypeAlias, cast

from . import _plywood


class Board(Protocol):
    """A `chess.Board`."""

    def fen(self) -> str: ...


Where: TypeAlias = str | Board | Iterable[object]
"""A FEN, moves or PGN; a `chess.Board`; or a list of moves."""
Rating: TypeAlias = SupportsFloat | str | None
TimeControl: TypeAlias = str | float | None
Clocks: TypeAlias = tuple[float, float] | None
Position: TypeAlias = tuple[str, list[str], tuple[int | None, int | None], str | None, str | None, Clocks]


def _is_missing(value: object) -> bool:
    """None, a NaN, or pandas's NA."""
    return value is None or type(value).__name__ == "NAType" or str(value) in ("nan", "--")


def rating(value: Rating) -> int | None:
    if _is_missing(value) or (isinstance(value, str) and value.strip() in ("", "?")):
        return None
    try:
        number = float(cast(SupportsFloat, value))
    except (TypeError, ValueError):
        number = math.nan
    if not 1 <= number <= 4000:
        raise ValueError(f"{value!r} is not a rating from 1 to 4000")
    return round(number)


def _line(where: Any) -> tuple[str, list[str]]:
    if isinstance(where, str):
        return where if where.isascii() else where.encode(errors="replace").decode(), []
    if hasattr(where, "move_stack"):
        if where.uci_variant != "chess" or where.has_chess960_castling_rights():
            raise ValueError("the board is not of standard chess")
        start = where.root() if where.move_stack else where
        return start.fen(), [move.uci() for move in where.move_stack]
    games = sys.modules.get("chess.pgn")
    if games is not None and isinstance(where, games.Game):
        return str(where), []
    if games is not None and isinstance(where, games.GameNode):
        return _line(where.board())
    if isinstance(where, Iterable) and not isinstance(where, bytes | dict):
        return " ".join(map(str, where)), []
    raise ValueError(f"{where!r:.80} is not a FEN, moves or a board")


def position(
    where: Where,
    elo: Rating = None,
    white_elo: Rating = None,
    black_elo: Rating = None,
    time_control: TimeControl = None,
    tier: str | None = None,
    clocks: Clocks = None,
) -> Position:
    both = rating(elo)
    ratings = (rating(white_elo) or both, rating(black_elo) or both)
    time = None if _is_missing(time_control) else str(time_control) or None
    return *_line(where), ratings, time, None if _is_missing(tier) else tier or None, _seconds(clocks)


def _seconds(clocks: Any) -> Clocks:
    if _is_missing(clocks):
        return None
    if not _is_column(clocks) or len(both := list(clocks)) != 2:
        raise ValueError("clocks is White's seconds and Black's")
    return None if any(map(_is_missing, both)) else (float(both[0]), float(both[1]))


def clock_column(clocks: Any) -> object:
    """For `rows`: a column of pairs, from that, from a table of two columns, or from one pair for all."""
    if hasattr(clocks, "columns"):
        return clocks.to_numpy()
    is_pair = (
        isinstance(clocks, Sized)
        and len(clocks) == 2
        and all(isinstance(it, Real) for it in cast(Any, clocks))
    )
    return _ForAll(clocks) if is_pair else clocks


@dataclass(frozen=True)
class _ForAll:
    """One value that looks like a column."""

    value: object


class Opening(NamedTuple):
    eco: str
    name: str


def opening(where: Where, /) -> Opening | None:
    """The ECO code and the name of the latest position that has one, by whatever order of moves."""
    found = _plywood.opening(position(where))
    return None if found is None else Opening(*found)


def _is_column(values: object) -> bool:
    return (
        isinstance(values, Iterable)
        and not isinstance(values, str | bytes)
        and getattr(values, "ndim", 1) > 0
    )


def _cells(values: Any) -> Iterator[Any]:
    # Arrow's columns give scalars of their own.
    return (cell.as_py() for cell in values) if hasattr(values, "to_pylist") else iter(values)


def rows(positions: Iterable[Where], **columns: object) -> Iterator[tuple[Any, ...]]:
    """Each position with its value of each column. A single value stands for all."""
    if not _is_column(positions) or hasattr(positions, "columns"):
        raise ValueError("give a list or one column of positions")
    end = object()
    cells = [
        _cells(it) if _is_column(it) else itertools.repeat(it.value if isinstance(it, _ForAll) else it)
        for it in columns.values()
    ]
    for index, where in enumerate(_cells(positions)):
        row = [next(column, end) for column in cells]
        for name, cell in zip(columns, row, strict=True):
            if cell is end:
                raise ValueError(f"row {index}: {name} has fewer values than there are positions")
        yield where, *row
    for (name, values), column in zip(columns.items(), cells, strict=True):
        if _is_column(values) and next(column, end) is not end:
            raise ValueError(f"{name} has more values than there are positions")
