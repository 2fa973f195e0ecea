"""Ways to hold the same values in memory."""

from collections.abc import Callable

import numpy as np

from .shapes import Shape


def _unaligned(array: np.ndarray) -> np.ndarray:
    shifted = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


_REARRANGEMENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "contiguous": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    # The first axis innermost, which from three axes up is neither C nor Fortran order.
    "permuted": lambda x: np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0),
    "stepped": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    # A gap after each row, as cropping an image leaves.
    "sliced": lambda x: np.concatenate([x, x[..., :3]], axis=-1)[..., : x.shape[-1]],
    "unaligned": _unaligned,
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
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
