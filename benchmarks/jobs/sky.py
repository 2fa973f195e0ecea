"""Measure the sky's brightness by sigma clipping, then list the pixels that stand out from it.

The data is the globular cluster M13, from NASA's SkyView, as shipped in Astropy.
"""

import numpy as np

import cyops

from ..functions.function import Array, Inputs
from .shipped import shipped_file

NEAR_EDGE, BAD_COLUMN, SATURATED = 1, 2, 4
UNUSABLE = BAD_COLUMN | SATURATED


def load(scale: float) -> Inputs:
    """A mosaic of one plate, in big-endian float32 as FITS stores it, with made-up flags."""
    from astropy.io import fits

    path = shipped_file("astropy", "astropy/io/fits/hdu/compressed/tests/data/m13.fits")
    side = round(4096 * scale**0.5)
    plate = fits.getdata(path)
    rows, columns = (np.arange(side) % extent for extent in plate.shape)
    # Calibrated pixels are not whole numbers.
    dither = np.random.default_rng(0).random((side, side), np.float32) - 0.5
    image = plate[rows][:, columns] + dither
    flags = np.where(image > 3000, np.uint16(SATURATED), np.uint16(0))
    flags[:, 100::257] |= BAD_COLUMN
    flags[:8] |= NEAR_EDGE
    return {"image": image.astype(">f4", order="C"), "flags": np.ascontiguousarray(flags, ">u2")}


def original(image: np.ndarray, flags: np.ndarray) -> dict:
    good = (flags & UNUSABLE) == 0
    sky = image[good].astype(np.float32)
    level, noise = np.median(sky), sky.std()
    for _ in range(3):
        sky = sky[abs(sky - level) < 3 * noise]
        level, noise = np.median(sky), sky.std()
    bright = good & (image > np.ceil(level + 10 * noise))
    pixels = np.flatnonzero(bright)
    flux = (image.take(pixels) - level).sum()
    return {"level": level, "noise": noise, "pixels": pixels, "flux": flux}


def ported(image: Array, flags: Array) -> dict:
    image, flags = cyops.lazy(image), cyops.lazy(flags)
    sky = good = (flags & UNUSABLE) == 0
    level, noise = cyops.median(image, where=sky), image.std(where=sky)
    for _ in range(3):
        sky = cyops.evaluate(sky & (abs(image - level) < 3 * noise))
        level, noise = cyops.median(image, where=sky), image.std(where=sky)
    bright = good & (image > np.ceil(level + 10 * noise))
    pixels = np.flatnonzero(bright)
    flux = (image - level).sum(where=bright)
    return {"level": level, "noise": noise, "pixels": pixels, "flux": flux}
