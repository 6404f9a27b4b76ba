#!/usr/bin/env python3
"""`plywood bench steps` in PyTorch, on the weights and batches that it exported. Prints one JSON object.

It takes the same steps: the same losses, clipping and AdamW, with PyTorch's fused attention, sums of
embeddings and optimizer. Rows are packed wherever a layer allows it. It is spared the making of its
lists of indices, which happens before the clock starts.
"""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from yardstick import WARM_UP_STEPS, seconds

RATE = 0.1
SCORER_LOSS_WEIGHT = 0.2
MASKED = -1e9

Tensors = dict[str, Tensor]
Shape = Mapping[str, Any]
Attend = Callable[[Tensor, int], Tensor]


def batch_of(arrays: Mapping[str, Any], number: int, context: int) -> Tensors:
    prefix = f"{number}/"
    batch = {it.removeprefix(prefix): torch.from_numpy(arrays[it]) for it in arrays if it.startswith(prefix)}
    batch |= {name: batch[name].view(torch.int16) for name in ["ids", "facts", "squares"]}
    games, legal = batch.pop("games"), batch.pop("legal")
    places = torch.arange(int(legal.max()))
    batch["is_legal"] = places < legal[:, None]
    batch["cells"] = ((legal.cumsum(0) - legal)[:, None] + places) * batch["is_legal"]
    batch["owners"], batch["columns"] = batch["is_legal"].nonzero().T.contiguous()
    # How many plies each sees, itself included, in whole blocks of the window's length.
    reaches = torch.cat([torch.arange(1, plies + 1) for plies in games.tolist()]).clamp(max=context)
    batch["reaches"] = F.pad(reaches, (0, -len(reaches) % context), value=1).view(-1, context)
    return batch


def split(qkv: Tensor, heads: int) -> tuple[Tensor, ...]:
    return torch.unflatten(qkv, -1, (3, heads, -1)).permute(2, 0, 3, 1, 4).unbind()


