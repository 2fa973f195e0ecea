"""Describe, locate and cut out each labelled region of a brain scan.

The data is the example scan of NiBabel.
"""

import numpy as np

import cyops

from ..functions.function import Inputs
from .shipped import shipped_file

REGIONS = 16


def load(scale: float) -> Inputs:
    """A scan on a finer grid, in Fortran order as NIfTI stores it.

    Its regions are the largest connected parts of four bands of intensity.
    """
    import nibabel
    from scipy import ndimage

    path = shipped_file("nibabel", "nibabel/tests/data/example4d.nii.gz")
    scan = nibabel.load(path).get_fdata(dtype=np.float32)[..., 0]
    bands = np.digitize(ndimage.gaussian_filter(scan, 1), [100, 400, 480, 560])
    parts = np.zeros(scan.shape, int)
    for band in range(1, 5):
        parts += np.where(bands == band, ndimage.label(bands == band)[0] + parts.max(), 0)
    largest = 1 + np.argsort(-np.bincount(parts.ravel())[1:], stable=True)[:REGIONS]
    names = np.zeros(parts.max() + 1, np.int16)
    names[largest] = np.arange(1, REGIONS + 1)

    shape = np.maximum(scan.shape, np.array([320, 320, 192]) * scale ** (1 / 3)).astype(int)
    volume, labels = scan.T, names[parts].T
    for axis, extent in enumerate(shape[::-1]):
        nearest = np.arange(extent) * volume.shape[axis] // extent
        volume, labels = volume.take(nearest, axis), labels.take(nearest, axis)
    return {"volume": volume.T, "labels": labels.T}


def centre(counts: np.ndarray, span: slice) -> float:
    return np.average(np.arange(span.start, span.stop), weights=counts)


def original(volume: np.ndarray, labels: np.ndarray) -> dict:
    others = (1, 2), (0, 2), (0, 1)
    regions = {}
    for label in range(1, REGIONS + 1):
        mask = labels == label
        hits = [np.flatnonzero(mask.any(axes)) for axes in others]
        box = tuple(slice(at[0], at[-1] + 1) for at in hits)
        inside, part = mask[box], volume[box]
        voxels = part.T[inside.T]  # In the order of memory, which is faster.
        statistics = voxels.size, voxels.mean(), voxels.std(), voxels.max()
        counts = (inside.sum(axes, np.int32) for axes in others)
        centroid = list(map(centre, counts, box))
        regions[f"region {label}"] = statistics, centroid, np.where(inside, part, 0)
    return regions


def ported(volume: np.ndarray, labels: np.ndarray) -> dict:
    groups = REGIONS + 1
    voxels = cyops.describe(volume, by=labels, groups=groups)
    # Each region's voxels in each slice, along each axis, give its box and its centroid.
    slices = [
        cyops.count_nonzero(True, axes, by=labels, groups=groups)
        for axes in ((1, 2), (0, 2), (0, 1))
    ]
    slices[0] = slices[0].T
    regions = {}
    for label in range(1, groups):
        box = tuple(cyops.bounding_box(counts[label])[0] for counts in slices)
        statistics = voxels.count[label], voxels.mean[label], voxels.std[label], voxels.max[label]
        centroid = [centre(each[label, span], span) for each, span in zip(slices, box, strict=True)]
        names, part = labels[box].T, volume[box].T  # The crop keeps the scan's Fortran order.
        crop = cyops.where(cyops.lazy(names) == label, part, 0).T
        regions[f"region {label}"] = statistics, centroid, crop
    return regions
