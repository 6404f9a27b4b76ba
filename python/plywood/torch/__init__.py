"""Any plywood model as a `torch.nn.Module`. It needs `pip install plywood-chess[torch]`.

>>> import plywood.torch
>>> network = plywood.torch.load()
>>> batch = network.batch(["1. e4 e5"], elo=1500)
>>> network(batch).probabilities.shape[0]  # before each move, and after the last
3
"""

from ._batch import Batch
from ._network import Network, Output, load

__all__ = ["Batch", "Network", "Output", "load"]
