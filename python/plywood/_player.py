"""Choosing moves as a person would."""

from typing import Literal

from . import _plywood
from ._games import Path
from ._model import Model
from ._positions import Rating, Where, position, rating
from ._progress import Progress


class Player:
    """Plays like a person of a Lichess rapid rating from 600 to 2600.

    Without one it plays at full strength, or at a fitted model's own rating. With a `seed`, the same
    game so far always gets the same move.
    """

    def __init__(
        self,
        elo: Rating = None,
        *,
        model: Model | Path | None = None,
        opponent_elo: Rating = None,
        style: Literal["human", "model", "classic"] = "human",
        book: bool = False,
        seed: int | None = None,
    ) -> None:
        native = (model if isinstance(model, Model) else Model(model))._native
        with Progress("moves", shown=False):
            self._native = _plywood.Player(native, rating(elo), rating(opponent_elo), style, book, seed)

    def choose(
        self, where: Where = "", /, *, clock: float | None = None, increment: float = 0, nodes: int = 100_000
    ) -> str | None:
        """A move in UCI, or None if none is legal.

        With its seconds left as `clock`, it errs as people do with that much time. Without, it searches
        `nodes` at full strength.
        """
        with Progress("moves", shown=False) as silent:
            return self._native.choose(
                position(where), nodes, None if clock is None else (clock, increment), silent
            )

    def new_game(self) -> None:
        """Forgets what it has searched, and the clocks that it has seen."""
        self._native.new_game()
