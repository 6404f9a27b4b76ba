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
from functools import cache, partial
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent
Figures = dict[str, Any]
SMALL = {"plies_per_step": 640, "validation_games": 8, "log_steps": 1}
STEPS = 20
# In bits a ply. Rounding reorders a few shortlists, and training carries that on.
TOLERANCES = {"f32": 0.0005, "bf16": 0.01}


class Failure(Exception):
    pass


def library_path() -> str:
    """cuBLAS is too large for the kit. The CUDA toolkit has it, and so has PyTorch."""
    given = os.environ.get("LD_LIBRARY_PATH", "")
    if any(any(Path(folder).glob("libcublas.so*")) for folder in given.split(":") if folder):
        return given
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    found = [str(folder) for root in packages for folder in sorted(Path(root).glob("nvidia/*/lib"))]
    return ":".join(filter(None, [given, *found, "/usr/local/cuda/lib64"]))


class Trial:
    def __init__(self, work: Path, plain: bool, minutes: float) -> None:
        self.work, self.plain, self.minutes = work, plain, minutes
        self.device = ["--device", "cpu", "--plain"] if plain else ["--device", "cuda"]
        self.environment = {**os.environ, "LD_LIBRARY_PATH": library_path()}

    def output(self, *command: object) -> str:
        done = subprocess.run(
            [str(word) for word in command],
            check=False,
            capture_output=True,
            text=True,
            env=self.environment,
            timeout=60 * self.minutes + 900,
        )
        if done.returncode != 0:
            raise Failure(f"{done.stdout[-1000:]}{done.stderr[-2000:]}")
        return done.stdout

    def plywood(self, *arguments: object) -> Figures:
        figures: Figures = json.loads(self.output(KIT / "plywood", *arguments, "--json"))
        return figures

    def config(self, name: str, small: bool) -> Path:
        text = (KIT / f"{name}.toml").read_text()
        for key, value in SMALL.items() if small else []:
            text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
        path = self.work / f"{name}-{small}.toml"
        # The last stage runs on the CPU alone.
        path.write_text(text.partition("[correction]")[0])
        return path

    def machine(self) -> Figures:
        query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv,noheader"]
        cards = [] if self.plain else self.output(*query).splitlines()
        return {"cards": cards, "cores": len(os.sched_getaffinity(0))}

    def gradients(self) -> Figures:
        config = self.config("sighted", small=True)
        figures = self.plywood("bench", "gpu", config, "--minutes", 0.0001, *self.device)
        return {"precisions": figures["gradients"]}

    def train(self, config: Path, out: str, *flags: object) -> Figures:
        return self.plywood("train", config, "--data", KIT / "data", "--out", self.work / out, *flags)

    def small_run(self, out: str, *flags: object) -> list[float]:
        """The loss of each step so far."""
        config = self.config("sighted", small=True)
        self.train(config, out, "--steps", STEPS, "--stored-facts", 0, *flags)
        lines = (self.work / out / "metrics.jsonl").read_text().splitlines()
        return [json.loads(line)["loss"] for line in lines][-STEPS:]

    def tracks(self, precision: str) -> Figures:
        exact, found = losses(self, None), losses(self, precision)
        gaps = [abs(one - other) for one, other in zip(exact, found)]
        if len(gaps) != STEPS or not all(gap < TOLERANCES[precision] for gap in gaps):
            raise Failure(f"the CPU's losses are {exact}, and the device's {found}")
        return {"largest_gap_bits": max(gaps), "first_loss": found[0], "last_loss": found[-1]}

    def resume(self) -> Figures:
        whole, flags = losses(self, "bf16"), [*self.device, "--precision", "bf16"]
        self.small_run("halves", *flags, "--stop-at", STEPS // 2)
        halves = self.small_run("halves", *flags, "--resume")
        models = {(self.work / run / "model.safetensors").read_bytes() for run in ["bf16", "halves"]}
        if halves != whole or len(models) != 1:
            raise Failure(f"a resumed run differs from an unbroken one: {halves} and {whole}")
        return {"identical_steps": len(halves)}

    def score(self) -> Figures:
        losses(self, "bf16")
        command = ["entropy", KIT / "data", "--games", 20, "--model", self.work / "bf16"]
        figures = {"cpu": self.plywood(*command)["bits_per_ply"]}
        for precision, tolerance in TOLERANCES.items():
            figures[precision] = self.plywood(*command, *self.device, "--precision", precision)[
                "bits_per_ply"
            ]
            if not abs(figures[precision] - figures["cpu"]) < tolerance / 5:
                raise Failure(f"the bits a ply differ: {figures}")
        return figures

    def timed_run(self, name: str) -> Figures:
        config = self.config(name, small=self.plain)
        figures = self.train(config, name, "--minutes", self.minutes, "--stored-facts", 0, *self.device)
        if figures["validation_bits"] is None:
            raise Failure("it did not validate")
        return figures

    def batches(self) -> Figures:
        return self.plywood("bench", "batches", self.config("gpu", small=False), "--data", KIT / "data")

    def compare(self, *arguments: object) -> Figures:
        command = [sys.executable, KIT / "compare.py", *arguments, "--plywood", KIT / "plywood", "--json"]
        figures: Figures = json.loads(self.output(*command, "--precision", "bf16", *self.device[:2]))
        return figures

    def sighted_yardstick(self, *flags: str) -> Figures:
        config = self.config("sighted" if self.plain else "gpu", small=self.plain)
        length = ["--runs", 1, "--steps", 1] if self.plain else ["--runs", 2, "--steps", 12]
        return self.compare("sighted", config, "--data", KIT / "data", *length, *flags)

    def moves_only_yardstick(self) -> Figures:
        return self.compare(
            "torch", *(["--runs", 1, "--steps", 1] if self.plain else ["--runs", 3, "--steps", 100])
        )


@cache
def losses(trial: Trial, precision: str | None) -> list[float]:
    """Of a small run on the device, or without a precision on the CPU."""
    flags = [*trial.device, "--precision", precision] if precision else []
    return trial.small_run(precision or "cpu", *flags)


CHECKS: dict[str, Callable[[Trial], Figures]] = {
    "machine": Trial.machine,
    "gradients": Trial.gradients,
    "tracks_f32": partial(Trial.tracks, precision="f32"),
    "tracks_bf16": partial(Trial.tracks, precision="bf16"),
    "resume": Trial.resume,
    "score": Trial.score,
    "train_gpu": partial(Trial.timed_run, name="gpu"),
    "train_sighted": partial(Trial.timed_run, name="sighted"),
    "batches": Trial.batches,
    "torch_moves_only": Trial.moves_only_yardstick,
    "torch_eager": Trial.sighted_yardstick,
    "torch_compiled": lambda trial: trial.sighted_yardstick("--compile"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true", help="rehearse on the CPU, with small steps")
    parser.add_argument("--minutes", type=float, default=1.0, help="of training for each config")
    parser.add_argument("--report", type=Path, default=KIT / "report.json")
    parser.add_argument("--only", nargs="+", choices=list(CHECKS), default=list(CHECKS), help="of the checks")
    options = parser.parse_args()
    report: Figures = {"rehearsal": options.plain, "ok": False}
    with tempfile.TemporaryDirectory() as work:
        trial = Trial(Path(work), options.plain, options.minutes)
        for name in options.only:
            began = time.monotonic()
            try:
                report[name] = {"ok": True, **CHECKS[name](trial)}
            except (Failure, OSError, subprocess.TimeoutExpired) as error:
                report[name] = {"ok": False, "error": str(error)}
            report[name]["took_seconds"] = round(time.monotonic() - began, 1)
            report["ok"] = all(report.get(it, {}).get("ok", False) for it in options.only)
            print(name, json.dumps(report[name]), file=sys.stderr)
            # After each check, since the machine may be taken away.
            staged = options.report.with_suffix(".partial")
            staged.write_text(json.dumps(report, indent=2) + "\n")
            staged.replace(options.report)
    return 0 if report["ok"] else 1


if __name__ == "__main__":
    sys.exit(main())
