"""Heat indices for each land cell of a grid, from a year of daily maximum temperatures.

The data is NOAA's daily weather for Seattle, from vega_datasets, and the terrain of Matplotlib's
`topobathy` sample.
"""

import numpy as np

import cyops

from ..functions.function import Array, Inputs
from .shipped import shipped_file

_COOLING_PER_METRE = 0.0065


def load(scale: float) -> Inputs:
    """One station's 2015, spread over the terrain nearby: cooler with height, and with noise."""
    weather = shipped_file("vega_datasets", "vega_datasets/_data/seattle-weather.csv")
    station = np.loadtxt(weather, np.float32, delimiter=",", skiprows=1, usecols=2)[-365:]
    terrain = shipped_file("matplotlib", "matplotlib/mpl-data/sample_data/topobathy.npz")
    with np.load(terrain) as arrays:
        height = arrays["topo"]
    for axis, extent in enumerate(height.shape):
        cells = round(3 * extent * scale**0.5)
        height = height.take(np.arange(cells) * extent // cells, axis)
    tmax = np.random.default_rng(0).random((365, *height.shape), np.float32) - 0.5
    tmax += station[:, None, None]
    tmax -= _COOLING_PER_METRE * height.clip(0)
    return {"tmax": tmax.round(1), "land": height > 0}


def original(tmax: np.ndarray, land: np.ndarray) -> dict:
    cells = np.compress(land.ravel(), tmax.reshape(len(tmax), -1), axis=1)
    summer_days = np.count_nonzero(cells > 25, axis=0)
    hottest = cells.max(axis=0)
    degree_days = np.maximum(cells - 18, 0).sum(axis=0)
    unusual = np.quantile(cells, 0.9, axis=0)
    spell, heat_wave = np.zeros((2, cells.shape[1]), np.int16)
    for day in cells:
        spell += 1
        spell *= day > unusual
        np.maximum(heat_wave, spell, out=heat_wave)
    maps = [summer_days, hottest, degree_days, heat_wave]
    return {"maps": maps, "daily_mean": cells.mean(axis=1)}


def ported(tmax: Array, land: Array) -> dict:
    tmax = cyops.lazy(tmax)
    summer_days = np.count_nonzero(tmax > 25, axis=0)
    hottest = tmax.max(axis=0)
    degree_days = np.maximum(tmax - 18, 0).sum(axis=0)
    unusual = cyops.quantile(tmax, 0.9, axis=0, where=land)
    heat_wave = cyops.longest_run(tmax > unusual, axis=0)
    maps = [grid[land] for grid in (summer_days, hottest, degree_days, heat_wave)]
    return {"maps": maps, "daily_mean": tmax.mean(axis=(1, 2), where=land)}
