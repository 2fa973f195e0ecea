"""Everyday NumPy functions. A model wrote them, with no regard to how they fuse."""

import numpy as np

from ..harness.results import Target
from .function import Array, Functions

FUNCTIONS = Functions(target=Target(0.85))
on = FUNCTIONS.on
MILLION = 10**6


@on(lambda d: [d.uniform(2 * MILLION, low=-n, high=n, dtype="f8") for n in (60, 180)])
def places_within_reach(lat: Array, lon: Array) -> tuple:
    lat0, lon0 = np.radians(48.86), np.radians(2.35)
    phi, lam = np.radians(lat), np.radians(lon)
    a = np.sin((phi - lat0) / 2) ** 2 + np.cos(lat0) * np.cos(phi) * np.sin((lam - lon0) / 2) ** 2
    km = 2 * 6371 * np.arcsin(np.sqrt(a))
    near = km < 1500
    return np.flatnonzero(near), km[near].mean()


@on(lambda d: [d.normal(3 * MILLION, 3), d.normal(3)])
def nearest_point(points: Array, query: Array) -> tuple:
    distance = np.linalg.norm(points - query, axis=1)
    nearest = np.argmin(distance)
    return nearest, distance[nearest], np.count_nonzero(distance < 0.4)


@on(lambda d: [d.spoilt(d.spoilt(d.normal(8 * MILLION, mean=20, sd=3), 90, 0.001))])
def drop_outliers(x: Array) -> tuple:
    z = (x - np.nanmean(x)) / np.nanstd(x)
    cleaned = x.copy()
    cleaned[np.abs(z) > 5] = np.nan
    return cleaned, np.isnan(cleaned).mean()


@on(lambda d: [np.exp(d.normal(4 * MILLION, mean=3, sd=0.6, dtype="f8"))])
def tukey_fences(price: Array) -> tuple:
    q1, q3 = np.percentile(price, [25, 75])
    spread = q3 - q1
    outlier = (price < q1 - 1.5 * spread) | (price > q3 + 1.5 * spread)
    return outlier.sum(), price[~outlier].mean(), price[~outlier].std()


@on(lambda d: [d.spoilt(d.normal(6 * MILLION, mean=n, sd=n / 6)) for n in (15, 80)])
def quality_flags(temperature: Array, humidity: Array) -> Array:
    flags = np.zeros(temperature.shape, np.uint8)
    flags[np.isnan(temperature) | np.isnan(humidity)] |= 1
    flags[(temperature < 8) | (temperature > 22)] |= 2
    flags[(humidity < 0) | (humidity > 100)] |= 4
    flags[1:][np.abs(np.diff(temperature)) > 9] |= 8
    return flags


@on(lambda d: [d.whole(3000, 3000, low=1, high=n, dtype="u2") for n in (3000, 6000)])
def vegetation_index(red: Array, nir: Array) -> tuple:
    red, nir = red.astype(np.float32), nir.astype(np.float32)
    ndvi = (nir - red) / (nir + red)
    green = ndvi > 0.4
    return ndvi, green.mean(), ndvi[green].mean()


@on(
    lambda d: [
        d.spoilt(d.normal(2048, 2048, mean=300, sd=40)),
        np.sort(d.whole(2048, 2048, high=40)),
    ]
)
def zonal_statistics(height: Array, zone: Array) -> tuple:
    valid = np.isfinite(height)
    labels, values = zone[valid], height[valid].astype(np.float64)
    count = np.bincount(labels)
    mean = np.bincount(labels, values) / count
    variance = np.bincount(labels, (values - mean[labels]) ** 2) / count
    return count, mean, np.sqrt(variance)


@on(lambda d: [d.normal(2500, 2500, mean=2000, sd=300).astype("u2")])
def stretch_contrast(image: Array) -> Array:
    low, high = np.percentile(image, [2, 98])
    scaled = np.clip((image - low) / (high - low), 0, 1)
    return (scaled * 255).astype(np.uint8)


@on(
    lambda d: [truth := d.normal(8 * MILLION, mean=12, sd=5), truth + d.normal(8 * MILLION, mean=1)]
)
def forecast_errors(observed: Array, forecast: Array) -> tuple:
    error = forecast - observed
    bias = error.mean()
    mae = np.abs(error).mean()
    rmse = np.sqrt(np.mean(error**2))
    return bias, mae, rmse, np.corrcoef(observed, forecast)[0, 1]


@on(lambda d: [d.spoilt(d.whole(8, 1024, 1024, high=19, dtype="u1"), n) for n in (255, 0)])
def segmentation_scores(truth: Array, guess: Array) -> tuple:
    classes = 19
    known = truth < classes
    pairs = classes * truth[known].astype(np.int64) + guess[known]
    confusion = np.bincount(pairs, minlength=classes**2).reshape(classes, classes)
    hits = np.diag(confusion)
    return confusion, np.mean(hits / (confusion.sum(0) + confusion.sum(1) - hits))


