"""Making models, and comparing them."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from . import _plywood
from ._games import Games, Path, Source, opened
from ._model import Condition, Model
from ._progress import Progress

Named: TypeAlias = Model | Path


def prepare(
    games: Games | Source,
    out: Path,
    *,
    validation: float = 0.01,
    min_clock: int = 0,
    overwrite: bool = False,
    progress: bool | None = None,
) -> dict[str, Any]:
    """Turns games into a folder for `train`. It keeps all but those of bots and cheats."""
    with Progress("games kept", progress) as shown:
        figures: dict[str, Any] = json.loads(
            _plywood.prepare(opened(games), out, validation, min_clock, overwrite, shown)
        )
    return figures


def train(
    config: Path | None = None,
    data: Path | Iterable[Path] = (),
    *,
    out: Path,
    settings: Mapping[str, object] | None = None,
    from_model: Path | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "cpu",
    precision: Literal["f32", "bf16"] | None = None,
    progress: bool | None = None,
) -> dict[str, Any]:
    """Trains a model into the folder `out`, as `plywood train` does, and returns its figures.

    `settings` overrides keys, as in `{"optimizer.muon_rate": 0.005}`. Ctrl-C saves a checkpoint, and
    `train(out=out, resume=True)` goes on from it. A `device` such as `cuda` needs a package that was
    built with that feature.
    """
    if config is None and not resume:
        raise ValueError("give a config, or resume=True")
    plan = {
        "config": config,
        "data": [data] if isinstance(data, str | os.PathLike) else list(data),
        "out": out,
        # numpy's numbers and arrays have `tolist`.
        "settings": [
            (key, json.dumps(it, default=lambda it: it.tolist())) for key, it in (settings or {}).items()
        ],
        "from_model": from_model,
        "steps": steps,
        "minutes": minutes,
        "seed": seed,
        "resume": resume,
        "overwrite": overwrite,
        "device": device,
        "precision": precision,
    }
    with Progress("steps", progress) as shown:
        figures: dict[str, Any] = json.loads(_plywood.train(plan, shown))
    return figures


def compare(
    games: Games | Source,
    groups: Mapping[str, Named | Iterable[Named]],
    *,
    condition: Condition = "ratings",
    usual_protocol: bool = False,
    html: Path | None = None,
    overwrite: bool = False,
    progress: bool | None = None,
) -> dict[str, Any]:
    """Each named model, or list of seeds, with its gain on the first, as `plywood compare --json`."""

    def natives(group: Named | Iterable[Named]) -> list[_plywood.Model]:
        members = [group] if isinstance(group, Model | str | os.PathLike) else group
        return [(it if isinstance(it, Model) else Model(it))._native for it in members]

    if not isinstance(groups, Mapping):
        raise ValueError('name the models, as in {"mine": "runs/mine"}')  # noqa: TRY004 - All bad input is this.
    named = [(name, natives(group)) for name, group in groups.items()]
    with Progress("games scored", progress) as shown:
        compared = _plywood.compare(named, opened(games), condition, usual_protocol, html, overwrite, shown)
    figures: dict[str, Any] = json.loads(compared)
    return figures
