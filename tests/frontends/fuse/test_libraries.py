"""Other projects' functions, followed into their installed source, against themselves."""

import importlib
import warnings

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import assert_same, fused

RNG = np.random.default_rng(3)
GRAY, OTHER = RNG.random((2, 24, 24))
RGB, LINE = RNG.random((12, 12, 3)), RNG.normal(size=300)
CALLS = {
    "scipy.stats": {
        "zscore": (GRAY,),
        "skew": (GRAY,),
        "iqr": (LINE,),
        "sigmaclip": (LINE, 2, 2),
        "rankdata": (LINE,),
        "trim_mean": (LINE, 0.1),
        "median_abs_deviation": (GRAY,),
        "binned_statistic": (LINE, LINE),
        "wasserstein_distance": (LINE, LINE * 2),
    },
    "scipy.signal": {"detrend": (GRAY,), "wiener": (GRAY,)},
    "scipy.ndimage": {
        "center_of_mass": (GRAY,),
        "variance": (GRAY, (OTHER * 4).astype(int), [1, 2]),
    },
    "scipy.spatial.distance": {"jensenshannon": (GRAY, OTHER), "canberra": (LINE, LINE * 2)},
    "skimage.color": {
        "rgb2hsv": (RGB,),
        "hsv2rgb": (RGB,),
        "rgb2lab": (RGB,),
        "deltaE_ciede2000": (RGB, RGB[::-1]),
    },
    "skimage.exposure": {
        "rescale_intensity": (GRAY,),
        "equalize_hist": (GRAY,),
        "adjust_sigmoid": (GRAY,),
    },
    "skimage.filters": {"threshold_otsu": (GRAY,), "threshold_li": (GRAY,), "sobel": (GRAY,)},
    "skimage.restoration": {"denoise_tv_chambolle": (GRAY,)},
    "skimage.segmentation": {"chan_vese": (GRAY,)},
    "astropy.stats": {
        "biweight_location": (LINE,),
        "biweight_midvariance": (GRAY,),
        "mad_std": (GRAY,),
        "sigma_clipped_stats": (GRAY,),
        "circmean": (LINE,),
        "bayesian_blocks": (LINE,),
    },
}


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module in CALLS for name in CALLS[module]]
)
def test_it_gives_what_it_gives_unfused(module, name):
    pytest.importorskip(module)
    function, args = getattr(importlib.import_module(module), name), CALLS[module][name]
    entry = fused(lambda: function(*args))
    with warnings.catch_warnings(action="ignore"):
        expected, told = function(*args), cyops.explain(entry)
    assert any(step.on_kernels and step.file != __file__ for step in told.steps)
    assert_same(told.result, expected, rtol=1e-9)
