"""Thirteen analysis programs in the styles of public scripts. A model wrote them.

Only the entry of each is decorated: its helpers are deliberately plain functions and methods.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..harness.results import Target
from .function import Array, Draw, Functions

if TYPE_CHECKING:  # They are optional, so each case imports what it needs.
    import pandas as pd
    import xarray as xr
    from scipy import fft, ndimage, stats


def _patchy(rng: np.random.Generator, shape: tuple[int, int], block: int) -> Array:
    """A random field that is constant on square blocks."""
    coarse = rng.normal(size=[-(-n // block) for n in shape])
    return coarse.repeat(block, 0).repeat(block, 1)[: shape[0], : shape[1]]


# Remote sensing: a thin entry point over helpers and a class, with index tuples from np.where.
def _greenness(nir: Array, red: Array, void: Array) -> Array:
    index = (nir - red) / (nir + red + 1e-12)
    index[abs(index) > 1] = np.nan
    index[void] = np.nan
    return index


def _kelvin(counts: Array, k1: float, k2: float, void: Array) -> Array:
    out = k2 / np.log(k1 / (3.342e-4 * counts + 0.1) + 1)
    out[void] = np.nan
    return out


class _Surface:
    def __init__(self, index: Array, red: Array) -> None:
        self.red, self.cover = 2e-5 * red - 0.1, ((index - 0.2) / 0.3) ** 2
        self.bare, self.lush = np.where(index < 0.2), np.where(index > 0.5)
        self.mixed = np.where((index >= 0.2) & (index <= 0.5))

    def emissivity(self, soil: float, leaf: float) -> Array:
        cavity = 0.55 * leaf * (1 - soil) * (1 - self.cover)
        out, at = np.full_like(self.cover, np.nan), self.mixed
        out[self.bare] = soil - 0.04 * self.red[self.bare]
        out[at] = leaf * self.cover[at] + soil * (1 - self.cover[at]) + cavity[at]
        out[self.lush] = leaf + cavity[self.lush]
        return out


def _two_channel(t1: Array, t2: Array, e1: Array, e2: Array) -> Array:
    gap = t1 - t2
    heat = t1 + 1.4 * gap + 0.18 * gap**2 - 0.27 + 54 * (1 - (e1 + e2) / 2) - 129 * (e1 - e2)
    heat[heat > 330] = np.nan
    return heat


def ground_temperature(red: Array, nir: Array, thermal1: Array, thermal2: Array) -> Array:
    void = thermal1 == 0
    surface = _Surface(_greenness(nir, red, void), red)
    t1, t2 = _kelvin(thermal1, 775.0, 1321.0, void), _kelvin(thermal2, 481.0, 1201.0, void)
    return (
        _two_channel(t1, t2, surface.emissivity(0.967, 0.986), surface.emissivity(0.975, 0.99))
        - 273.15
    )


def _scene(d: Draw) -> tuple:
    rng, shape = np.random.default_rng(1), d.shape(2000, 2000)
    green = 1 / (1 + np.exp(_patchy(rng, shape, 20) + rng.normal(0, 0.3, shape)))
    row, column = np.ogrid[: shape[0], : shape[1]]
    swath = (column > shape[1] // 5 - row // 5) & (column < shape[1] - row // 5)
    bands = (12000, -6000), (12000, 14000), (29000, -4000), (26500, -3500)
    return tuple(swath * np.round(a + b * green + rng.normal(0, 100, shape)) for a, b in bands)


# Climate with xarray: notebook cells of reductions, groupby, weights and windows.
def ocean_notebook(sst: xr.DataArray, area: xr.DataArray) -> tuple:
    absolute = sst + 273.15
    maps = absolute.mean("time"), sst.min("time"), sst.median("time")
    by_month = sst.groupby("time.month")
    anomaly = by_month - by_month.mean("time")
    series = anomaly.mean(["lat", "lon"]), anomaly.weighted(area).mean(["lat", "lon"])
    yearly = sst.resample(time="YS").mean()
    smooth = sst.rolling(time=5, center=True).mean()
    latest = sst.isel(time=-1)
    return *maps, *series, yearly, smooth, latest.where((latest > 20) & (latest < 27))


def _ocean(d: Draw, months: int) -> tuple:
    rng, shape = np.random.default_rng(2), d.shape(180, 360)
    lat = np.linspace(-89.5, 89.5, shape[0])
    season = 2 * np.sin(np.arange(months) * np.pi / 6)[:, None, None]
    sst = 27 * np.cos(np.radians(lat))[:, None] + season + rng.normal(0, 0.5, (months, *shape))
    return sst.astype(np.float32), _patchy(rng, shape, 12) > 0.5, lat


def _labelled_ocean(d: Draw) -> tuple:
    sst, land, lat = _ocean(d, 120)
    sst[:, land] = np.nan
    grid = {"lat": lat, "lon": np.arange(0.5, land.shape[1])}
    area = xr.DataArray(np.outer(np.cos(np.radians(lat)), np.ones(land.shape[1])), grid)
    return xr.DataArray(sst, {"time": pd.date_range("2001", periods=120, freq="MS"), **grid}), area


# Climate with masked arrays, as netCDF4 returns them.
def hemisphere_anomalies(sst: Array, land: Array, lat: Array) -> Array:
    months, rows, columns = sst.shape
    sea = np.ma.masked_array(sst, mask=np.stack([land] * months))
    years = sea.reshape(-1, 12, rows, columns)
    anomaly = (years - np.mean(years, axis=0)).reshape(sst.shape)
    weight = np.cos(np.meshgrid(np.arange(columns), lat)[1] * np.pi / 180)
    bands = slice(None), slice(rows // 2), slice(rows // 2, None)
    return np.array(
        [[np.ma.average(month[b], weights=weight[b]) for b in bands] for month in anomaly]
    )


# Tabular with pandas: filters, then NumPy formulas of Series in helpers.
def _great_circle(lat0: Array, lon0: Array, lat1: Array, lon1: Array) -> Array:
    lat0, lon0, lat1, lon1 = map(np.radians, (lat0, lon0, lat1, lon1))
    h = (
        np.sin((lat1 - lat0) / 2) ** 2
        + np.cos(lat0) * np.cos(lat1) * np.sin((lon1 - lon0) / 2) ** 2
    )
    return 12742 * np.arcsin(np.sqrt(h))


def _heading(lat0: Array, lon0: Array, lat1: Array, lon1: Array) -> Array:
    turn, lat0, lat1 = np.radians(lon1 - lon0), np.radians(lat0), np.radians(lat1)
    north = np.cos(lat0) * np.sin(lat1) - np.sin(lat0) * np.cos(lat1) * np.cos(turn)
    return np.degrees(np.arctan2(np.sin(turn) * np.cos(lat1), north))


def ride_features(rides: pd.DataFrame) -> pd.DataFrame:
    rides = rides.dropna()
    rides = rides.drop(rides[(rides.km <= 0) | (rides.km > 150)].index)
    rides["speed"] = rides["km"] / (rides["seconds"] / 3600)
    rides = rides[(rides.speed > 0) & (rides.speed < 100)].copy()
    ends = [rides[name] for name in ("lat0", "lon0", "lat1", "lon1")]
    rides["direct"], rides["heading"] = _great_circle(*ends), _heading(*ends)
    rides["east"] = _great_circle(ends[0], ends[1], ends[0], ends[3])
    rides["north"] = _great_circle(ends[0], ends[1], ends[2], ends[1])
    rides["hub"] = (_great_circle(*ends[:2], 48.1, 11.5) < 1) | (
        _great_circle(*ends[:2], 48.2, 11.7) < 1
    )
    rides["hour"] = rides.start.dt.hour.astype("category")
    return rides.drop(columns="start")


def _rides(d: Draw) -> tuple:
    rng, n = np.random.default_rng(4), round(1_000_000 * d.scale)
    km = np.round(rng.lognormal(1, 1, n) - 0.2, 1)
    places = {
        f"{axis}{end}": rng.normal(mid, 0.07, n)
        for end in "01"
        for axis, mid in (("lat", 48.1), ("lon", 11.6))
    }
    places["lat0"][rng.random(n) < 0.05] = np.nan
    start = pd.Timestamp("2022") + pd.to_timedelta(rng.integers(0, 30_000_000, n), "s")
    return (
        pd.DataFrame(
            {"start": start, "km": km, "seconds": 60 + km * rng.lognormal(4.8, 0.5, n), **places}
        ),
    )


# Microscopy: scipy.ndimage, then a Python loop of whole-image masks, one for each object.
def measure_cells(image: Array) -> tuple:
    smooth = ndimage.gaussian_filter(image, 3)
    inside = ndimage.binary_fill_holes(smooth > ndimage.uniform_filter(smooth, 31) + 2)
    inside = ndimage.binary_opening(inside, np.hypot(*np.ogrid[-4:5, -4:5]) <= 4)
    labels = ndimage.label(ndimage.distance_transform_edt(inside) > 2)[0]
    frame = np.pad(np.zeros(np.subtract(image.shape, 2), bool), 1, constant_values=True)
    for label in np.unique(labels)[1:]:
        cell = labels == label
        if np.sum(np.logical_and(cell, frame)) > 0:
            labels[cell] = 0
    table = []
    for label in np.unique(labels)[1:]:
        cell = labels == label
        rim = np.logical_xor(cell, ndimage.binary_erosion(cell))
        table.append((np.mean(image[cell]), np.mean(image[rim]), np.sum(cell), np.sum(rim)))
    return labels, np.array(table)


def _micrograph(d: Draw) -> tuple:
    rng = np.random.default_rng(5)
    side = max(150, *d.shape(760))  # A smaller image has no cell clear of its frame.
    blobs = ndimage.gaussian_filter(rng.normal(size=(side, side)), 14)
    return (rng.poisson(40 + 110 * (blobs > 0.7 * blobs.std())).astype(np.uint8),)


# Medical imaging: a class that works slice by slice, on arrays of 29,000 items.
class _Scan:
    def __init__(self, channels: Array) -> None:
        self.data = np.zeros(channels.shape).astype(np.float32)
        for c, volume in enumerate(channels):
            for z, plane in enumerate(volume):
                self.data[c, z] = self._standardise(plane)

    def _standardise(self, plane: Array) -> Array:
        plane = np.clip(plane, np.percentile(plane, 1), np.percentile(plane, 99))
        tissue = plane[np.nonzero(plane)]
        if np.std(plane) == 0 or np.std(tissue) == 0:
            return plane
        score = (plane - np.mean(tissue)) / np.std(tissue)
        score[score == score.min()] = -9
        return score

    def tiles(self, count: int, half: int) -> Array:
        spots = np.argwhere((self.data[0] != -9) & (self.data[0] != 0))
        spots = spots[np.random.default_rng(0).permutation(len(spots))[:count]]
        cuts = [self.data[:, z, y - half : y + half, x - half : x + half] for z, y, x in spots]
        return np.array([cut for cut in cuts if cut.shape[1:] == (2 * half, 2 * half)])


def training_tiles(channels: Array) -> Array:
    return np.transpose(_Scan(channels).tiles(600, 32), (0, 2, 3, 1)).astype(np.float32)


def _head(d: Draw) -> tuple:
    planes = max(3, round(146 * d.scale))  # They stay whole, so that tiles fit in them.
    z, y, x = np.ogrid[-1 : 1 : planes * 1j, -1:1:192j, -1:1:152j]
    return (
        (
            (z**2 + y**2 + x**2 < 0.8)
            * np.random.default_rng(6).normal(500, 90, (4, planes, 192, 152))
        ).astype(np.int16),
    )


# Astronomy: a flat script that fills a cube and takes its median.
def master_flat(exposures: list[Array], bias: Array) -> Array:
    cube = np.zeros((len(exposures), *bias.shape))
    for i, exposure in enumerate(exposures):
        counts = np.array(exposure)
        counts = counts - np.mean(counts[:, :48])
        cube[i] = counts[:, 48:]
        cube[i] = cube[i] - bias
        cube[i] = cube[i] / np.median(cube[i, 400:1100, 400:1100])
    return np.median(cube, axis=0)


def _exposures(d: Draw) -> tuple:
    side = max(420, *d.shape(1500))  # The program takes its level from row and column 400 on.
    rng, lit = np.random.default_rng(7), np.arange(side + 48) >= 48
    frames = [
        (1000 + lit * rng.normal(20000 + 500 * i, 150, (side, side + 48))).astype(np.uint16)
        for i in range(9)
    ]
    return frames, rng.normal(0, 2, (side, side))


# Finance with pandas: a class with rolling windows, shifts and running sums.
class _Crossover:
    def __init__(self, price: pd.Series) -> None:
        self.bars = pd.DataFrame({"price": price, "gain": np.log(price / price.shift())})

    def wealth(self, fast: int, slow: int) -> tuple:
        self.bars["fast"] = self.bars["price"].rolling(fast).mean()
        self.bars["slow"] = self.bars["price"].rolling(slow).mean()
        bars = self.bars.copy().dropna()
        bars["side"] = np.where(bars["fast"] > bars["slow"], 1, -1)
        bars["earned"] = bars["side"].shift() * bars["gain"]
        bars = bars.dropna()
        return bars["earned"].cumsum().apply(np.exp).iloc[-1], bars["gain"].cumsum().apply(
            np.exp
        ).iloc[-1]


def sweep_windows(price: pd.Series) -> Array:
    test = _Crossover(price)
    return np.array([test.wealth(fast, slow) for fast in (20, 35, 50) for slow in (150, 250)])


def _prices(d: Draw) -> tuple:
    n = round(1_000_000 * d.scale)
    walk = np.exp(np.random.default_rng(8).normal(0, 1e-4, n).cumsum())
    return (pd.Series(walk, pd.date_range("2015", periods=n, freq="min")),)


# Monte Carlo: random numbers, cumsum and a scipy.stats reduction.
def average_price_option(paths: int, steps: int) -> tuple:
    shocks = np.random.RandomState(9).standard_normal((steps, paths))
    price = 105 * np.exp(np.cumsum(-0.01 / steps + 0.2 * np.sqrt(1 / steps) * shocks, axis=0))
    payoff = 0.99 * np.maximum(np.average(price, axis=0) - 100, 0)
    control = 0.99 * np.maximum(stats.gmean(price, axis=0) - 100, 0)
    return payoff.mean(), control.mean(), np.cov(control, payoff)[0, 1] / control.var()


def _paths(d: Draw) -> tuple:
    return round(1_000_000 * d.scale), 12


# Signal processing: small helpers around an FFT and a matrix product, and a loop over frames.
def _frames(sound: Array, width: int, hop: int) -> Array:
    sharp = np.append(sound[0], sound[1:] - 0.97 * sound[:-1])
    padded = np.concatenate((sharp, np.zeros(hop)))
    return np.lib.stride_tricks.sliding_window_view(padded, width)[::hop] * np.hamming(width)


def _power(frames: Array, size: int) -> Array:
    return np.square(np.absolute(np.fft.rfft(frames, size))) / size


def cepstra(sound: Array) -> tuple:
    power = _power(_frames(sound, 400, 160), 512)
    knots = np.geomspace(2, 256, 28)
    bank = np.array([np.interp(np.arange(257), knots[i : i + 3], (0, 1, 0)) for i in range(26)])
    bands = np.dot(power, bank.T)
    features = fft.dct(np.log(np.where(bands == 0, 1e-16, bands)), axis=1, norm="ortho")[:, :13]
    features[:, 0] = np.log(np.sum(power, 1))
    edged, slope = np.pad(features, ((2, 2), (0, 0)), mode="edge"), np.empty_like(features)
    for t in range(len(features)):
        slope[t] = np.dot(np.arange(-2, 3), edged[t : t + 5]) / 10
    return features, slope


def _sound(d: Draw) -> tuple:
    return (
        np.random.default_rng(10).normal(0, 2000, round(16000 * 400 * d.scale)).astype(np.int16),
    )


# Simulation: shallow water by finite volumes, with np.roll in many small helpers.
def _faces(field: Array, axis: int) -> tuple:
    slope = (np.roll(field, -1, axis) - np.roll(field, 1, axis)) / 2
    return field + slope / 2, np.roll(field - slope / 2, -1, axis)


def _fluxes(h0: Array, h1: Array, u0: Array, u1: Array, v0: Array, v1: Array) -> tuple:
    wave = np.maximum(np.abs(u0) + np.sqrt(9.8 * h0), np.abs(u1) + np.sqrt(9.8 * h1))
    mass = 0.5 * (h0 * u0 + h1 * u1)
    along = 0.5 * (h0 * u0**2 + h1 * u1**2) + 2.45 * (h0**2 + h1**2)
    across = 0.5 * (h0 * u0 * v0 + h1 * u1 * v1)
    mass -= 0.5 * wave * (h1 - h0)
    along -= 0.5 * wave * (h1 * u1 - h0 * u0)
    across -= 0.5 * wave * (h1 * v1 - h0 * v0)
    return mass, along, across


def _exchange(total: Array, flux_x: Array, flux_y: Array, dt: float) -> None:
    total -= dt * (flux_x - np.roll(flux_x, 1, 0))
    total -= dt * (flux_y - np.roll(flux_y, 1, 1))


def shallow_water(h: Array, steps: int) -> tuple:
    hu, hv = np.zeros_like(h), np.zeros_like(h)
    for _ in range(steps):
        u, v = hu / h, hv / h
        dt = 0.2 * np.min(1 / (np.sqrt(9.8 * h) + np.sqrt(u**2 + v**2)))
        mass_x, u_x, v_x = _fluxes(*_faces(h, 0), *_faces(u, 0), *_faces(v, 0))
        mass_y, v_y, u_y = _fluxes(*_faces(h, 1), *_faces(v, 1), *_faces(u, 1))
        for total, flux_x, flux_y in (h, mass_x, mass_y), (hu, u_x, u_y), (hv, v_x, v_y):
            _exchange(total, flux_x, flux_y, dt)
    return h, hu, hv


def _pond(d: Draw) -> tuple:
    rows, columns = d.shape(512, 512)
    y, x = np.ogrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]
    return 1 + 0.3 * np.exp(-40 * (x**2 + y**2)), max(2, round(15 * d.scale))


# ML metrics: a loop over images, each with a sparse mask, and a helper on the few items kept.
def _depth_scores(truth: Array, guess: Array) -> tuple:
    ratio = np.maximum(truth / guess, guess / truth)
    hits = [(ratio < 1.25**k).mean() for k in (1, 2, 3)]
    log_error = np.sqrt(((np.log(truth) - np.log(guess)) ** 2).mean())
    return (
        np.mean(np.abs(truth - guess) / truth),
        np.sqrt(((truth - guess) ** 2).mean()),
        log_error,
        *hits,
    )


def score_depths(truths: Array, disparities: Array) -> Array:
    scores = []
    for truth, disparity in zip(truths, disparities, strict=True):
        guess = 1 / disparity
        window = np.zeros(truth.shape)
        window[150:370, 45:1195] = 1
        keep = np.logical_and(np.logical_and(truth > 1e-3, truth < 80), window)
        truth, guess = truth[keep], guess[keep]
        guess *= np.median(truth) / np.median(guess)
        guess[guess > 80] = 80
        scores.append(_depth_scores(truth, guess))
    return np.array(scores).mean(0)


def _depths(d: Draw) -> tuple:
    rng, shape = np.random.default_rng(12), (max(2, round(100 * d.scale)), 375, 1242)
    ramp = np.linspace(0.01, 0.3, 375, dtype=np.float32)[:, None]
    return (rng.random(shape, np.float32) < 0.05) / ramp, ramp * (
        0.8 + 0.4 * rng.random(shape, np.float32)
    )


# Pathology: one function on an (n, 3) table of pixels, mixing formulas with linear algebra.
def unmix_stains(picture: Array) -> tuple:
    density = -np.log((picture.reshape(-1, 3).astype(float) + 1) / 250)
    stained = density[~np.any(density < 0.15, axis=1)]
    plane = np.linalg.eigh(np.cov(stained.T))[1][:, :0:-1]
    plane = plane * np.sign(plane[0])
    flat = stained.dot(plane)
    angle = np.arctan2(flat[:, 1], flat[:, 0])
    ends = np.array([np.percentile(angle, 1), np.percentile(angle, 99)])
    dyes = plane @ np.array([np.cos(ends), np.sin(ends)])
    amount = np.linalg.lstsq(dyes, density.T, rcond=None)[0]
    amount = amount / np.array([[np.percentile(row, 99)] for row in amount])
    views = []
    for chosen in [0, 1], [0], [1]:
        light = 250 * np.exp(-dyes[:, chosen].dot(amount[chosen]))
        light[light > 255] = 255
        views.append(light.T.reshape(picture.shape).astype(np.uint8))
    return tuple(views)


def _slide(d: Draw) -> tuple:
    amount = np.random.default_rng(13).gamma(2, 0.3, d.shape(1200, 1200, 2))
    return ((245 * np.exp(-amount @ [[0.6, 0.7, 0.35], [0.2, 0.8, 0.55]])).astype(np.uint8),)


FUNCTIONS = Functions(target=Target(0.9))
on = FUNCTIONS.on

on(_scene)(ground_temperature)
on(_labelled_ocean, {"pd": "pandas", "xr": "xarray"}, data="{} {} in a DataArray")(ocean_notebook)
on(lambda d: _ocean(d, 240))(hemisphere_anomalies)
on(_rides, {"pd": "pandas"})(ride_features)
on(_micrograph, {"ndimage": "scipy.ndimage"})(measure_cells)
on(_head)(training_tiles)
on(_exposures, data="{} {}, as a list of frames")(master_flat)
on(_prices, {"pd": "pandas"}, data="{} {} in a Series")(sweep_windows)
on(_paths, {"stats": "scipy.stats"}, data="a million paths of 12 steps")(average_price_option)
on(_sound, {"fft": "scipy.fft"})(cepstra)
on(_pond, writes=["h"])(shallow_water)
on(_depths)(score_depths)
on(_slide)(unmix_stains)
