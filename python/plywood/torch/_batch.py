"""A model's inputs as tensors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

UNPLAYED = -100
"""What torch's losses ignore."""


@dataclass(frozen=True)
class Batch:
    """The inputs for some games. Each has a position before each move, and one after the last."""

    ids: Tensor
    """Games, longest game, ids."""
    present: Tensor
    """Games, longest game: where a position is. `hidden[present]` lists them, as all below do."""
    moves: list[list[str]]
    """For each position, its legal moves in UCI."""
    legal: Tensor
    """Positions, most moves: where a move is."""
    played: Tensor
    """Positions: the index of the move played. A game's last has -100."""
    last: Tensor
    """Games: the index of each one's last position."""
    tokens: Tensor
    """For each legal move in turn, like the rest but `conditions`."""
    habits: Tensor
    facts: Tensor | None
    """None for a moves-only model, like the rest."""
    squares: Tensor | None
    conditions: Tensor | None
    """Games, longest game, numbers."""

    def to(self, device: torch.device | str) -> "Batch":
        moved: dict[str, Any] = {
            name: it.to(device) for name, it in vars(self).items() if isinstance(it, Tensor)
        }
        return replace(self, **moved)


def collate(games: list[dict[str, Any]]) -> Batch:
    if not games:
        raise ValueError("a batch needs a game")

    def each(name: str) -> list[Tensor]:
        arrays = [game[name] for game in games]
        return [torch.from_numpy(it.astype(np.int64) if it.dtype == np.uint16 else it) for it in arrays]

    def filled(lengths: list[int]) -> Tensor:
        return torch.arange(max(1, *lengths)) < torch.tensor(lengths)[:, None]

    moves = [legal for game in games for legal in game["moves"]]
    played = [move for game in games for move in [*game["played"], None]]
    lengths = [len(game["moves"]) for game in games]
    is_sighted = "facts" in games[0]
    return Batch(
        ids=pad_sequence(each("ids"), batch_first=True),
        present=filled(lengths),
        moves=moves,
        legal=filled([len(legal) for legal in moves]),
        played=torch.tensor(
            [UNPLAYED if it is None else legal.index(it) for legal, it in zip(moves, played, strict=True)]
        ),
        last=torch.tensor(lengths).cumsum(0) - 1,
        tokens=torch.cat(each("tokens")),
        habits=torch.cat(each("habits")),
        facts=torch.cat(each("facts")) if is_sighted else None,
        squares=torch.cat(each("squares")) if is_sighted else None,
        conditions=pad_sequence(each("conditions"), batch_first=True) if is_sighted else None,
    )
