"""The shape of the field's ground: a tilted plane plus waves."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agribot_description.sections.field import Field

WAVELENGTHS = np.geomspace(1.0, 16.0, 32)  # m


class Ground:
    def __init__(self, field: Field) -> None:
        uphill = field.slope_direction
        self.rise = math.tan(field.slope) * np.array([math.cos(uphill), math.sin(uphill)])
        random = np.random.default_rng(field.seed)
        # Equal power in each band of slope, as in ISO 8608's road profiles.
        amplitude = field.roughness * np.sqrt(2 * WAVELENGTHS / WAVELENGTHS.sum())
        # The golden angle spreads any run of neighbouring wavelengths over all directions.
        heading = random.uniform(0, math.tau) + math.pi * (3 - 5**0.5) * np.arange(len(amplitude))
        number = math.tau / WAVELENGTHS
        phase = random.uniform(0, math.tau, len(amplitude))
        waves = [amplitude, number * np.cos(heading), number * np.sin(heading), phase]
        # Rows of amplitude, kx, ky and phase
        self.waves = np.column_stack(waves)[amplitude > 0]

    def plane(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(self.rise[0] * np.asarray(x) + self.rise[1] * np.asarray(y))

    def bumps(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        total = np.zeros(np.broadcast(x, y).shape)
        for amplitude, kx, ky, phase in self.waves:
            total += amplitude * np.sin(kx * np.asarray(x) + ky * np.asarray(y) + phase)
        return total

    def height(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        return self.plane(x, y) + self.bumps(x, y)


def tilt(rise: ArrayLike, yaw: float = 0.0) -> tuple[float, float, float]:
    """Roll, pitch and yaw of a body that lies on a plane with this rise along x and y."""
    along = complex(*np.asarray(rise)) * complex(math.cos(yaw), -math.sin(yaw))
    pitch = -math.atan(along.real)
    return math.atan(along.imag * math.cos(pitch)), pitch, yaw
