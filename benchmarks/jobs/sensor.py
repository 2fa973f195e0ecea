"""Check a sensor's log for order, gaps, spikes and episodes, and sum up its readings.

The data is a recording of an optical pulse sensor, from HeartPy (P. van Gent).
"""

import numpy as np

import cyops

from ..functions.function import Array, Inputs
from .shipped import shipped_file

_RANGE = 0, 977
GAP = np.timedelta64(25, "ms")
WINDOW = 6000  # About a minute.


def load(scale: float) -> Inputs:
    """One recording, repeated. Readings at either end of the sensor's range are NaN."""
    path = shipped_file("heartpy", "heartpy/data/data3.csv")
    log = np.loadtxt(path, [("time", "M8[ms]"), ("pulse", "f4")], delimiter=",", skiprows=1)
    size = max(12, round(2800 * scale)) * WINDOW
    steps = np.resize(np.diff(log["time"]), size)
    in_range = (log["pulse"] > _RANGE[0]) & (log["pulse"] < _RANGE[1])
    pulse = np.where(in_range, log["pulse"], np.nan)
    return {"times": log["time"][0] + np.cumsum(steps), "pulse": np.resize(pulse, size)}


def original(times: np.ndarray, pulse: np.ndarray) -> dict:
    in_order = (times[1:] >= times[:-1]).all()
    gaps = np.flatnonzero(times[1:] - times[:-1] > GAP)
    spikes = np.flatnonzero(abs(pulse[1:] - pulse[:-1]) > 100)
    edges = np.flatnonzero(np.diff(pulse > 800, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    lasting = stops - starts >= 10
    episodes = starts[lasting], stops[lasting]
    present = pulse[~np.isnan(pulse)]
    summary = present.size, present.mean(), present.std(), present.min(), present.max()
    quartiles = np.quantile(present, [0.25, 0.5, 0.75], overwrite_input=True)
    trend = np.nanmean(pulse.reshape(-1, WINDOW), axis=1)
    return {"checks": (in_order, gaps, spikes, episodes), "levels": (summary, quartiles, trend)}


def ported(times: Array, pulse: Array) -> dict:
    windows = pulse.reshape(-1, WINDOW)
    times, pulse, windows = map(cyops.lazy, (times, pulse, windows))
    in_order = (times[1:] >= times[:-1]).all()
    gaps = np.flatnonzero(times[1:] - times[:-1] > GAP)
    spikes = np.flatnonzero(abs(pulse[1:] - pulse[:-1]) > 100)
    episodes = cyops.find_runs(pulse > 800, min_length=10)
    present = cyops.describe(pulse, nan="omit")
    summary = present.count, present.mean, present.std, present.min, present.max
    quartiles = np.nanquantile(pulse, [0.25, 0.5, 0.75])
    trend = np.nanmean(windows, axis=1)
    return {"checks": (in_order, gaps, spikes, episodes), "levels": (summary, quartiles, trend)}
