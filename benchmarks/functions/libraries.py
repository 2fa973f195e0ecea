"""Well-known functions of five libraries, which a model chose without regard to how they fuse."""

from typing import TYPE_CHECKING

import numpy as np

from ..harness.results import Target
from .function import Array, Draw, Functions

if TYPE_CHECKING:  # They are optional, so each case imports what it needs.
    import colour
    import pandas as pd
    import pvlib
    from astropy import stats as astrostats
    from scipy import stats
    from skimage import color, filters, metrics

FUNCTIONS = Functions(target=Target(0.9))
on = FUNCTIONS.on
_PVLIB, _COLOUR = {"pvlib": "pvlib"}, {"colour": "colour"}


@on(lambda d: [d.whole(1080, 1920, 3, high=256, dtype="u1")], {"color": "skimage.color"})
def skimage_rgb2lab(picture: Array) -> Array:
    return color.rgb2lab(picture)


@on(lambda d: [d.uniform(3000, 3000, dtype="f8") ** 2], {"filters": "skimage.filters"})
def skimage_threshold_otsu(image: Array) -> float:
    return filters.threshold_otsu(image)


def _two_images(d: Draw) -> list[Array]:
    image = d.uniform(1080, 1920, dtype="f8")
    return [image, image + d.normal(1080, 1920, sd=0.1)]


@on(_two_images, {"metrics": "skimage.metrics"})
def skimage_structural_similarity(image: Array, noisy: Array) -> float:
    return metrics.structural_similarity(image, noisy, data_range=1)


def _minutes(d: Draw) -> list[Array]:
    return [pd.date_range("2024", periods=d.shape(40_000)[0], freq="min", tz="UTC")]


@on(_minutes, _PVLIB | {"pd": "pandas"}, data="{} times")
def pvlib_get_solarposition(times: Array) -> Array:
    return pvlib.solarposition.get_solarposition(times, 48.1, 11.6)


@on(lambda d: [d.uniform(10**6, high=n, dtype="f8") for n in (90, 360, 900, 1000, 300)], _PVLIB)
def pvlib_get_total_irradiance(
    zenith: Array, azimuth: Array, dni: Array, ghi: Array, dhi: Array
) -> dict:
    return pvlib.irradiance.get_total_irradiance(30, 180, zenith, azimuth, dni, ghi, dhi)


@on(lambda d: [d.uniform(50_000, low=0.5, high=9, dtype="f8")], _PVLIB)
def pvlib_singlediode(photocurrent: Array) -> Array:
    return pvlib.pvsystem.singlediode(photocurrent, 1e-10, 0.3, 400, 1.6)


_on_samples = on(lambda d: [d.normal(5_000_000, mean=3, dtype="f8")], {"stats": "scipy.stats"})


@_on_samples
def scipy_zscore(x: Array) -> Array:
    return stats.zscore(x)


@_on_samples
def scipy_describe(x: Array) -> tuple:
    return stats.describe(x)


@_on_samples
def scipy_norm_pdf(x: Array) -> Array:
    return stats.norm.pdf(x, 3, 2)


def _sky(d: Draw) -> list[Array]:
    return [d.spoilt(d.normal(1500, 1500, mean=100, sd=5), 3000, share=0.01)]


_on_sky = on(_sky, {"astrostats": "astropy.stats"})


@_on_sky
def astropy_sigma_clipped_stats(image: Array) -> tuple:
    return astrostats.sigma_clipped_stats(image)


@_on_sky
def astropy_mad_std(image: Array) -> float:
    return astrostats.mad_std(image)


@_on_sky
def astropy_biweight_location(image: Array) -> float:
    return astrostats.biweight_location(image)


_on_picture = on(lambda d: [d.uniform(720, 1280, 3, dtype="f8")], _COLOUR)


@_on_picture
def colour_srgb_to_xyz(picture: Array) -> Array:
    return colour.sRGB_to_XYZ(picture)


@_on_picture
def colour_xyz_to_lab(picture: Array) -> Array:
    return colour.XYZ_to_Lab(picture)


def _two_in_lab(d: Draw) -> list[Array]:
    return [d.uniform(600, 800, 3, high=100) - np.array([0, 50, 50]) for _ in "ab"]


@on(_two_in_lab, _COLOUR)
def colour_delta_e(one: Array, other: Array) -> Array:
    return colour.delta_E(one, other)
