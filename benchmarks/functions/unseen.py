"""A second set of everyday functions, which a model wrote together with the first.

Its figure is the one to publish, so tune nothing on it: use `everyday` for that.
"""

import numpy as np

from ..harness.results import Target
from .function import Array, Functions

FUNCTIONS = Functions(target=Target(0.85))
on = FUNCTIONS.on
MILLION = 10**6


@on(lambda d: [d.normal(100_000, 64), d.normal(64)])
def most_similar_rows(vectors: Array, query: Array) -> tuple:
    lengths = np.sqrt((vectors**2).sum(axis=1))
    cosine = (vectors * query).sum(axis=1) / (lengths * np.linalg.norm(query))
    return cosine.argmax(), cosine.max(), np.count_nonzero(cosine > 0.2)


@on(lambda d: [d.uniform(3 * MILLION, low=0.1, high=2, dtype="f8").cumsum() for _ in "txy"])
def track_summary(t: Array, x: Array, y: Array) -> tuple:
    step = np.hypot(np.diff(x), np.diff(y))
    speed = step / np.diff(t)
    moving = speed > 0.5
    return step.sum(), speed[moving].mean(), speed.max(), np.flatnonzero(speed > 20)


@on(lambda d: [d.spoilt(d.normal(6 * MILLION, mean=50, sd=4), 500, 0.001)])
def robust_outliers(x: Array) -> tuple:
    centre = np.median(x)
    mad = np.median(np.abs(x - centre))
    outlier = 0.6745 * np.abs(x - centre) / mad > 3.5
    return np.where(outlier, centre, x), outlier.mean()


@on(lambda d: [d.spoilt(d.normal(16, 700, 700, mean=1000, sd=30), 9000, 0.002)])
def stack_exposures(frames: Array) -> Array:
    mean, std = frames.mean(axis=0), frames.std(axis=0)
    keep = np.abs(frames - mean) < 3 * std
    return np.where(keep, frames, 0).sum(axis=0) / keep.sum(axis=0)


@on(lambda d: [d.uniform(2400, 2400, low=0.01, high=n) for n in (0.5, 0.6, 0.4)])
def classify_land(green: Array, nir: Array, swir: Array) -> tuple:
    cover = np.zeros(green.shape, np.uint8)
    cover[nir > 2 * green] = 1
    cover[(green - nir) / (green + nir) > 0.3] = 2
    cover[((green - swir) / (green + swir) > 0.4) & (nir > 0.11)] = 3
    cover[green + nir + swir > 1.2] = 4
    return cover, np.bincount(cover.ravel())


@on(lambda d: [d.whole(2, 2000, 2000, low=1, high=n, dtype="i2") for n in (5000, 3000)])
def burn_severity(nir: Array, swir: Array) -> tuple:
    nbr = (nir - swir) / (nir + swir)
    change = nbr[0] - nbr[1]
    severity = np.digitize(change, [0.1, 0.27, 0.44, 0.66])
    return severity, (severity >= 3).mean()


@on(lambda d: [d.uniform(5 * MILLION, high=80, dtype="f8"), d.whole(5 * MILLION, high=500)])
def sales_by_store(amount: Array, store: Array) -> tuple:
    orders = np.bincount(store)
    typical = np.bincount(store, weights=amount) / orders
    large = amount > 1.5 * typical[store]
    return typical, np.bincount(store[large], minlength=len(orders)) / orders


@on(lambda d: [d.spoilt(d.uniform(3000, 3000, low=40, high=900))])
def prepare_for_display(image: Array) -> Array:
    low, high = np.nanmin(image), np.nanmax(image)
    unit = (image - low) / (high - low)
    corrected = np.nan_to_num(unit) ** (1 / 2.2)
    return np.round(255 * corrected).astype(np.uint8)


@on(lambda d: [rain := d.normal(12 * MILLION, sd=2), rain + d.normal(12 * MILLION)])
def rain_skill(observed: Array, forecast: Array) -> tuple:
    wet, warned = observed >= 1, forecast >= 1
    hits = np.sum(wet & warned)
    misses = np.sum(wet & ~warned)
    false_alarms = np.sum(~wet & warned)
    detection = hits / (hits + misses)
    return detection, false_alarms / (hits + false_alarms), hits / (hits + misses + false_alarms)


@on(
    lambda d: [
        q := d.normal(4 * MILLION, mean=30, sd=6, dtype="f8"),
        d.spoilt(0.9 * q + d.normal(4 * MILLION)),
    ]
)
def river_model_scores(gauged: Array, modelled: Array) -> tuple:
    both = ~np.isnan(gauged) & ~np.isnan(modelled)
    obs, sim = gauged[both], modelled[both]
    nse = 1 - np.sum((sim - obs) ** 2) / np.sum((obs - obs.mean()) ** 2)
    return nse, sim.std() / obs.std(), 100 * (sim - obs).sum() / obs.sum()


@on(lambda d: [d.normal(8 * MILLION), d.normal(8 * MILLION), d.uniform(8 * MILLION)])
def huber_loss(wanted: Array, predicted: Array, weight: Array) -> tuple:
    residual = predicted - wanted
    size = np.abs(residual)
    loss = np.where(size <= 1.35, 0.5 * residual**2, 1.35 * (size - 0.5 * 1.35))
    return np.average(loss, weights=weight), weight * np.clip(residual, -1.35, 1.35)


