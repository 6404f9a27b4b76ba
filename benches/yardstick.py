#!/usr/bin/env python3
"""`plywood bench train moves-only` in eager PyTorch. Prints one JSON object.

It has the same shapes and as many steps, and uses PyTorch's fused attention and fused AdamW. It is
spared what plywood does besides: making the inputs, the legal mask, the distance bias and clipping.
"""

from __future__ import annotations

import argparse
import json
import math
import time
from collections.abc import Callable

import torch
import torch.nn.functional as F

VOCABULARY = 1975
LAYERS = 4
HEADS = 4
BATCH = (32, 80)
WARM_UP_STEPS = 3
PEAK_SIDE = {"cpu": 2048, "cuda": 8192}

Weights = dict[str, torch.Tensor]


def layer_shapes(width: int) -> dict[str, tuple[int, int]]:
    return {
        "qkv": (3 * width, width),
        "out": (width, width),
        "up": (4 * width, width),
        "down": (width, 4 * width),
    }


def initial_weights(width: int, device: str) -> Weights:
    weights = {name: 0.02 * torch.randn(VOCABULARY, width) for name in ["embeddings", "output"]}
    weights["gain"] = torch.ones(width)
    for layer in range(LAYERS):
        weights |= {
            f"{layer}.{name}": 0.02 * torch.randn(shape) for name, shape in layer_shapes(width).items()
        }
        weights |= {f"{layer}.{half}.gain": torch.ones(width) for half in ["attention", "mlp"]}
    return {name: value.to(device).requires_grad_() for name, value in weights.items()}


def logits(weights: Weights, tokens: torch.Tensor) -> torch.Tensor:
    def project(hidden: torch.Tensor, gain: str, matrix: str) -> torch.Tensor:
        return F.linear(F.rms_norm(hidden, hidden.shape[-1:], weights[gain], 1e-6), weights[matrix])

    hidden = F.embedding(tokens, weights["embeddings"])
    for layer in range(LAYERS):
        qkv = project(hidden, f"{layer}.attention.gain", f"{layer}.qkv")
        queries, keys, values = qkv.unflatten(2, (3, HEADS, -1)).movedim(1, 3).unbind(1)
        mixed = F.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        hidden = hidden + F.linear(mixed.movedim(1, 2).flatten(2), weights[f"{layer}.out"])
        wide = project(hidden, f"{layer}.mlp.gain", f"{layer}.up").relu()
        hidden = hidden + F.linear(wide * wide, weights[f"{layer}.down"])
    return project(hidden, "gain", "output")


def seconds(work: Callable[[], object], times: int, device: str) -> float:
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    wait()
    began = time.perf_counter()
    for _ in range(times):
        work()
    wait()
    return time.perf_counter() - began


def plies_per_second(width: int, steps: int, device: str, bf16: bool) -> float:
    weights = initial_weights(width, device)
    optimizer = torch.optim.AdamW(weights.values(), fused=True)
    tokens, targets = torch.randint(VOCABULARY, (2, *BATCH), device=device)

    def step() -> None:
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = F.cross_entropy(logits(weights, tokens).view(-1, VOCABULARY), targets.view(-1))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    seconds(step, WARM_UP_STEPS, device)
    return steps * math.prod(BATCH) / seconds(step, steps, device)


def flops_per_ply(width: int) -> int:
    """In the products with weights: a multiplication and an addition, once forward and twice back."""
    per_layer = sum(outputs * inputs for outputs, inputs in layer_shapes(width).values())
    return 6 * (LAYERS * per_layer + VOCABULARY * width)


def peak_flops(device: str, bf16: bool) -> float:
    """The best of a few large square products."""
    side = PEAK_SIDE[device]
    square = torch.randn(side, side, device=device, dtype=torch.bfloat16 if bf16 else torch.float32)
    best, deadline = float("inf"), time.monotonic() + 1
    while time.monotonic() < deadline:
        best = min(best, seconds(lambda: square @ square, 1, device))
    return 2 * side**3 / best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    bf16 = options.precision == "bf16"
    figures = {
        "plies_per_second": plies_per_second(options.width, options.steps, options.device, bf16),
        "flops_per_ply": flops_per_ply(options.width),
        "peak_flops": peak_flops(options.device, bf16),
        "version": torch.__version__,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
