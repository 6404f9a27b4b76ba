"""Runs plywood for the notebooks."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

EXAMPLE_GAMES = Path(__file__).parent.parent / "datasets" / "example.pgn"


def games() -> Path:
    """The path in the variable GAMES, or else the example games."""
    return Path(os.environ.get("GAMES", EXAMPLE_GAMES))


def plywood(*arguments: object) -> Any:
    """A command's figures. The variable PLYWOOD names a binary that is not on the PATH."""
    command = [os.environ.get("PLYWOOD", "plywood"), *map(str, arguments), "--json"]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if finished.returncode != 0:
        raise RuntimeError(finished.stderr)
    return json.loads(finished.stdout)
