"""Estimates a joint's angle and parameters from its measured angle and applied duty.

It is an unscented Kalman filter whose sigma points are running FMUs. Most FMUs take parameters
only at the start, so new points start again some way back and replay the duty since.
"""

import collections
import math
from typing import Any

import numpy as np

from agribot_fmi_system.plant import Array
from agribot_rl.mpc.model import Model

PRIOR_VARIANCE = 1 / 3  # of a uniform draw from -1 to 1
SPREAD = 1.5  # standard deviations from the guess to each sigma point
MEMORY = 60.0  # s in which what is known of the parameters fades, as oil warms and ground changes
TRAVEL_ERROR = 0.04  # share of a period's travel that no guess explains
REPLAYED_RESPONSES = 6
REDRAW_DISTANCE = 0.5  # standard deviations
REDRAW_DRIFT = 0.01  # share of the joint's range
SURPRISE = 3.0  # standard deviations past which a reading is put down to a push from outside


class Estimator:
    def __init__(self, model: Model) -> None:
        self._model, self._size = model, len(model.names)
        self._axes = [model.new_axis() for _ in range(2 * self._size + 1)]
        self._angles: Array = np.zeros(len(self._axes))
        self._noise = max(model.noise, 1e-5 * (model.upper - model.lower))
        self._past: collections.deque[tuple[float, float]] = collections.deque(
            maxlen=REPLAYED_RESPONSES * model.response
        )

    @property
    def angle(self) -> float:
        return float(self._mean[-1])

    @property
    def parameters(self) -> dict[str, float]:
        return self._model.values(self._mean[:-1])

    def start(self, measured: float) -> None:
        """Forget all. The joint is taken to be at rest."""
        self._mean = np.append(np.zeros(self._size), measured)
        self._covariance = np.diag([PRIOR_VARIANCE] * self._size + [self._noise**2])
        self._past.clear()
        self._redraw()

    def update(self, measured: float, applied_duty: float) -> None:
        """One control period has passed."""
        self._past.append((self.angle, applied_duty))
        duty = np.array([applied_duty])
        angles = np.concatenate([axis.follow(duty, self._model.steps) for axis in self._axes])
        self._advance(angles - self._angles)
        self._angles = angles
        self._correct(measured)
        if self._points_are_stale():
            self._redraw()

    def predict(self, plans: Array) -> Array:
        """The angle after each period of each row of duties, under the best guess."""
        best: Any = self._axes[0]
        return np.asarray(best.predict(plans, self._model.steps) + (self.angle - self._angles[0]))

    def _advance(self, travel: Array) -> None:
        """Travel is taken as linear in the parameters, and what the line misses as noise."""
        changes = travel - travel[0]
        slope = self._regression @ changes
        missed = np.mean((changes - self._offsets @ slope) ** 2)
        moved = travel[0] + slope @ (self._mean[:-1] - self._centre)
        self._mean[-1] += moved
        fade = math.exp(-self._model.period / MEMORY)
        transition = np.diag([math.sqrt(fade)] * self._size + [1.0])
        transition[-1, :-1] = slope
        unexplained = missed + (TRAVEL_ERROR * moved) ** 2 + (0.2 * self._noise) ** 2
        self._covariance = transition @ self._covariance @ transition.T + np.diag(
            [(1 - fade) * PRIOR_VARIANCE] * self._size + [unexplained]
        )

    def _correct(self, measured: float) -> None:
        miss = measured - self.angle
        variance = self._covariance[-1, -1] + self._noise**2
        pushed = max((miss / SURPRISE) ** 2 - variance, 0.0)
        self._covariance[-1, -1] += pushed
        gain = self._covariance[-1] / (variance + pushed)
        self._covariance -= np.outer(gain, gain) * (variance + pushed)
        self._mean += gain * miss
        self._mean[:-1] = self._mean[:-1].clip(self._model.least, self._model.most)

    def _points_are_stale(self) -> bool:
        moved = self._mean[:-1] - self._centre
        distance = moved @ np.linalg.solve(self._covariance[:-1, :-1], moved)
        drift = abs(self.angle - self._angles[0] - self._shift)
        span = self._model.upper - self._model.lower
        return bool(distance > REDRAW_DISTANCE**2 or drift > REDRAW_DRIFT * span)

    def _redraw(self) -> None:
        model = self._model
        self._centre = self._mean[:-1].copy()
        arms = SPREAD * np.linalg.cholesky(self._covariance[:-1, :-1]).T
        points = self._centre + np.vstack([np.zeros(self._size), arms, -arms])
        points = points.clip(model.least, model.most)
        self._offsets = points - self._centre
        self._regression = np.linalg.pinv(self._offsets)
        duty = np.array([applied for _, applied in self._past])
        start = self._past[0][0] if self._past else self.angle
        angles = []
        for axis, point in zip(self._axes, points, strict=True):
            rest = model.start(axis, point, start)
            angles.append(axis.follow(duty, model.steps)[-1] if self._past else rest)
        self._angles = np.array(angles)
        self._shift = self.angle - self._angles[0]
