"""Choosing moves as a person would."""

from typing import Any, Literal

from . import _plywood
from ._games import Path
from ._model import Model
from ._positions import Rating, Where, position, rating
from ._progress import Progress


class Player:
    """Plays like a person of a Lichess rapid rating from 600 to 2600.

    Without one it plays at full strength, or at a fitted model's own rating. With a `seed`, the same
    game so far always gets the same move. A pickled copy starts as after `new_game`.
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
        self._model = model if isinstance(model, Model) else Model(model)
        self._settings = (rating(elo), rating(opponent_elo), style, book, seed)
        self._start()

    def _start(self) -> None:
        with Progress("moves", shown=False):
            self._native = _plywood.Player(self._model._native, *self._settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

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