def within_window(reaches: Tensor, heads: int) -> Attend:
    """Each block of plies looks at itself and at the one before."""
    blocks, window = reaches.shape
    places = torch.arange(2 * window, device=reaches.device)
    distances = places[window:, None] - places
    slopes = 0.5 ** (1 + torch.arange(heads, device=reaches.device) * 8 // max(heads, 1))
    unseen = (distances < 0) | (distances >= reaches[:, None, :, None])
    bias = torch.where(unseen, MASKED, -slopes[:, None, None] * distances)

    def attend(qkv: Tensor, heads: int) -> Tensor:
        rows = qkv.shape[0]
        padded = F.pad(qkv, (0, 0, window, blocks * window - rows)).view(blocks + 1, window, -1)
        queries, keys, values = split(torch.cat([padded[:-1], padded[1:]], 1), heads)
        mixed = F.scaled_dot_product_attention(queries[:, :, window:], keys, values, bias.to(qkv.dtype))
        return mixed.transpose(1, 2).reshape(blocks * window, -1)[:rows]

    return attend


def within_sets(present: Tensor) -> Attend:
    def attend(qkv: Tensor, heads: int) -> Tensor:
        queries, keys, values = split(qkv, heads)
        mixed = F.scaled_dot_product_attention(queries, keys, values, present[:, None, None])
        return mixed.transpose(1, 2).flatten(2)

    return attend


def trunk(weights: Tensors, name: str, shape: Shape, hidden: Tensor, attend: Attend) -> Tensor:
    def normed(gain: str) -> Tensor:
        return F.rms_norm(hidden, (shape["width"],), weights[f"{name}.{gain}"], 1e-6)

    for layer in range(shape["layers"]):
        block = f"{name}.{layer}"
        if shape["heads"]:
            qkv = normed(f"{layer}.attention.gain") @ weights[f"{block}.attention.qkv"]
            hidden = hidden + attend(qkv, shape["heads"]) @ weights[f"{block}.attention.out"]
        wide = (normed(f"{layer}.mlp.gain") @ weights[f"{block}.mlp.up"]).relu()
        hidden = hidden + (wide * wide) @ weights[f"{block}.mlp.down"]
    return normed("gain")


def embedded(ids: Tensor, table: Tensor) -> Tensor:
    return torch.unflatten(F.embedding_bag(ids.flatten(0, -2), table, mode="sum"), 0, ids.shape[:-1])


def nats(weights: Tensors, model: Shape, batch: Tensors) -> Tensor:
    sight, is_legal, cells, owners = model["sight"], batch["is_legal"], batch["cells"], batch["owners"]
    ids, facts, squares = (batch[name].int() & 0xFFFF for name in ["ids", "facts", "squares"])

    def scores(name: str, facts: Tensor, context: Tensor, attend: Attend) -> Tensor:
        gate, shift = context.chunk(2, -1)
        moves = embedded(facts, weights[f"{name}.facts"]) * (1 + gate) + shift
        return (trunk(weights, name, sight[name], moves, attend) @ weights[f"{name}.score"])[..., 0].float()

    def among_moves(qkv: Tensor, heads: int) -> Tensor:
        return within_sets(is_legal)(qkv[cells], heads)[owners, batch["columns"]]

    def loss(logits: Tensor, name: str) -> Tensor:
        return (
            F.cross_entropy(logits.float(), batch[name], reduction="none") * batch[f"{name}_weight"]
        ).sum()

    hidden = embedded(ids, weights["embeddings"]) + batch["conditions"] @ weights["condition"]
    hidden = trunk(weights, "trunk", model, hidden, within_window(batch["reaches"], model["heads"]))
    logits = scores(
        "glance", facts, (hidden @ weights["glance.context"]).index_select(0, owners), among_moves
    )
    dots = (hidden @ weights["squares"].T).gather(1, squares[cells].flatten(1).long())
    logits = logits.gather(0, cells.flatten()).view_as(cells) + dots.unflatten(1, (-1, 3)).float().sum(-1)
    logits = logits.masked_fill(~is_legal, MASKED)
    total = loss(logits, "move")
    if sight["shortlist"]:
        best = logits.topk(min(sight["shortlist"], logits.shape[1])).indices
        listed = is_legal.gather(1, best)
        places = torch.arange(best.shape[1], device=best.device).int() + len(weights["glance.facts"])
        chosen = torch.cat([facts[cells.gather(1, best)], places.expand_as(best)[..., None]], -1)
        corrections = scores(
            "study", chosen, (hidden @ weights["study.context"])[:, None], within_sets(listed)
        )
        corrected = loss(logits.scatter_add(1, best, corrections * listed), "move")
        total = SCORER_LOSS_WEIGHT * total + (1 - SCORER_LOSS_WEIGHT) * corrected
    for head in ["ending", "outcome", "time"]:
        if head in weights:
            total = total + loss(hidden @ weights[head], head)
    return total


def adamw(weights: Tensors, settings: Shape) -> torch.optim.AdamW:
    def group(is_gain: bool, is_embedding: bool) -> dict[str, Any]:
        kinds = {
            name: (it.ndim == 1, name.endswith(("embeddings", "condition", "facts")))
            for name, it in weights.items()
        }
        return {
            "params": [weights[name] for name, kind in kinds.items() if kind == (is_gain, is_embedding)],
            "lr": RATE * settings["embedding_rate" if is_embedding else "learning_rate"],
            "weight_decay": 0.0 if is_gain else settings["weight_decay"],
        }

    groups = [group(True, False), group(False, True), group(False, False)]
    return torch.optim.AdamW(groups, betas=tuple(settings["betas"]), eps=1e-10, fused=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exported", help="what plywood bench steps --export wrote")
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--compile", action="store_true", help="with torch.compile")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    device, arrays = options.device, np.load(options.exported)
    config, plies = json.loads(arrays["config"].tobytes()), int(arrays["plies"])
    weights = {
        name.removeprefix("weights/"): torch.from_numpy(arrays[name]).to(device).requires_grad_()
        for name in arrays
        if name.startswith("weights/")
    }
    count = sum(name.endswith("/games") for name in arrays)
    batches = [batch_of(arrays, number, config["model"]["context"]) for number in range(count)]
    if device == "cuda":
        batches = [{name: it.pin_memory() for name, it in batch.items()} for batch in batches]
    optimizer, losses = adamw(weights, config["optimizer"]), []
    forward = torch.compile(nats) if options.compile else nats

    def step() -> None:
        optimizer.zero_grad()
        parts = []
        for batch in batches:
            moved = {name: it.to(device, non_blocking=True) for name, it in batch.items()}
            with torch.autocast(device, torch.bfloat16, enabled=options.precision == "bf16"):
                loss = forward(weights, config["model"], moved) / plies
            loss.backward()
            parts.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(weights.values(), config["optimizer"]["clip"] or math.inf)
        optimizer.step()
        losses.append(torch.stack(parts).sum())

    seconds(step, WARM_UP_STEPS, device)
    figures = {
        "plies_per_second": options.steps * plies / seconds(step, options.steps, device),
        "third_loss": float(losses[2]) / math.log(2),
        "version": torch.__version__,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
