"""It traces NumPy's functions, and leaves to NumPy the lines that it cannot take."""

import logging
import os
import tempfile

from ..harness.sides import Library

# Code kept from an earlier run would hide what a first call costs.
_CACHE = tempfile.TemporaryDirectory()
os.environ["TORCHINDUCTOR_CACHE_DIR"] = _CACHE.name
from .torch import torch  # noqa: E402

torch._logging.set_logs(all=logging.ERROR)
LIBRARY = Library("torch.compile", {}, jit=torch.compile)
