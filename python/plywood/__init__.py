"""plywood learns how people play chess.

>>> import plywood
>>> plywood.Model().predict("1. e4 e5", elo=1500).best
'g1f3'
"""

import os as _os

from ._games import Games, faults
from ._model import Model
from ._player import Decision, Player
from ._plies import Plies
from ._plywood import VERSION as __version__
from ._positions import Opening, opening
from ._prediction import Prediction
from ._progress import PlywoodWarning
from ._puzzles import motifs, rate_puzzles
from ._training import compare, prepare, train

# Every core has a worker of ours already; the tensor library's own pool would only spin against them.
_os.environ.setdefault("CANDLE_NUM_THREADS", "1")

__all__ = [
    "Decision",
    "Games",
    "Model",
    "Opening",
    "Player",
    "Plies",
    "PlywoodWarning",
    "Prediction",
    "__version__",
    "compare",
    "faults",
    "motifs",
    "opening",
    "prepare",
    "rate_puzzles",
    "train",
]