@on(lambda d: [abs(d.normal(4 * MILLION, mean=7, sd=6, dtype="f8"))])
def turbine_power(wind: Array) -> tuple:
    at_hub = wind * (100 / 10) ** 0.14
    power = np.zeros_like(at_hub)
    rising = (at_hub >= 3) & (at_hub < 12)
    power[rising] = 3000 * (at_hub[rising] ** 3 - 27) / (12**3 - 27)
    power[(at_hub >= 12) & (at_hub < 25)] = 3000
    return power, power.mean() / 3000


@on(lambda d: [d.normal(2000, 2000, mean=800, sd=15)])
def hillshade(height: Array) -> Array:
    dy, dx = np.gradient(height, 30.0)
    slope = np.arctan(np.sqrt(dx**2 + dy**2))
    aspect = np.arctan2(-dx, dy)
    shade = 0.707 * np.cos(slope) + 0.707 * np.sin(slope) * np.cos(5.5 - aspect)
    return np.clip(255 * shade, 0, 255)


@on(lambda d: [d.normal(3000, 3000, mean=100, sd=10)])
def local_peaks(a: Array) -> tuple:
    middle = a[1:-1, 1:-1]
    peak = (middle > a[:-2, 1:-1]) & (middle > a[2:, 1:-1])
    peak &= (middle > a[1:-1, :-2]) & (middle > a[1:-1, 2:])
    rows, columns = np.nonzero(peak & (middle > 125))
    return rows + 1, columns + 1, middle[rows, columns]


@on(lambda d: [d.normal(365, 150, 150, mean=n, sd=7) for n in (7, 19)])
def growing_season(tmin: Array, tmax: Array) -> tuple:
    daily = (np.minimum(tmax, 30) + np.maximum(tmin, 10)) / 2
    degree_days = np.maximum(daily - 10, 0).sum(axis=0)
    frost_days = (tmin < 0).sum(axis=0)
    return degree_days, frost_days, (tmax - tmin).mean(axis=0)


@on(lambda d: [p := d.uniform(4 * MILLION, dtype="f8"), d.uniform(4 * MILLION) < p**1.2])
def calibration(chance: Array, happened: Array) -> tuple:
    p = np.clip(chance, 1e-7, 1 - 1e-7)
    log_loss = -np.mean(happened * np.log(p) + (1 - happened) * np.log(1 - p))
    tenth = (p * 10).astype(int)
    rate = np.bincount(tenth, weights=happened) / np.bincount(tenth)
    return log_loss, np.mean((p - happened) ** 2), rate


@on(lambda d: [d.whole(1800, 2400, 3, low=30, high=200, dtype="u1")])
def equalise(photo: Array) -> Array:
    grey = photo.mean(axis=2).astype(np.uint8)
    counts, _ = np.histogram(grey, bins=256, range=(0, 256))
    levels = (255 * counts.cumsum() / grey.size).astype(np.uint8)
    return levels[grey]


@on(lambda d: [d.whole(10_000, 1024, low=-9000, high=9000, dtype="i2")])
def audio_features(frames: Array) -> tuple:
    signal = frames / 32768
    loudness = 20 * np.log10(np.sqrt(np.mean(signal**2, axis=1)))
    crossings = np.mean(signal[:, 1:] * signal[:, :-1] < 0, axis=1)
    return loudness, crossings, np.abs(signal).max(axis=1)


@on(lambda d: [d.normal(6 * MILLION, mean=18, sd=8), d.uniform(6 * MILLION, low=5, high=100)])
def dew_point(celsius: Array, humidity: Array) -> tuple:
    gamma = np.log(humidity / 100) + 17.62 * celsius / (243.12 + celsius)
    dew = 243.12 * gamma / (17.62 - gamma)
    return dew, np.mean(celsius - dew < 2.5)


@on(lambda d: [d.normal(3500, 3500, mean=n, sd=n / 5) for n in (500, 100, 1)], writes=["raw"])
def calibrate_in_place(raw: Array, dark: Array, flat: Array) -> float:
    raw -= dark
    raw /= np.maximum(flat, 0.1)
    raw[flat < 0.5] = np.nan
    return np.nanmedian(raw)


@on(lambda d: [d.normal(2048, 2048, mean=10, sd=4, dtype="f8")])
def beam_centre_and_width(image: Array) -> tuple:
    y, x = np.indices(image.shape)
    light = np.where(image > 12, image - 12, 0)
    total = light.sum()
    x0, y0 = (x * light).sum() / total, (y * light).sum() / total
    return x0, y0, np.sqrt((((x - x0) ** 2 + (y - y0) ** 2) * light).sum() / total)


@on(lambda d: [d.normal(2 * MILLION, mean=n, sd=n / 3, dtype="f8") for n in (50, 40, 9)])
def grid_soundings(x: Array, y: Array, depth: Array) -> Array:
    ok = (depth > 0) & (depth < 15)
    box = [(0, 100), (0, 80)]
    total = np.histogram2d(x[ok], y[ok], bins=100, range=box, weights=depth[ok])[0]
    count = np.histogram2d(x[ok], y[ok], bins=100, range=box)[0]
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)
