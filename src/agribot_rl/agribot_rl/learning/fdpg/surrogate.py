"""A small model of valve and load, which says how the angle would answer a change of duty.

Duty is delayed and pulls a spool against friction. The spool's opening sets a speed, which the load
follows with a lag. Only its derivatives reach the learner: the trajectories come from the plant.
"""

from typing import NamedTuple

import numpy as np

from agribot_fmi_system.plant import Array

# Duty over which the derivative fades out at the dead band and at saturation. With none, a policy
# that waits inside the dead band would never learn that the valve can open.
EDGE = 0.02


class Surrogate(NamedTuple):
    """Each field has a value for each plant."""

    delay: Array  # s
    spool_lag: Array  # s
    load_lag: Array  # s
    hysteresis: Array
    dead_band_positive: Array
    dead_band_negative: Array
    saturation: Array
    speed_positive: Array  # rad/s
    speed_negative: Array  # rad/s
    bow: Array  # the flow curve's departure from a line: an arch,
    bend: Array  # and an S

    @property
    def response_time(self) -> Array:
        return self.delay + self.spool_lag + self.load_lag

    def spool(self, duty: Array, period: float) -> Array:
        """Its position at the end of each cycle of duty[cycle, plant], from rest."""
        cycles, plants = duty.shape
        whole, part = np.divmod(self.delay / period, 1)
        padded = np.concatenate([np.zeros((int(whole.max()) + 1, plants)), duty])
        rows = np.arange(len(padded) - cycles, len(padded))[:, None] - whole.astype(int)
        places = rows * plants + np.arange(plants)
        delayed = (1 - part) * padded.take(places) + part * padded.take(places - plants)
        lowest, highest = delayed - self.hysteresis / 2, delayed + self.hysteresis / 2
        gain, position = _share(period, self.spool_lag), np.zeros(plants)
        spool = np.empty_like(delayed)
        for cycle in range(cycles):
            goal = np.minimum(np.maximum(position, lowest[cycle]), highest[cycle])
            position = spool[cycle] = position + gain * (goal - position)
        return spool

    def velocity(self, duty: Array, period: float) -> Array:
        opening, _, speed = self._metering(self.spool(duty, period))
        opening = opening.clip(0, 1)
        curve = opening * (1 + (1 - opening) * (self.bow + self.bend * (2 * opening - 1)))
        gain = _share(period, self.load_lag)
        velocity, keep = gain * speed * curve, 1 - gain
        for cycle in range(1, len(velocity)):
            velocity[cycle] += keep * velocity[cycle - 1]
        return velocity

    def slope(self, spool: Array) -> Array:
        """The derivative of speed by spool position, with softened edges."""
        opening, span, speed = self._metering(spool)
        inside = np.tanh(opening * span / EDGE) + np.tanh((1 - opening) * span / EDGE)
        x = opening.clip(0, 1)
        curve = 1 + self.bow * (1 - 2 * x) + self.bend * (6 * x * (1 - x) - 1)
        return np.abs(speed) / span * np.maximum(curve, 0.1) * inside / 2

    def _metering(self, spool: Array) -> tuple[Array, Array, Array]:
        """The share of the metering range that is open, that range, and its full speed."""
        positive = spool >= 0
        dead_band = np.where(positive, self.dead_band_positive, self.dead_band_negative)
        span = np.maximum(self.saturation - dead_band, 0.02)
        speed = np.where(positive, self.speed_positive, -self.speed_negative)
        return (np.abs(spool) - dead_band) / span, span, speed


class Adjoint:
    """Carries a cost's derivatives back from angles to duties, one control period at a time."""

    def __init__(
        self, model: Surrogate, duty: Array, period: float, cycles: int, memory: float
    ) -> None:
        """`memory` is the time over which a later cost fades, in seconds."""
        spool = model.spool(duty, period)
        self._cycles, self._fade = cycles, np.exp(-period / memory)
        spool_gain, load_gain = _share(period, model.spool_lag), _share(period, model.load_lag)
        self._flow = period * load_gain * model.slope(spool)
        # The spool's friction is left out: a duty that does not yet move it is still on the way.
        self._pull = spool_gain
        self._spool_keep = self._fade * (1 - spool_gain)
        self._load_keep = self._fade * (1 - load_gain)
        # How much of one control period's duty arrives in each later cycle.
        late = (
            np.arange(int(model.delay.max() / period) + cycles + 1)[:, None] - model.delay / period
        )
        self._arrival = np.minimum(late + 1, cycles - late).clip(0, 1)
        self._delayed = np.zeros((len(duty) + len(late), duty.shape[1]))
        self._angle, self._speed, self._spool = np.zeros((3, duty.shape[1]))

    def back(self, step: int, by_angle: Array) -> Array:
        """The derivative by a step's duty, given those by the angles that end its cycles."""
        first = step * self._cycles
        for cycle in range(first + self._cycles - 1, first - 1, -1):
            self._angle = self._fade * self._angle + by_angle[cycle - first]
            self._speed = self._load_keep * self._speed + self._angle
            self._spool += self._flow[cycle] * self._speed
            self._delayed[cycle] = self._pull * self._spool
            self._spool *= self._spool_keep
        return (self._arrival * self._delayed[first : first + len(self._arrival)]).sum(axis=0)


def _share(period: float, lag: Array) -> Array:
    return 1 - np.exp(-period / lag)
