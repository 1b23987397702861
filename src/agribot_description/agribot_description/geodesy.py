"""Between latitude and longitude, and metres east and north of an origin."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

# WGS 84
_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3


def degrees_per_metre(latitude: float, altitude: float) -> tuple[float, float]:
    """East and north, near a place. The latitude is in radians."""
    squeeze = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    across = _EQUATOR_RADIUS / math.sqrt(squeeze)
    meridian = across * (1 - _ECCENTRICITY_SQUARED) / squeeze
    east = (across + altitude) * math.cos(latitude)
    return math.degrees(1 / east), math.degrees(1 / (meridian + altitude))


def east_north(
    latitude: ArrayLike, longitude: ArrayLike, origin: tuple[float, float, float]
) -> NDArray[np.float64]:
    """[..., 2] in metres, from degrees. The origin is latitude and longitude (rad) and altitude."""
    east, north = degrees_per_metre(origin[0], origin[2])
    turned = (np.asarray(longitude) - math.degrees(origin[1]) + 180) % 360 - 180
    return np.stack([turned / east, (np.asarray(latitude) - math.degrees(origin[0])) / north], -1)
