"""What a model expects in one position."""

import struct
from dataclasses import astuple, dataclass, fields
from typing import Any


class _Packed:
    """All the moves. They are no fields, and packed, since a million dictionaries would take gigabytes."""

    __slots__ = ("_probabilities", "_words")
    _words: str
    _probabilities: bytes


@dataclass(frozen=True, slots=True, init=False, repr=False, eq=False)
class Prediction(_Packed):
    """The moves' probabilities, and the chances of each result for the side to move.

    Its fields are plain values, which are the columns of a `pandas.DataFrame` of predictions.
    """

    best: str | None
    """The likeliest move in UCI. None if no move is legal, like the next two."""
    best_san: str | None
    best_probability: float | None
    win: float | None
    """None from a moves-only model, like `draw` and `loss`."""
    draw: float | None
    loss: float | None
    seconds: float | None
    """The median time that the move will take, from a model that has learned it."""
    game_over: str | None
    """The rule that has ended the game, such as `checkmate`."""
    white_elo_used: int | None
    """What the model took for White, within the 600 to 2900 that it knows. Likewise `black_elo_used`."""
    black_elo_used: int | None

    def __init__(self, words: str, probabilities: bytes, *rest: object) -> None:
        best = (
            (*words.split(maxsplit=2)[:2], *struct.unpack_from("<f", probabilities)) if words else [None] * 3
        )
        for name, value in zip(_SLOTS, (words, probabilities, *best, *rest), strict=True):
            object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Prediction, (self._words, self._probabilities, *astuple(self)[3:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prediction) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())

    def _by(self, notation: int) -> dict[str, float]:
        numbers = struct.unpack(f"<{len(self._probabilities) // 4}f", self._probabilities)
        return dict(zip(self._words.split()[notation::2], numbers, strict=True))

    @property
    def moves(self) -> dict[str, float]:
        """Each legal move in UCI with its probability, likeliest first."""
        return self._by(0)

    @property
    def san(self) -> dict[str, float]:
        """The same in SAN."""
        return self._by(1)

    def __repr__(self) -> str:
        parts = [f"{move} {probability:.1%}" for move, probability in list(self.san.items())[:3]]
        parts += [self.game_over] if self.game_over else []
        parts += [] if self.win is None else [f"win {self.win:.0%}"]
        return f"<Prediction: {', '.join(parts)}>"


_SLOTS = ("_words", "_probabilities", *(field.name for field in fields(Prediction)))
