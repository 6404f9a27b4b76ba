"""What a model expects in one position."""

import struct
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, repr=False)
class Prediction:
    """The moves' probabilities, and the chances of each result for the side to move."""

    # Packed, since a million dictionaries would take gigabytes.
    _words: str
    _probabilities: bytes
    win: float | None
    """None from a moves-only model, like `draw` and `loss`."""
    draw: float | None
    loss: float | None
    seconds: float | None
    """The median time that the move will take, from a model that has learned it."""
    game_over: str | None
    """The rule that has ended the game, such as `checkmate`."""
    white_elo_used: int | None = None
    """What the model took for White, within the 600 to 2900 that it knows. Likewise `black_elo_used`."""
    black_elo_used: int | None = None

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

    @property
    def best(self) -> str | None:
        """The likeliest move in UCI, if a move is legal."""
        return self._words.partition(" ")[0] or None

    def __repr__(self) -> str:
        parts = [f"{move} {probability:.1%}" for move, probability in list(self.san.items())[:3]]
        parts += [self.game_over] if self.game_over else []
        parts += [] if self.win is None else [f"win {self.win:.0%}"]
        return f"<Prediction: {', '.join(parts)}>"
