"""Crop a point cloud by a box, by class and by distance, keeping all of its columns.

The data is the motorcycle of the Middlebury 2014 stereo benchmark (D. Scharstein and others), as
shipped in scikit-image.
"""

import numpy as np

import cyops

from ..functions.function import Array, Inputs

# The calibration of the stereo camera, in pixels and metres.
_FOCAL_LENGTH, _CENTRE_X, _CENTRE_Y, _DISPARITY_OFFSET = 994.978, 311.193, 254.877, 31.086
_BASELINE = 0.193001
_SCENE_WIDTH = 4
RED_CLASSES = [4, 5]


def load(scale: float) -> Inputs:
    """Copies of one scene in a row. A point's class tells which of its colour channels are lit."""
    from skimage.data import stereo_motorcycle

    photo, _, disparity = stereo_motorcycle()
    rows, columns = seen = np.nonzero(np.isfinite(disparity))
    depth = _BASELINE * _FOCAL_LENGTH / (disparity[seen] + _DISPARITY_OFFSET)
    scene = {
        "x": np.float32((columns - _CENTRE_X) * depth / _FOCAL_LENGTH),
        "y": np.float32(depth),
        "z": np.float32((_CENTRE_Y - rows) * depth / _FOCAL_LENGTH),
        "intensity": photo[seen].sum(1, np.uint16),
        "kind": np.uint8((photo[seen] > 127) @ [4, 2, 1]),
    }
    copies = max(1, round(32 * scale))
    cloud = {name: np.tile(column, copies) for name, column in scene.items()}
    cloud["x"] += np.repeat(_SCENE_WIDTH * np.arange(copies, dtype=np.float32), len(depth))
    return cloud


def original(x: Array, y: Array, z: Array, intensity: Array, kind: Array) -> dict:
    in_box = (x > 0) & (x < 20) & (y > 2) & (y < 3) & (z > -0.3) & (z < 0.4)
    is_red = np.isin(kind, RED_CLASSES) & (intensity > 300)
    is_near = (x - 0.5) ** 2 + (y - 2.5) ** 2 + z**2 < 1.5**2
    crops = {}
    for name, mask in {"box": in_box, "red": is_red, "near": is_near}.items():
        rows = np.flatnonzero(mask)
        crops[name] = [column[rows] for column in (x, y, z, intensity, kind)]
    return crops


def ported(**columns: np.ndarray) -> dict:
    return original(**{name: cyops.lazy(column) for name, column in columns.items()})
