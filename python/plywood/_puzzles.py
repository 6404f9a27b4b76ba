"""Motifs, and the difficulty of puzzles."""

import itertools
import json
from collections.abc import Iterable
from typing import Any, TypeAlias

from . import _plywood
from ._positions import Where, position
from ._progress import Progress

Moves: TypeAlias = str | Iterable[object]
"""In SAN or UCI, as one text or one by one."""

_PUZZLES_AT_ONCE = 256


def _text(moves: Moves) -> str:
    return (
        " ".join(map(str, moves))
        if isinstance(moves, Iterable) and not isinstance(moves, str)
        else str(moves)
    )


def motifs(where: Where, line: Moves, /) -> list[str]:
    """What a line does for the side to move, in the names of Lichess's themes."""
    return _plywood.motifs(position(where), _text(line))


def rate_puzzles(
    fens: Iterable[str], moves: Iterable[Moves], *, progress: bool | None = None
) -> list[dict[str, Any]]:
    """The `difficulty` and the `motifs` of puzzles, from the columns `FEN` and `Moves` of Lichess's table.

    The first move of each is the opponent's. A bad row raises `ValueError` with its number, from 0.
    """
    if isinstance(fens, str) or isinstance(moves, str):
        raise TypeError("give a column of FENs and a column of moves, and not one text")
    rows = zip(map(str, fens), map(_text, moves), strict=True)
    puzzles: list[dict[str, Any]] = []
    with Progress("puzzles", progress) as shown:
        while asked := list(itertools.islice(rows, _PUZZLES_AT_ONCE)):
            for puzzle, error in _plywood.rate_puzzles(asked, shown):
                if puzzle is None:
                    raise ValueError(f"row {len(puzzles)}: {error}")
                puzzles.append(json.loads(puzzle))
            shown.update(len(puzzles), None, None, [])
    return puzzles
