"""A model of how people play."""

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, TypeVar, overload

from . import _plywood
from ._games import Color, Games, Path, Source, opened
from ._plies import Plies
from ._positions import Clocks, Position, Rating, TimeControl, Where, clock_column, position, rating, rows
from ._prediction import Prediction
from ._progress import Progress

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

_T = TypeVar("_T")
Column: TypeAlias = _T | Iterable[_T]
Condition: TypeAlias = Literal["ratings", "tier", "none", "mixture"]
Tier: TypeAlias = Literal["A", "B"] | None

_ROWS_AT_ONCE = 4096


class Model:
    """The built-in model, or the one in a folder or a checkpoint.

    With `think`, short searches correct its likeliest moves: fewer bits, at seven times the cost.
    """

    def __init__(self, path: Path | None = None, *, think: bool = False) -> None:
        native = _plywood.Model(path)
        self._native = native.thinking() if think else native
        self._name = "built-in" if path is None else str(path)
        self.fit_report: dict[str, Any] | None = None
        """What `fit` did, if it made this model."""

    @classmethod
    def _of(cls, native: _plywood.Model, name: str) -> "Model":
        model = cls.__new__(cls)
        model._native, model._name, model.fit_report = native, name, None
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _native=_plywood.Model.from_bytes(state["_native"]))

    def __repr__(self) -> str:
        return f"<plywood.Model {self._name}>"

    @property
    def config(self) -> dict[str, Any]:
        """Its `config.json`."""
        config: dict[str, Any] = json.loads(self._native.config())
        return config

    def predict(
        self,
        where: Where = "",
        /,
        *,
        elo: Rating = None,
        white_elo: Rating = None,
        black_elo: Rating = None,
        time_control: TimeControl = None,
        tier: Tier = None,
        clocks: Clocks = None,
    ) -> Prediction:
        """What comes after some moves, a FEN, a game of PGN or a `chess.Board`.

        `clocks` is White's seconds and Black's. Calls along one game compute each ply once.
        """
        asked = position(where, elo, white_elo, black_elo, time_control, tier, clocks)
        return Prediction(*self._native.predict(asked))

    @overload
    def predict_many(
        self,
        positions: Iterable[Where],
        *,
        elo: Column[Rating] = None,
        white_elo: Column[Rating] = None,
        black_elo: Column[Rating] = None,
        time_control: Column[TimeControl] = None,
        tier: Column[Tier] = None,
        clocks: Column[Clocks] = None,
        top: int | None = None,
        errors: Literal["raise"] = "raise",
        progress: bool | None = None,
    ) -> list[Prediction]: ...

    @overload
    def predict_many(
        self,
        positions: Iterable[Where],
        *,
        elo: Column[Rating] = None,
        white_elo: Column[Rating] = None,
        black_elo: Column[Rating] = None,
        time_control: Column[TimeControl] = None,
        tier: Column[Tier] = None,
        clocks: Column[Clocks] = None,
        top: int | None = None,
        errors: Literal["coerce"],
        progress: bool | None = None,
    ) -> list[Prediction | None]: ...

    def predict_many(
        self,
        positions: Iterable[Where],
        *,
        elo: Column[Rating] = None,
        white_elo: Column[Rating] = None,
        black_elo: Column[Rating] = None,
        time_control: Column[TimeControl] = None,
        tier: Column[Tier] = None,
        clocks: Column[Clocks] = None,
        top: int | None = None,
        errors: Literal["raise", "coerce"] = "raise",
        progress: bool | None = None,
    ) -> list[Prediction] | list[Prediction | None]:
        """A prediction for each position, on all cores. Each other argument is one value or a column.

        `clocks` is pairs of White's seconds and Black's, or a table of those two columns. `top` keeps only
        so many moves. A bad row raises `ValueError` with its number, from 0, or with `errors="coerce"` gives `None`.
        """
        if errors not in ("raise", "coerce"):
            raise ValueError(f"errors is {errors!r}, and not one of raise, coerce")
        table = rows(
            positions,
            elo=elo,
            white_elo=white_elo,
            black_elo=black_elo,
            time_control=time_control,
            tier=tier,
            clocks=clock_column(clocks),
        )
        predictions: list[Prediction | None] = []
        with Progress("positions", progress) as shown:
            while asked := [_position_or_error(row) for row in itertools.islice(table, _ROWS_AT_ONCE)]:
                sound = [it for it in asked if not isinstance(it, Exception)]
                answers = iter(self._native.predict_many(sound, top, shown))
                for row in asked:
                    answer = row if isinstance(row, Exception) else next(answers)
                    if isinstance(answer, Exception) and errors == "raise":
                        raise type(answer)(f"row {len(predictions)}: {answer}")
                    predictions.append(None if isinstance(answer, Exception) else Prediction(*answer))
                shown.update(len(predictions), None, None, [])
        return predictions

    def score(
        self,
        games: Games | Source,
        *,
        condition: Condition = "ratings",
        elo: int | None = None,
        from_ply: int = 1,
        usual_protocol: bool = False,
        history: bool = True,
        search: bool = False,
        nodes: int | None = None,
        progress: bool | None = None,
    ) -> Plies:
        """A row for each ply, for pandas, polars, pyarrow or DuckDB. The options are those of `entropy`.

        `search` adds how good each move was, and how good people's would be, by a search of `nodes`.
        """
        rows = {"keep_plies": True, "search": search, "nodes": nodes}
        return Plies(self._score(games, condition, elo, from_ply, usual_protocol, history, rows, progress)[1])

    def entropy(
        self,
        games: Games | Source,
        *,
        condition: Condition = "ratings",
        elo: int | None = None,
        from_ply: int = 1,
        usual_protocol: bool = False,
        history: bool = True,
        progress: bool | None = None,
    ) -> dict[str, Any]:
        """Bits per ply with intervals, overall and by slice, as `plywood entropy --json` gives them."""
        rows = {"keep_plies": False, "search": False, "nodes": None}
        report = self._score(games, condition, elo, from_ply, usual_protocol, history, rows, progress)[0]
        figures: dict[str, Any] = json.loads(report)
        return figures

    def _score(
        self,
        games: Games | Source,
        condition: Condition,
        elo: int | None,
        from_ply: int,
        usual_protocol: bool,
        history: bool,
        rows: Mapping[str, object],
        progress: bool | None,
    ) -> tuple[str, _plywood.Table]:
        measure = {
            "condition": condition,
            "elo": rating(elo),
            "from_ply": from_ply,
            "usual_protocol": usual_protocol,
            "history": history,
            **rows,
        }
        with Progress("games scored", progress) as shown:
            return _plywood.score(self._native, opened(games), measure, shown)

    def sample(
        self,
        count: int = 1,
        *,
        opening: Where = "",
        elo: Rating = None,
        white_elo: Rating = None,
        black_elo: Rating = None,
        time_control: TimeControl = None,
        tier: Tier = None,
        temperature: float | str | None = None,
        max_plies: int = 600,
        seed: int | None = None,
        progress: bool | None = None,
    ) -> list[str]:
        """Whole games as PGN. `temperature` is a number or a schedule, as for `plywood sample`."""
        start = position(opening, elo, white_elo, black_elo, time_control, tier)
        schedule = None if temperature is None else str(temperature)
        with Progress("games sampled", progress) as shown:
            return _plywood.sample(self._native, count, start, schedule, max_plies, seed, shown)

    def annotate(
        self, games: Games | Source, *, nodes: int = 20_000, progress: bool | None = None
    ) -> list[dict[str, Any]]:
        """For each game: what `plywood annotate --json` gives, and the annotated text as `pgn`."""
        with Progress("games annotated", progress) as shown:
            annotated = _plywood.annotate(self._native, opened(games), nodes, shown)
        return [{**json.loads(notes), "pgn": pgn} for pgn, notes in annotated]

    def review(
        self,
        games: Games | Source,
        player: str | Sequence[str] | None = None,
        *,
        elo: Rating = None,
        color: Color | None = None,
        top: int = 20,
        nodes: int | None = None,
        repertoire: Path | None = None,
        html: Path | None = None,
        drills: Path | None = None,
        overwrite: bool = False,
        progress: bool | None = None,
    ) -> dict[str, Any]:
        """What a player should work on, as `plywood review --json` gives it."""
        inquiry = {
            "elo": rating(elo),
            "top": top,
            "nodes": nodes,
            "repertoire": repertoire,
            "html": html,
            "drills": drills,
            "overwrite": overwrite,
        }
        theirs = opened(games).of_player(player, color)
        with Progress("games reviewed", progress) as shown:
            findings: dict[str, Any] = json.loads(_plywood.review(self._native, theirs, inquiry, shown))
        return findings

    def puzzles(
        self,
        games: Games | Source,
        player: str | Sequence[str] | None = None,
        *,
        difficulty: tuple[int, int] | None = None,
        motif: str | Sequence[str] = (),
        elo: Rating = None,
        nodes: int | None = None,
        out: Path | None = None,
        overwrite: bool = False,
        progress: bool | None = None,
    ) -> list[dict[str, Any]]:
        """The positions in which one move clearly wins or saves, as `plywood puzzles --json` gives them."""
        wanted = {
            "difficulty": None if difficulty is None else tuple(difficulty),
            "motifs": motif.split(",") if isinstance(motif, str) else list(motif),
            "elo": rating(elo),
            "nodes": nodes,
            "out": out,
            "overwrite": overwrite,
        }
        theirs = opened(games).of_player(player)
        with Progress("games", progress) as shown:
            found: list[dict[str, Any]] = json.loads(_plywood.puzzles(self._native, theirs, wanted, shown))
        return found

    def scout(
        self,
        games: Games | Source,
        player: str | Sequence[str] | None = None,
        *,
        color: Color,
        repertoire: Path | None = None,
        positions: int = 200,
        elo: Rating = None,
        nodes: int | None = None,
        seed: int = 0,
        html: Path | None = None,
        out: Path | None = None,
        overwrite: bool = False,
        progress: bool | None = None,
    ) -> dict[str, Any]:
        """What an opponent will play with this colour, and what to play, as `plywood scout --json` gives it."""
        brief = {
            "color": color,
            "repertoire": repertoire,
            "positions": positions,
            "elo": rating(elo),
            "nodes": nodes,
            "seed": seed,
            "html": html,
            "out": out,
            "overwrite": overwrite,
        }
        theirs = opened(games).of_player(player)
        with Progress("games", progress) as shown:
            dossier: dict[str, Any] = json.loads(_plywood.scout(self._native, theirs, brief, shown))
        return dossier

    def explore(
        self,
        where: Where = "",
        /,
        *,
        elo: Rating = None,
        white_elo: Rating = None,
        black_elo: Rating = None,
        time_control: TimeControl = None,
        clocks: Clocks = None,
        against: "Model | None" = None,
        book: Path | None = None,
        nodes: int | None = None,
    ) -> dict[str, Any]:
        """The moves by what they score against people, as `plywood explore --json` gives them.

        `against` chooses the replies, and may be fitted to the opponent.
        """
        asked = position(where, elo, white_elo, black_elo, time_control, None, clocks)
        replier = None if against is None else against._native
        with Progress("moves", shown=False) as silent:
            found: dict[str, Any] = json.loads(
                _plywood.explore(self._native, asked, replier, book, nodes, silent)
            )
        return found

    def rate(
        self, games: Games | Source, *, every: int | None = None, progress: bool | None = None
    ) -> list[dict[str, Any]]:
        """Each player's rating, from all their moves or from `every` so many games."""
        with Progress("games", progress) as shown:
            players: list[dict[str, Any]] = json.loads(
                _plywood.rate(self._native, opened(games), every, shown)
            )
        return players

    def fit(
        self,
        games: Games | Source,
        player: str,
        *,
        out: Path | None = None,
        overwrite: bool = False,
        seed: int = 0,
        progress: bool | None = None,
    ) -> "Model":
        """A new model, adapted to one player. Its `fit_report` says what that gained."""
        with Progress("games", progress) as shown:
            native, report = _plywood.fit(self._native, opened(games), player, out, overwrite, seed, shown)
        fitted = self._of(native, player)
        fitted.fit_report = json.loads(report)
        return fitted

    def hidden_states(
        self,
        where: Where = "",
        /,
        *,
        elo: Rating = None,
        white_elo: Rating = None,
        black_elo: Rating = None,
        time_control: TimeControl = None,
        tier: Tier = None,
        clocks: Clocks = None,
    ) -> "NDArray[np.float32]":
        """The residual stream: layers + 1, positions, width.

        The first layer is the embeddings. There is a position before each move, and one after the last.
        """
        return self._native.hidden_states(
            position(where, elo, white_elo, black_elo, time_control, tier, clocks)
        )

    def weights(self) -> "dict[str, NDArray[np.float32]]":
        """Copies, by their names in `model.safetensors`. A matrix is inputs by outputs."""
        return self._native.weights()

    def with_weights(self, weights: "Mapping[str, ArrayLike]") -> "Model":
        """A new model, in which these of its `weights` are replaced."""
        import numpy as np

        own = self.weights()
        arrays = {name: np.asarray(values, dtype="<f4") for name, values in weights.items()}
        for name, array in arrays.items():
            if name in own and array.shape != own[name].shape:
                raise ValueError(f"{name} has the shape {own[name].shape}, and not {array.shape}")
        native = self._native.with_weights([(name, array.tobytes()) for name, array in arrays.items()])
        return self._of(native, f"{self._name}, changed")

    def save(self, folder: Path) -> None:
        """Writes a model folder, which every command takes as `--model`."""
        self._native.save(folder)

    def encode(self, words: str | Iterable[object]) -> list[int]:
        """The token ids of moves in UCI, results, and the prefixes `A`, `B` and `?`."""
        return self._native.encode(words if isinstance(words, str) else " ".join(map(str, words)))

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """The words of token ids, with spaces between them."""
        with Progress("ids", shown=False):
            return self._native.decode([number.__index__() for number in ids])


def _position_or_error(row: tuple[Any, ...]) -> Position | ValueError:
    try:
        return position(*row)
    except ValueError as error:
        return error
