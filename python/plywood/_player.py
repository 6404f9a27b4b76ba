"""Choosing moves as a person would."""

from dataclasses import dataclass
from typing import Any, Literal

from . import _plywood
from ._games import Path
from ._model import Model
from ._positions import Clocks, Rating, Where, position, rating
from ._progress import Progress


@dataclass(frozen=True)
class Decision:
    """A player's move, and what else a person would do."""

    move: str | None
    """In UCI. None if no move is legal, like `san`."""
    san: str | None
    delay: float
    """The seconds that a person might take, within what the clock can spare. Nothing has waited for them."""
    resign: bool
    """A person would give up here."""
    draw: bool
    """A person would offer a draw here, or take one."""
    level: int | None
    """The rating at which it played. None for full strength."""


class Player:
    """Plays like a person of a Lichess rapid rating from 600 to 2600.

    Without one it plays at full strength, or at a fitted model's own rating. With `match_opponent` it plays
    at `opponent_elo`. With `adaptive`, it moves toward an even score after each game. `rating_offset` is
    added to either. What it learns of each `opponent` lasts as long as it does, or stays in `memory_folder`.

    With a `seed`, the same game so far always gets the same move, but for openings that it has lost. A
    pickled copy has the same settings, and remembers only what is in that folder.
    """

    def __init__(
        self,
        elo: Rating = None,
        *,
        model: Model | Path | None = None,
        opponent: str = "",
        opponent_elo: Rating = None,
        match_opponent: bool = False,
        rating_offset: int = 0,
        adaptive: bool = False,
        memory_folder: Path | None = None,
        style: Literal["human", "model", "classic"] = "human",
        book: bool = False,
        seed: int | None = None,
    ) -> None:
        self._model = model if isinstance(model, Model) else Model(model)
        self._opponent = (opponent, rating(opponent_elo))
        self._settings = {
            "elo": rating(elo),
            "style": style,
            "book": book,
            "seed": seed,
            "match_opponent": match_opponent,
            "rating_offset": rating_offset,
            "adaptive": adaptive,
            "memory_folder": memory_folder,
        }
        self._start()

    def _start(self) -> None:
        with Progress("moves", shown=False):
            self._native = _plywood.Player(self._model._native, self._settings)
        self.new_game()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

    @property
    def level(self) -> int | None:
        """The rating at which it plays now. None for full strength."""
        return self._native.level()

    def decide(
        self,
        where: Where = "",
        /,
        *,
        clocks: Clocks = None,
        clock: float | None = None,
        increment: float = 0,
        nodes: int = 100_000,
    ) -> Decision:
        """Its move, with the time that a person would take, and whether they would resign or draw.

        `clocks` is White's seconds and Black's, and `clock` its own alone. It errs as people do with that
        much time. Without either, it searches `nodes` at full strength.
        """
        with Progress("moves", shown=False) as silent:
            asked = position(where, clocks=clocks)
            return Decision(*self._native.decide(asked, nodes, clock, increment, silent))

    def choose(
        self,
        where: Where = "",
        /,
        *,
        clocks: Clocks = None,
        clock: float | None = None,
        increment: float = 0,
        nodes: int = 100_000,
    ) -> str | None:
        """The move of `decide` alone."""
        return self.decide(where, clocks=clocks, clock=clock, increment=increment, nodes=nodes).move

    def end_game(self, where: Where, /, result: Literal["1-0", "0-1", "1/2-1/2", "*"] | None = None) -> None:
        """Learns from the finished game. Give the `result` if its moves do not show it."""
        if result not in ("1-0", "0-1", "1/2-1/2", "*", None):
            raise ValueError(f"result is {result!r}, and not one of 1-0, 0-1, 1/2-1/2, *")
        self._native.end_game(position(where), result)

    def new_game(self, opponent: str | None = None, *, opponent_elo: Rating = None) -> None:
        """Starts afresh, against the same opponent unless another is given.

        A game that was not ended is judged by its last score.
        """
        if opponent is not None or opponent_elo is not None:
            self._opponent = (self._opponent[0] if opponent is None else opponent, rating(opponent_elo))
        self._native.new_game(*self._opponent)
