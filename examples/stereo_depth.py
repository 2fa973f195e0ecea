"""Find depth from a stereo pair of photographs, and score it against the measured truth.

This is a plain NumPy script. The motorcycle of Middlebury 2014 (D. Scharstein and others) comes
with scikit-image, so nothing is downloaded.
"""

import numpy as np
from skimage.color import rgb2lab
from skimage.data import stereo_motorcycle

MOST_DISPARITY = 64  # pixels


def mismatch(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The distance between two colours, saturated so that an occlusion does not dominate."""
    distance = np.sqrt(((left - right) ** 2).sum(axis=2))
    return 1 - np.exp(-distance / 10)


def smooth(cost: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each pixel and four others that lie so far away."""
    wide, two = np.pad(cost, reach, mode="edge"), 2 * reach
    above, below = wide[:-two, reach:-reach], wide[two:, reach:-reach]
    before, after = wide[reach:-reach, :-two], wide[reach:-reach, two:]
    return (cost + above + below + before + after) / 5


def match(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each pixel of the left view, the shift at which the right one is most alike."""
    width = left.shape[1]
    right = np.pad(right, ((0, 0), (MOST_DISPARITY, 0), (0, 0)), mode="edge")
    least, disparity = np.full(left.shape[:2], np.inf), np.zeros(left.shape[:2])
    for shift in range(MOST_DISPARITY):
        cost = mismatch(left, right[:, MOST_DISPARITY - shift :][:, :width])
        for reach in (1, 2, 4):
            cost = smooth(cost, reach)
        disparity = np.where(cost < least, shift, disparity)
        least = np.minimum(cost, least)
    return disparity


left, right, truth = stereo_motorcycle()
disparity = match(rgb2lab(left), rgb2lab(right))
error = np.abs(disparity - truth)[np.isfinite(truth)]
print(f"A stereo pair of {truth.shape[0]} x {truth.shape[1]} pixels")
print(f"  median error     {np.median(error):.4f} pixels")
print(f"  mean error       {error.mean():.4f} pixels")
print(f"  within 2 pixels  {(error < 2).mean():.2%}")
