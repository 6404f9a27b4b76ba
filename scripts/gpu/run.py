#!/usr/bin/env python3
"""Tries plywood on a card, and writes one JSON report. A check that fails is reported, and the rest go on."""

from __future__ import annotations

import argparse
import json
import os
import re
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent
Figures = dict[str, Any]


class Failure(Exception):
    pass


def library_path(plain: bool) -> str:
    """cuBLAS and cuRAND are too large for the kit. The CUDA toolkit has them, and so has PyTorch."""
    if plain:
        return str(KIT / "mock")
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    found = [str(folder) for root in packages for folder in sorted(Path(root).glob("nvidia/*/lib"))]
    return ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *found, "/usr/local/cuda/lib64"]))


class Trial:
    def __init__(self, work: Path, plain: bool, minutes: float) -> None:
        self.work, self.plain, self.minutes = work, plain, minutes
        self.device = ["--device", "cpu", "--plain"] if plain else ["--device", "cuda"]
        self.environment = {**os.environ, "LD_LIBRARY_PATH": library_path(plain)}

    def output(self, *command: object) -> str:
        done = subprocess.run(
            [str(word) for word in command],
            check=False,
            capture_output=True,
            text=True,
            env=self.environment,
            timeout=60 * self.minutes + 120,
        )
        if done.returncode != 0:
            raise Failure(f"{done.stdout[-1000:]}{done.stderr[-2000:]}")
        return done.stdout

    def plywood(self, *arguments: object) -> Figures:
        figures: Figures = json.loads(self.output(KIT / "plywood", *arguments, "--json"))
        return figures

    def config(self, name: str) -> Path:
        # A card wants large batches, and a rehearsal small steps.
        changes = {"plies_per_batch": 4096}
        if self.plain:
            changes = {"plies_per_batch": 256, "plies_per_step": 512, "validation_games": 8}
        text = (KIT / f"{name}.toml").read_text()
        for key, value in changes.items():
            text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
        path = self.work / f"{name}.toml"
        path.write_text(text)
        return path

    def machine(self) -> Figures:
        query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv,noheader"]
        cards = [] if self.plain else self.output(*query).splitlines()
        return {"cards": cards, "cores": len(os.sched_getaffinity(0))}

    def gradients(self, name: str) -> Figures:
        figures = self.plywood("bench", "gpu", self.config(name), "--minutes", 0.001, *self.device)
        return {"precisions": figures["gradients"]}

    def train(self, name: str, out: str, *flags: object) -> Figures:
        places = ["--data", KIT / "data", "--out", self.work / out, "--stored-facts", 0]
        figures = self.plywood("train", self.config(name), *places, *flags, *self.device)
        if figures["finished"] and figures["validation_bits"] is None:
            raise Failure("it did not validate")
        return figures

    def resume(self) -> Figures:
        whole = self.train("sighted", "whole", "--steps", 20)
        self.train("sighted", "halves", "--steps", 20, "--stop-at", 10)
        halves = self.train("sighted", "halves", "--steps", 20, "--resume")
        return near("unbroken", whole["validation_bits"], "resumed", halves["validation_bits"])

    def score(self) -> Figures:
        began = time.monotonic()
        device = self.plywood("entropy", KIT / "example.pgn", *self.device)
        seconds = time.monotonic() - began
        exact = self.plywood("entropy", KIT / "example.pgn")
        figures = near("cpu", exact["bits_per_ply"], "device", device["bits_per_ply"])
        return {**figures, "plies": device["plies"], "seconds_on_device": seconds}

    def batches(self) -> Figures:
        return self.plywood("bench", "batches", self.config("gpu"), "--data", KIT / "data")

    def yardstick(self, precision: str) -> Figures:
        command = [sys.executable, KIT / "compare.py", "torch", "--plywood", KIT / "plywood", "--json"]
        length = ["--runs", 1, "--steps", 1] if self.plain else ["--runs", 3, "--steps", 100]
        figures: Figures = json.loads(self.output(*command, *length, "--precision", precision, *self.device))
        return figures


def near(name: str, bits: float, other_name: str, other: float) -> Figures:
    if not abs(bits - other) < 0.01:
        raise Failure(f"{name} gives {bits} bits, and {other_name} {other}")
    return {f"{name}_bits": bits, f"{other_name}_bits": other}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true", help="rehearse on the CPU, with small steps")
    parser.add_argument("--minutes", type=float, default=1.0, help="of training for each config")
    parser.add_argument("--report", type=Path, default=KIT / "report.json")
    options = parser.parse_args()
    report: Figures = {"rehearsal": options.plain, "ok": False}
    with tempfile.TemporaryDirectory() as work:
        trial = Trial(Path(work), options.plain, options.minutes)
        checks: dict[str, Callable[[], Figures]] = {"machine": trial.machine}
        for name in ["sighted", "gpu"]:
            checks[f"gradients_{name}"] = partial(trial.gradients, name)
            checks[f"train_{name}"] = partial(trial.train, name, name, "--minutes", options.minutes)
        checks |= {"resume": trial.resume, "score": trial.score, "batches": trial.batches}
        checks |= {f"yardstick_{it}": partial(trial.yardstick, it) for it in ["f32", "bf16"]}
        for name, check in checks.items():
            began = time.monotonic()
            try:
                report[name] = {"ok": True, **check()}
            except (Failure, OSError, subprocess.TimeoutExpired) as error:
                report[name] = {"ok": False, "error": str(error)}
            report[name]["took_seconds"] = round(time.monotonic() - began, 1)
            report["ok"] = all(report.get(it, {}).get("ok", False) for it in checks)
            print(name, json.dumps(report[name]), file=sys.stderr)
            # After each check, since the machine may be taken away.
            staged = options.report.with_suffix(".partial")
            staged.write_text(json.dumps(report, indent=2) + "\n")
            staged.replace(options.report)
    return 0 if report["ok"] else 1


if __name__ == "__main__":
    sys.exit(main())
