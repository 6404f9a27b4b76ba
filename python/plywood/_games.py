"""Where games come from, and which of them to use."""

import copy
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias

from . import _plywood
from ._progress import Progress

Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | Iterable[object]
"""A path or URL, PGN text, a `chess.pgn.Game`, or a list of one of those kinds."""
Color: TypeAlias = Literal["white", "black"]
Speed: TypeAlias = Literal["bullet", "blitz", "rapid", "classical", "daily"]

_GAMES_AT_ONCE = 256


def _is_text(source: object) -> bool:
    if isinstance(source, str):
        return "\n" in source or (
            bool(re.match(r"\s*(\[\w+ |1\.\s*[a-hN])", source)) and not os.path.exists(source)
        )
    if not isinstance(source, os.PathLike) and not hasattr(source, "mainline_moves"):
        raise ValueError(f"{source!r:.80} is not a path, PGN or a game")
    return not isinstance(source, os.PathLike)


@dataclass(frozen=True)
class Games:
    """Games with filters. Without a source, the 300 built-in examples. Iterating gives each as PGN."""

    source: Source | None = field(default=None, repr=False)
    _: KW_ONLY
    player: str | Sequence[str] | None = None
    """Only the games of this person, who may have several accounts. Scores and ratings are of their moves."""
    color: Color | None = None
    """The games that the player had with this colour; without a player, this side's moves."""
    speed: Speed | Sequence[Speed] | None = None
    rated_from: int | None = None
    max_rating: int | None = None
    time_from: int | None = None
    """In seconds, of the base time and 40 increments."""
    since: str | None = None
    """As in `2020` or `2020-06-15`."""
    until: str | None = None
    games: int | None = None
    """The first so many."""
    last: int | None = None
    """The latest so many, by date."""
    part: str | None = None
    """As in `3/8`: one of so many parts, which never overlap and together are the whole."""
    keep: Literal["all", "tiers"] | None = None
    """By default all."""
    max_plies: int | None = None
    rating_offset: int | None = None
    encoding: str | None = None
    """That of files without a byte order mark, as in `windows-1252`. UTF-8 by default."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns of a table that hold fields, as in `{"moves": "AN"}`."""
    _paths: list[object] = field(init=False)
    _text: str | None = field(init=False, repr=False)

    def __post_init__(self) -> None:
        source: Any = [] if self.source is None else self.source
        is_list = isinstance(source, Iterable) and not isinstance(source, str | bytes)
        parts = [source.read()] if hasattr(source, "read") else list(source) if is_list else [source]
        kinds = {_is_text(part) for part in parts}
        if len(kinds) > 1:
            raise ValueError("give either paths or games, not both")
        has_paths = self.source is None or kinds == {False}
        object.__setattr__(self, "columns", dict(self.columns))
        object.__setattr__(self, "_paths", parts if has_paths else [])
        object.__setattr__(self, "_text", None if has_paths else "\n\n".join(map(str, parts)))

    @property
    def _players(self) -> list[str]:
        return [self.player] if isinstance(self.player, str) else list(self.player or [])

    @property
    def _speeds(self) -> list[str]:
        return self.speed.split(",") if isinstance(self.speed, str) else list(self.speed or [])

    def of_player(self, player: str | Sequence[str] | None, color: Color | None = None) -> "Games":
        """The same, but only theirs."""
        # The source may be an iterator, which has been read.
        theirs = copy.copy(self)
        object.__setattr__(theirs, "player", player or self.player)
        object.__setattr__(theirs, "color", color or self.color)
        return theirs

    def __iter__(self) -> Iterator[str]:
        with Progress("games", shown=False) as progress:
            reader = _plywood.Reader(self)
            while games := reader.read(_GAMES_AT_ONCE, progress):
                yield from games


def opened(games: Games | Source) -> Games:
    return games if isinstance(games, Games) else Games(games)


def faults(games: Games | Source, *, progress: bool | None = None) -> dict[str, int]:
    """Counts missed mates, hung queens and endless games."""
    with Progress("games", progress) as shown:
        counts: dict[str, int] = json.loads(_plywood.faults(opened(games), shown))
    return counts
