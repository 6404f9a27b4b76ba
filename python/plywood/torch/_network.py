"""The whole network."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .._games import Games, Path, Source, opened
from .._model import Column, Model, Tier
from .._positions import Clocks, Rating, TimeControl, Where, clock_column, position, rows
from ._batch import Batch, collate
from ._layers import MASKED, MoveScorer, Trunk, Weights, alibi, spread


@dataclass(frozen=True)
class Output:
    """A row for each position of the batch."""

    logits: Tensor
    """In the order of `Batch.moves`, and very low where there is no move."""
    probabilities: Tensor
    """The same after softmax, with a fitted model's counts of its player's moves mixed in."""
    outcome_logits: Tensor | None
    """The mover's win, draw and loss. None from a moves-only model."""
    time_logits: Tensor | None
    """For the 16 ranges of thinking time. None from a model that has not learned it."""
    hidden_states: Tensor
    """Layers + 1, positions, width: the residual stream, as `Model.hidden_states` gives it."""


class SightedHead(nn.Module):
    def __init__(self, weights: Weights, sight: dict[str, Any]) -> None:
        super().__init__()
        self.shortlist: int = sight["shortlist"]
        self.squares = weights.table("squares")
        self.glance = MoveScorer(weights, "glance", sight["glance"])
        self.study = MoveScorer(weights, "study", sight["study"]) if self.shortlist else None

    def forward(self, hidden: Tensor, facts: Tensor, squares: Tensor, legal: Tensor) -> Tensor:
        owners = legal.nonzero()[:, 0]
        dots = spread((self.squares(squares) * hidden[owners]).sum(-1), legal)
        logits: Tensor = (self.glance(facts, hidden, legal) + dots).masked_fill(~legal, MASKED)
        if self.study is None:
            return logits
        best = logits.argsort(dim=-1, descending=True, stable=True)[:, : self.shortlist]
        listed = legal.gather(1, best)
        chosen = spread(torch.arange(len(facts), device=facts.device), legal).gather(1, best)[listed]
        # A move's place on the shortlist is one more fact.
        places = listed.nonzero()[:, 1:] + self.glance.facts.num_embeddings
        corrections = self.study(torch.cat([facts[chosen], places], 1), hidden, listed)
        return logits.scatter_add(1, best, corrections * listed)


class Network(nn.Module):
    """A model's network. It leaves out the correction of `think`."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        """What it was loaded from, which still makes its inputs."""
        self._shape = model.config["model"]
        weights, sight = Weights(model.weights()), self._shape.get("sight")
        self.embeddings = weights.table("embeddings")
        self.condition = weights.linear("condition") if sight else None
        self.trunk = Trunk(weights, "trunk", self._shape)
        self.head = SightedHead(weights, sight) if sight else weights.linear("output")
        self.outcome = weights.linear("outcome") if sight else None
        self.time = weights.linear("time") if sight and sight.get("thinking_time") else None
        self._named = weights.modules

    def batch(
        self,
        games: Iterable[Where],
        *,
        elo: Column[Rating] = None,
        white_elo: Column[Rating] = None,
        black_elo: Column[Rating] = None,
        time_control: Column[TimeControl] = None,
        tier: Column[Tier] = None,
        clocks: Column[Clocks] = None,
    ) -> Batch:
        """The inputs for what `Model.predict_many` takes, with every position along the way."""
        table = rows(
            games,
            elo=elo,
            white_elo=white_elo,
            black_elo=black_elo,
            time_control=time_control,
            tier=tier,
            clocks=clock_column(clocks),
        )
        inputs = []
        for index, row in enumerate(table):
            try:
                inputs.append(self.model._native.inputs(position(*row)))
            except ValueError as error:
                raise ValueError(f"row {index}: {error}") from None
        return collate(inputs).to(self.embeddings.weight.device)

    def batches(self, games: Games | Source, size: int = 16) -> Iterator[Batch]:
        """The games of a file, so many at a time, with their own ratings and clocks."""
        texts = iter(opened(games))
        while some := list(itertools.islice(texts, size)):
            yield self.batch(some)

    def forward(self, batch: Batch) -> Output:
        embedded = spread(self.embeddings(batch.ids[batch.present]), batch.present)
        if self.condition is not None:
            embedded = embedded + self.condition(batch.conditions)
        bias = alibi(embedded.shape[1], self._shape["heads"], self._shape["context"], embedded.device)
        hidden, states = self.trunk(embedded, bias)
        hidden, legal = hidden[batch.present], batch.legal
        if isinstance(self.head, SightedHead):
            logits = self.head(hidden, batch.facts, batch.squares, legal)
        else:
            logits = self.head(hidden).gather(1, spread(batch.tokens, legal)).masked_fill(~legal, MASKED)
        habits = spread(batch.habits, legal)
        return Output(
            logits=logits,
            probabilities=(logits.softmax(-1) * legal + habits) / (1 + habits.sum(-1, keepdim=True)),
            outcome_logits=None if self.outcome is None else self.outcome(hidden),
            time_logits=None if self.time is None else self.time(hidden),
            hidden_states=torch.stack([state[batch.present] for state in states]),
        )

    def to_model(self) -> Model:
        """A model with the weights as they are now, to predict, play or save."""
        weights = {
            name: it.weight.T if isinstance(it, nn.Linear) else it.weight for name, it in self._named.items()
        }
        return self.model.with_weights(
            {name: it.detach().float().cpu().numpy() for name, it in weights.items()}
        )


def load(model: Model | Path | None = None) -> Network:
    """The built-in model, a `Model`, a model folder or a checkpoint."""
    return Network(model if isinstance(model, Model) else Model(model))
