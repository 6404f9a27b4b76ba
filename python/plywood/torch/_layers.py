"""The transformer's layers, built from a model's weights."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

MASKED = -1e30
"""Finite, so that a position without moves gives no NaN."""
_NORM_EPSILON = 1e-6


class Weights:
    """Makes modules from named arrays, and remembers where each went."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = arrays
        self.modules: dict[str, nn.Linear | nn.EmbeddingBag | nn.RMSNorm] = {}

    def linear(self, name: str) -> nn.Linear:
        matrix = torch.from_numpy(self._arrays[name])
        self.modules[name] = module = nn.Linear(matrix.shape[0], matrix.shape[1], bias=False, device="meta")
        module.weight = nn.Parameter(matrix.T.contiguous())
        return module

    def table(self, name: str) -> nn.EmbeddingBag:
        rows = torch.from_numpy(self._arrays[name])
        self.modules[name] = module = nn.EmbeddingBag(rows.shape[0], rows.shape[1], mode="sum", _weight=rows)
        return module

    def norm(self, name: str) -> nn.RMSNorm:
        gain = torch.from_numpy(self._arrays[name])
        self.modules[name] = module = nn.RMSNorm(len(gain), eps=_NORM_EPSILON)
        module.weight = nn.Parameter(gain)
        return module


class Attention(nn.Module):
    def __init__(self, weights: Weights, name: str, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = weights.norm(f"{name}.gain")
        self.qkv = weights.linear(f"{name}.qkv")
        self.out = weights.linear(f"{name}.out")
        # A module, so that a hook can read the pattern.
        self.softmax = nn.Softmax(-1)

    def forward(self, hidden: Tensor, bias: Tensor) -> Tensor:
        queries, keys, values = (
            self.qkv(self.norm(hidden)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        pattern = self.softmax(queries @ keys.mT * queries.shape[-1] ** -0.5 + bias)
        mixed: Tensor = self.out((pattern @ values).transpose(1, 2).flatten(2))
        return mixed


class Mlp(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        self.norm = weights.norm(f"{name}.gain")
        self.up = weights.linear(f"{name}.up")
        self.down = weights.linear(f"{name}.down")

    def forward(self, hidden: Tensor) -> Tensor:
        change: Tensor = self.down(functional.relu(self.up(self.norm(hidden))).square())
        return change


class Block(nn.Module):
    def __init__(self, weights: Weights, name: str, heads: int) -> None:
        super().__init__()
        self.attention = Attention(weights, f"{name}.attention", heads) if heads else None
        self.mlp = Mlp(weights, f"{name}.mlp")

    def forward(self, hidden: Tensor, bias: Tensor) -> Tensor:
        if self.attention is not None:
            hidden = hidden + self.attention(hidden, bias)
        change: Tensor = self.mlp(hidden)
        return hidden + change


class Trunk(nn.Module):
    def __init__(self, weights: Weights, name: str, shape: Mapping[str, Any]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            Block(weights, f"{name}.{it}", shape["heads"]) for it in range(shape["layers"])
        )
        self.norm = weights.norm(f"{name}.gain")

    def forward(self, hidden: Tensor, bias: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The output, and the residual stream before each block and after the last."""
        states = [hidden]
        for block in self.blocks:
            states.append(block(states[-1], bias))
        return self.norm(states[-1]), states


def alibi(length: int, heads: int, context: int, device: torch.device) -> Tensor:
    """Heads, queries, keys: a ply sees itself and those before it, the distant ones less."""
    plies = torch.arange(length, device=device)
    distances = plies[:, None] - plies
    slopes = torch.tensor([1 / (2 << head * 8 // heads) for head in range(heads)], device=device)
    return (-slopes[:, None, None] * distances).masked_fill((distances < 0) | (distances >= context), MASKED)


def spread(values: Tensor, mask: Tensor) -> Tensor:
    """The values where the mask is set, and zeros elsewhere."""
    return values.new_zeros(mask.shape + values.shape[1:]).index_put((mask,), values)


class MoveScorer(nn.Module):
    """Gives each move a score from its facts, in the light of its position."""

    def __init__(self, weights: Weights, name: str, shape: Mapping[str, Any]) -> None:
        super().__init__()
        self.facts = weights.table(f"{name}.facts")
        self.context = weights.linear(f"{name}.context")
        self.trunk = Trunk(weights, name, shape)
        self.score = weights.linear(f"{name}.score")

    def forward(self, facts: Tensor, hidden: Tensor, mask: Tensor) -> Tensor:
        scale, shift = self.context(hidden)[:, None].chunk(2, -1)
        moves = spread(self.facts(facts), mask) * (1 + scale) + shift
        scores: Tensor = self.score(self.trunk(moves, (~mask * MASKED)[:, None, None])[0])
        return scores[..., 0]