@on(lambda d: [np.exp(d.normal(4 * MILLION, mean=10.4, sd=0.7, dtype="f8"))])
def income_tax(income: Array) -> tuple:
    brackets = [income <= 12_000, income <= 50_000, income <= 125_000]
    amounts = [0, 0.2 * (income - 12_000), 7600 + 0.4 * (income - 50_000)]
    tax = np.select(brackets, amounts, 37_600 + 0.45 * (income - 125_000))
    return tax, tax.sum() / income.sum()


@on(lambda d: [d.whole(1440, 1920, 3, high=256, dtype="u1")])
def luminance(photo: Array) -> Array:
    c = photo.astype(np.float32) / 255
    linear = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    return 0.2126 * linear[..., 0] + 0.7152 * linear[..., 1] + 0.0722 * linear[..., 2]


@on(lambda d: [d.uniform(2048, 2048)])
def sobel_edges(a: Array) -> Array:
    gx = a[:-2, 2:] + 2 * a[1:-1, 2:] + a[2:, 2:] - a[:-2, :-2] - 2 * a[1:-1, :-2] - a[2:, :-2]
    gy = a[2:, :-2] + 2 * a[2:, 1:-1] + a[2:, 2:] - a[:-2, :-2] - 2 * a[:-2, 1:-1] - a[:-2, 2:]
    strength = np.hypot(gx, gy)
    return strength > 0.5 * strength.max()


@on(lambda d: [d.normal(1440, 2880, sd=8, dtype="f8") for _ in "uv"])
def vorticity(u: Array, v: Array) -> tuple:
    spacing = 14_000.0
    dv_dx = (v[1:-1, 2:] - v[1:-1, :-2]) / (2 * spacing)
    du_dy = (u[2:, 1:-1] - u[:-2, 1:-1]) / (2 * spacing)
    spin = dv_dx - du_dy
    return spin, 0.5 * np.mean(spin**2)


@on(lambda d: [d.normal(360, 120, 240, mean=15, sd=6)])
def monthly_anomalies(temperature: Array) -> Array:
    month = np.arange(len(temperature)) % 12
    normal = np.stack([temperature[month == m].mean(axis=0) for m in range(12)])
    return temperature - normal[month]


@on(lambda d: [d.normal(400_000, 10, sd=3), d.whole(400_000, high=10)])
def cross_entropy(logits: Array, label: Array) -> tuple:
    shifted = logits - logits.max(axis=1, keepdims=True)
    log_p = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    loss = -log_p[np.arange(len(label)), label].mean()
    return loss, np.mean(logits.argmax(axis=1) == label)


@on(lambda d: [d.spoilt(d.normal(250_000, 16, mean=5, sd=2, dtype="f8"))])
def impute_and_scale(table: Array) -> Array:
    means = np.nanmean(table, axis=0)
    filled = np.where(np.isnan(table), means, table)
    return (filled - means) / filled.std(axis=0)


@on(lambda d: [100 * np.exp(d.normal(2500, 1000, sd=0.01, dtype="f8").cumsum(0))])
def risk_of_stocks(prices: Array) -> tuple:
    returns = np.diff(np.log(prices), axis=0)
    volatility = returns.std(axis=0) * np.sqrt(252)
    drawdown = 1 - prices / np.maximum.accumulate(prices, axis=0)
    return volatility, drawdown.max(axis=0), (returns < 0).mean(axis=0)


@on(lambda d: [d.normal(4 * MILLION, mean=n, sd=5, dtype="f8") for n in (3, -1)])
def wind_rose(u: Array, v: Array) -> tuple:
    speed = np.sqrt(u**2 + v**2)
    direction = (270 - np.degrees(np.arctan2(v, u))) % 360
    calm = speed < 0.5
    counts, _ = np.histogram(direction[~calm], bins=16, range=(0, 360))
    return counts, calm.mean(), speed.max()


@on(lambda d: [d.spoilt(d.normal(16 * MILLION, mean=20, sd=15), -9999)], writes=["rain"])
def clean_in_place(rain: Array) -> float:
    rain[rain == -9999] = np.nan
    rain[rain < 0] = 0
    rain *= 0.1
    return np.nansum(rain)


@on(lambda d: [d.normal(48, 360, 720, mean=288, sd=9), d.uniform(360, 720) < 0.7])
def ocean_mean(field: Array, ocean: Array) -> Array:
    latitude = np.linspace(-89.75, 89.75, field.shape[1])
    weights = np.cos(np.deg2rad(latitude))[:, None] * ocean
    return (field * weights).sum(axis=(1, 2)) / weights.sum()


@on(
    lambda d: [
        d.uniform(2, 2 * MILLION, low=a, high=b, dtype="f8") for a, b in [(5, 80), (-3, 3), (-3, 3)]
    ]
)
def pair_masses(pt: Array, eta: Array, phi: Array) -> Array:
    good = (pt[0] > 25) & (pt[1] > 20) & (np.abs(eta[0]) < 2.4) & (np.abs(eta[1]) < 2.4)
    mass = np.sqrt(2 * pt[0] * pt[1] * (np.cosh(eta[0] - eta[1]) - np.cos(phi[0] - phi[1])))
    return np.histogram(mass[good], bins=120, range=(60, 120))[0]
