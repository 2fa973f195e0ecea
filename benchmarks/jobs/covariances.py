"""Regularise a batch of covariance matrices: drop the faint ones, then band and prune the rest.

The data is the `camera` photograph of scikit-image (Lav Varshney).
"""

import numpy as np

import cyops

from ..functions.function import Inputs

ORDER, BANDWIDTH = 16, 3


def load(scale: float) -> Inputs:
    """The covariance between the rows of each of many overlapping patches of a photograph."""
    from skimage.data import camera

    windows = np.lib.stride_tricks.sliding_window_view(camera(), (ORDER, ORDER))
    patches = windows.reshape(-1, ORDER, ORDER)[:: round(4 / scale)].astype(np.float64)
    patches -= patches.mean(axis=2, keepdims=True)
    return {"matrices": patches @ patches.mT / ORDER}


def original(matrices: np.ndarray) -> dict:
    variance = np.einsum("...ii", matrices) / ORDER
    textured = variance > 25
    kept = np.compress(textured, matrices, axis=0)
    least = variance[textured, None, None] / 4
    index = np.arange(ORDER)
    strong = (abs(index[:, None] - index) <= BANDWIDTH) & (abs(kept) > least)
    kept *= strong
    entries = np.count_nonzero(strong, axis=(1, 2))
    return {"pruned": kept, "entries": entries, "traces": np.einsum("...ii", kept)}


def ported(matrices: np.ndarray) -> dict:
    variance = cyops.trace(matrices) / ORDER
    textured = variance > 25
    kept = cyops.boolean_mask(matrices, textured)
    least = variance[textured, None, None] / 4
    index = np.arange(ORDER)
    band = abs(index[:, None] - index) <= BANDWIDTH
    cyops.where(band & (abs(cyops.lazy(kept)) > least), kept, 0, out=kept)
    entries = cyops.count_nonzero(kept, axis=(1, 2))
    return {"pruned": kept, "entries": entries, "traces": cyops.trace(kept)}
