from collections.abc import Mapping
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from ._games import Games, Path
from ._positions import Position
from ._progress import Progress

__all__ = [
    "VERSION",
    "Model",
    "Player",
    "Reader",
    "annotate",
    "compare",
    "explore",
    "faults",
    "fit",
    "prepare",
    "rate",
    "review",
    "run_command",
    "run_engine",
    "sample",
    "score",
    "train",
]

_Packed: TypeAlias = tuple[
    str, bytes, float | None, float | None, float | None, float | None, str | None, int | None, int | None
]

VERSION: str

@final
class Model:
    def __new__(cls, path: Path | None) -> Self: ...
    @staticmethod
    def from_bytes(data: bytes) -> Model: ...
    def to_bytes(self) -> bytes: ...
    def thinking(self) -> Model: ...
    def save(self, folder: Path) -> None: ...
    def config(self) -> str: ...
    def predict(self, position: Position) -> _Packed: ...
    def predict_many(
        self, positions: list[Position], top: int | None, progress: Progress
    ) -> list[_Packed | Exception]: ...
    def hidden_states(self, position: Position) -> NDArray[np.float32]: ...
    def inputs(self, position: Position) -> dict[str, Any]: ...
    def weights(self) -> dict[str, NDArray[np.float32]]: ...
    def with_weights(self, weights: list[tuple[str, bytes]]) -> Model: ...
    def encode(self, words: str) -> list[int]: ...
    def decode(self, ids: list[int]) -> str: ...

@final
class Player:
    def __new__(
        cls, model: Model, rating: int | None, opponent: int | None, style: str, book: bool, seed: int | None
    ) -> Self: ...
    def new_game(self) -> None: ...
    def choose(
        self, position: Position, nodes: int, clock: tuple[float, float] | None, progress: Progress
    ) -> str | None: ...

@final
class Reader:
    def __new__(cls, games: Games) -> Self: ...
    def read(self, count: int, progress: Progress) -> list[str]: ...

def annotate(model: Model, games: Games, nodes: int, progress: Progress) -> list[tuple[str, str]]: ...
def compare(
    groups: list[tuple[str, list[Model]]],
    games: Games,
    condition: str,
    usual_protocol: bool,
    html: Path | None,
    overwrite: bool,
    progress: Progress,
) -> str: ...
def explore(
    model: Model,
    position: Position,
    against: Model | None,
    book: Path | None,
    nodes: int | None,
    progress: Progress,
) -> str: ...
def faults(games: Games, progress: Progress) -> str: ...
def fit(
    model: Model, games: Games, player: str, out: Path | None, overwrite: bool, seed: int, progress: Progress
) -> tuple[Model, str]: ...
def prepare(
    games: Games, out: Path, validation: float, min_clock: int, overwrite: bool, progress: Progress
) -> str: ...
def rate(model: Model, games: Games, every: int | None, progress: Progress) -> str: ...
def review(model: Model, games: Games, inquiry: Mapping[str, object], progress: Progress) -> str: ...
def run_command(arguments: list[str]) -> int: ...
def run_engine(arguments: list[str]) -> int: ...
def sample(
    model: Model,
    count: int,
    opening: Position,
    temperature: str | None,
    max_plies: int,
    seed: int | None,
    progress: Progress,
) -> list[str]: ...
def score(
    model: Model, games: Games, measure: Mapping[str, object], progress: Progress
) -> tuple[str, dict[str, Any]]: ...
def train(plan: Mapping[str, object], progress: Progress) -> str: ...
