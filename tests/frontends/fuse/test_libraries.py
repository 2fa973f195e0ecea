"""Other projects' functions, rewritten from their installed source, against themselves."""

import importlib
import inspect
import sys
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
    "scipy.signal": {"detrend": (GRAY,), "wiener": (GRAY,), "hilbert": (LINE,)},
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


def fuse_all_it_reaches(function, args, monkeypatch):
    """Fuse each module-level function of its package that a plain call runs. Gives its result."""
    package, seen = function.__module__.split(".")[0], {}

    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith(package):
            seen[frame.f_code] = frame.f_globals

    sys.setprofile(note)
    try:
        result = function(*args)
    finally:
        sys.setprofile(None)
    for code, names in seen.items():
        found = names.get(code.co_name)
        if (
            inspect.isfunction(found)
            and inspect.unwrap(found).__code__ is code
            and not inspect.isgeneratorfunction(inspect.unwrap(found))
        ):
            monkeypatch.setattr(
                inspect.unwrap(found), "__code__", fused(inspect.unwrap(found)).__code__
            )
    return result


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module in CALLS for name in CALLS[module]]
)
def test_it_gives_what_it_gives_unfused(module, name, monkeypatch):
    pytest.importorskip(module)
    function, args = getattr(importlib.import_module(module), name), CALLS[module][name]
    with warnings.catch_warnings(action="ignore"):
        expected = fuse_all_it_reaches(function, args, monkeypatch)
        told = cyops.explain(lambda: function(*args))
    assert any(step.file != __file__ for step in told.steps)
    assert_same(told.result, expected, rtol=1e-9)
