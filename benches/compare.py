#!/usr/bin/env python3
"""Runs plywood and a peer alternately, and prints the ratio of their speeds with its spread."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

Figures = dict[str, Any]


def figures_of(command: list[str]) -> Figures:
    try:
        done = subprocess.run(command, check=False, capture_output=True, text=True)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr[-2000:]}")
    figures: Figures = json.loads(done.stdout)
    return figures


def alternate(ours: list[str], theirs: list[str], runs: int) -> list[tuple[Figures, Figures]]:
    """Each goes first in turn, so that a machine that drifts favours neither."""
    pairs = []
    for run in range(runs):
        first, second = map(figures_of, [theirs, ours] if run % 2 else [ours, theirs])
        pairs.append((second, first) if run % 2 else (first, second))
    return pairs


def summary(pairs: list[tuple[Figures, Figures]], key: str = "plies_per_second") -> Figures:
    speeds = [(ours[key], theirs["plies_per_second"]) for ours, theirs in pairs]
    ratios = [ours / theirs for ours, theirs in speeds]
    return {
        "plywood": median(ours for ours, _ in speeds),
        "peer": median(theirs for _, theirs in speeds),
        "ratio": median(ratios),
        "lowest_ratio": min(ratios),
        "highest_ratio": max(ratios),
        "runs": len(pairs),
    }


def describe(figures: Figures) -> str:
    text = (
        "{plywood:,.0f} plies/s against {peer:,.0f}: {ratio:.2f} times"
        " ({lowest_ratio:.2f} to {highest_ratio:.2f} over {runs} pairs)"
    ).format(**figures)
    if "peak_share" in figures:
        text += (
            "\n{peak_share:.0%} of the {peak_gflops:,.0f} GFLOP/s of PyTorch {version}'s best product".format(
                **figures
            )
        )
    if "stored" in figures:
        text += f"\nwith stored facts, {describe(figures['stored'])}"
    return text


def against_torch(options: argparse.Namespace) -> Figures:
    shared = [
        f"--{name}={getattr(options, name)}" for name in ["width", "steps", "threads", "device", "precision"]
    ]
    ours = [options.plywood, "bench", "train", "moves-only", "--json", *shared, *["--plain"] * options.plain]
    pairs = alternate(
        ours, [sys.executable, str(Path(__file__).with_name("yardstick.py")), *shared], options.runs
    )
    figures, peer = summary(pairs), pairs[0][1]
    peak = max(theirs["peak_flops"] for _, theirs in pairs)
    share = figures["plywood"] * peer["flops_per_ply"] / peak
    return {**figures, "peak_gflops": peak / 1e9, "peak_share": share, "version": peer["version"]}


def sighted(options: argparse.Namespace) -> Figures:
    shared = [f"--{name}={getattr(options, name)}" for name in ["threads", "device", "precision"]]
    ours = [options.plywood, "bench", "steps", options.config, "--data", options.data, "--json", *shared]
    with tempfile.TemporaryDirectory() as work:
        exported, steps = f"{work}/step.npz", f"--steps={options.steps}"
        figures_of([*ours, "--steps=1", "--export", exported])
        theirs = [sys.executable, str(Path(__file__).with_name("yardstick_sighted.py")), exported, *shared]
        pairs = alternate([*ours, steps], [*theirs, steps, *["--compile"] * options.compile], options.runs)
    loss, peers_loss = (figures["third_loss"] for figures in pairs[0])
    if not abs(loss - peers_loss) < (0.02 if options.precision == "bf16" else 0.001):
        sys.exit(f"the two do not learn alike: their third losses are {loss} and {peers_loss} bits")
    return {**summary(pairs), "third_losses": [loss, peers_loss], "version": pairs[0][1]["version"]}


def batches(options: argparse.Namespace) -> Figures:
    command = ["bench", "batches", "gpu", "--data", options.data, "--threads=1", "--json"]
    pairs = alternate([options.plywood, *command], [options.other, *command], options.runs)
    return {**summary(pairs), "stored": summary(pairs, "stored_plies_per_second")}


def train(options: argparse.Namespace) -> Figures:
    with tempfile.TemporaryDirectory() as work:
        command = [
            "train",
            options.config,
            "--data",
            options.data,
            "--out",
            f"{work}/run",
            "--overwrite",
            "--json",
        ]
        command += [f"--steps={options.steps}", f"--threads={options.threads}"]
        ours = [options.plywood, *command, f"--precision={options.precision}"]
        if options.stored:
            figures_of(ours)
        else:
            ours.append("--stored-facts=0")
        return summary(alternate(ours, [options.other, *command], options.runs))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main() -> None:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--plywood", default="target/release/plywood", help="the binary to time")
    common.add_argument("--runs", type=positive, default=5, help="of each side")
    common.add_argument("--json", action="store_true")
    training = argparse.ArgumentParser(add_help=False)
    training.add_argument("--threads", type=positive, default=os.cpu_count())
    training.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    release = argparse.ArgumentParser(add_help=False)
    release.add_argument("other", help="another plywood binary")
    release.add_argument("--data", required=True, help="a folder that prepare wrote")

    parser = argparse.ArgumentParser(description=__doc__)
    peers = parser.add_subparsers(required=True)
    peer = peers.add_parser("torch", parents=[common, training], help="moves-only, against PyTorch")
    peer.add_argument("--width", type=positive, default=128)
    peer.add_argument("--steps", type=positive, default=12)
    peer.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    peer.add_argument("--plain", action="store_true", help="plywood runs its reference ops")
    peer.set_defaults(compare=against_torch)
    peer = peers.add_parser("sighted", parents=[common, training], help="a sighted config, against PyTorch")
    peer.add_argument("config", nargs="?", default="gpu")
    peer.add_argument("--data", required=True, help="a folder that prepare wrote")
    peer.add_argument("--steps", type=positive, default=12)
    peer.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    peer.add_argument("--compile", action="store_true", help="PyTorch uses torch.compile")
    peer.set_defaults(compare=sighted)
    peer = peers.add_parser(
        "train", parents=[common, training, release], help="a config, against another build in f32"
    )
    peer.add_argument("config", help="a file, since a built-in config may differ between builds")
    peer.add_argument("--steps", type=positive, default=60)
    peer.add_argument(
        "--stored", action="store_true", help="store the games' facts first, in the data folder"
    )
    peer.set_defaults(compare=train)
    peer = peers.add_parser("batches", parents=[common, release], help="on one core, against another build")
    peer.set_defaults(compare=batches)

    options = parser.parse_args()
    figures = options.compare(options)
    print(json.dumps(figures) if options.json else describe(figures))


if __name__ == "__main__":
    main()
