"""Ways to hold the same values in memory."""

from collections.abc import Callable

import numpy as np

from .shapes import Shape


def _permuted(array: np.ndarray) -> np.ndarray:
    """Store the first axis innermost, which from three axes up is neither C nor Fortran order."""
    return np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)


def _stepped(array: np.ndarray) -> np.ndarray:
    return np.repeat(array, 2, axis=-1)[..., ::2]


def _reversed(array: np.ndarray) -> np.ndarray:
    return np.flip(np.flip(array).copy())


def _sliced(array: np.ndarray) -> np.ndarray:
    """Leave a gap after each row, as cropping an image does."""
    return np.concatenate([array, array[..., :3]], axis=-1)[..., : array.shape[-1]]


def _unaligned(array: np.ndarray) -> np.ndarray:
    shifted = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


def _swapped(array: np.ndarray) -> np.ndarray:
    return array.astype(array.dtype.newbyteorder())


_REARRANGEMENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "contiguous": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "permuted": _permuted,
    "stepped": _stepped,
    "reversed": _reversed,
    "sliced": _sliced,
    "unaligned": _unaligned,
    "swapped": _swapped,
}
_BROADCAST_AXES = {"broadcast-first": 0, "broadcast-last": -1}

LAYOUTS = (*_REARRANGEMENTS, *_BROADCAST_AXES)


def lay_out(make: Callable[[Shape], np.ndarray], shape: Shape, layout: str) -> np.ndarray:
    """Return an array of this shape and layout, with the values that `make` supplies."""
    if layout in _REARRANGEMENTS:
        return _REARRANGEMENTS[layout](make(shape))
    stored = list(shape)
    stored[_BROADCAST_AXES[layout]] = 1
    return np.broadcast_to(make(tuple(stored)), shape)
