"""One formula, split over plain helpers in three ways. A model wrote them.

It is the evaporation from a field, after Penman. Each way is set beside `_in_one`, fused.
"""

import numpy as np

from ..harness.results import ONE_FUNCTION, Target
from .function import Array, Draw, Functions


def _in_one(t: Array, humidity: Array, wind: Array, sun: Array) -> Array:
    saturation = 0.6108 * np.exp(17.27 * t / (t + 237.3))
    slope = 4098 * saturation / (t + 237.3) ** 2
    deficit = saturation * (1 - humidity / 100)
    drying = 60 * wind * deficit / (t + 273)
    return (0.408 * slope * sun + drying) / (slope + 0.067 * (1 + 0.34 * wind))


def _weather(d: Draw) -> list[Array]:
    return [d.uniform(2000, 2000, high=high, dtype="f8") for high in (35, 100, 10, 25)]


FUNCTIONS = Functions(target=Target(0.9, ONE_FUNCTION), in_one=_in_one)
_on_weather = FUNCTIONS.on(_weather)


def _saturation(t: Array) -> Array:
    return 0.6108 * np.exp(17.27 * t / (t + 237.3))


def _slope(t: Array, saturation: Array) -> Array:
    return 4098 * saturation / (t + 237.3) ** 2


def _deficit(saturation: Array, humidity: Array) -> Array:
    return saturation * (1 - humidity / 100)


def _drying(t: Array, wind: Array, deficit: Array) -> Array:
    return 60 * wind * deficit / (t + 273)


def _evaporation(slope: Array, drying: Array, wind: Array, sun: Array) -> Array:
    return (0.408 * slope * sun + drying) / (slope + 0.067 * (1 + 0.34 * wind))


@_on_weather
def five_helpers(t: Array, humidity: Array, wind: Array, sun: Array) -> Array:
    saturation = _saturation(t)
    slope = _slope(t, saturation)
    drying = _drying(t, wind, _deficit(saturation, humidity))
    return _evaporation(slope, drying, wind, sun)


class _Air:
    def __init__(self, t: Array, humidity: Array, wind: Array) -> None:
        self.t, self.humidity, self.wind = t, humidity, wind

    def saturation(self) -> Array:
        return 0.6108 * np.exp(17.27 * self.t / (self.t + 237.3))

    def slope(self, saturation: Array) -> Array:
        return 4098 * saturation / (self.t + 237.3) ** 2

    def deficit(self, saturation: Array) -> Array:
        return saturation * (1 - self.humidity / 100)

    def drying(self, saturation: Array) -> Array:
        return 60 * self.wind * self.deficit(saturation) / (self.t + 273)

    def evaporation(self, sun: Array) -> Array:
        saturation = self.saturation()
        slope, drying = self.slope(saturation), self.drying(saturation)
        return (0.408 * slope * sun + drying) / (slope + 0.067 * (1 + 0.34 * self.wind))


@_on_weather
def five_methods(t: Array, humidity: Array, wind: Array, sun: Array) -> Array:
    return _Air(t, humidity, wind).evaporation(sun)


def _exponent_and_offset(t: Array) -> tuple[Array, Array]:
    return 17.27 * t / (t + 237.3), t + 237.3


def _saturation_and_slope(exponent: Array, offset: Array) -> tuple[Array, Array]:
    saturation = 0.6108 * np.exp(exponent)
    return saturation, 4098 * saturation / offset**2


def _deficit_and_kelvin(t: Array, saturation: Array, humidity: Array) -> tuple[Array, Array]:
    return saturation * (1 - humidity / 100), t + 273


def _wind_terms(wind: Array, deficit: Array, kelvin: Array) -> tuple[Array, Array]:
    return 60 * wind * deficit / kelvin, 0.067 * (1 + 0.34 * wind)


def _fraction(slope: Array, sun: Array, drying: Array, damping: Array) -> tuple[Array, Array]:
    return 0.408 * slope * sun + drying, slope + damping


@_on_weather
def five_helpers_with_tuples(t: Array, humidity: Array, wind: Array, sun: Array) -> Array:
    saturation, slope = _saturation_and_slope(*_exponent_and_offset(t))
    deficit, kelvin = _deficit_and_kelvin(t, saturation, humidity)
    above, below = _fraction(slope, sun, *_wind_terms(wind, deficit, kelvin))
    return above / below
