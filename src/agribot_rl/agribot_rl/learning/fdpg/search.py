"""Finds delay, dead band and speed on a grid, for a valve of which little is known.

A Kalman filter that starts far off can settle on a wrong delay and stay there. This search weighs
every pair of delay and dead band, with the speed for each by weighted least squares. The filter
takes its result until that is sharp, and is then left to itself.
"""

from typing import NamedTuple

import numpy as np

from agribot_rl.learning.fdpg.prior import Prior, Valve
from agribot_rl.learning.graph import Value, join

DELAYS, DEAD_BANDS = 18, 14  # at most, on the grid
SCATTER = 2.5  # deviations of noise by which a period's travel may be off, at rest
TRAVEL_ERROR = 0.25  # and the share of that travel
CORRELATED = 2.0  # periods that count as one, since the grid's errors last
SLOWEST = (
    0.12  # of the usual speed. Slower cells would explain any creep, so the filter finds those.
)
LONGEST = 2.0  # s of steering from the first motion, after which even a vague result is taken


class Sums(NamedTuple):
    """Weighted sums over the past, of each cell's opening and of the measured speed."""

    opening_squared: Value
    product: Value
    # What those two have gained since the joint last moved. It counts once it moves again.
    opening_squared_since: Value
    product_since: Value
    speed_squared: Value
    periods: Value  # in which the joint moved
    duration: Value  # s of steering since the first of them
    trusted: Value  # 1 once the Kalman filter is left to itself


class Motion(NamedTuple):
    travel: Value  # measured, in the last period
    noise: Value
    moving: Value
    steering: Value  # 0 at rest
    counts: Value  # 0 where standing still told nothing about the valve


class Found(NamedTuple):
    """Mean and variance of log speed, dead band and delay."""

    mean: Value
    variance: Value
    taken: Value  # 1 if the filter is to start again from them


def _grid(prior: Prior) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell: its sample of the spool's past, its delay and its dead band."""
    delays = (np.arange(prior.samples) + 0.5) / prior.parts * prior.period
    delays -= prior.period / 2 + prior.filter_lag
    highest = Valve(*prior.highest)
    usable = np.flatnonzero((delays >= 0) & (delays <= highest.delay))
    dead_bands = np.linspace(0, min(*highest[2:4], min(prior.saturation) - 0.05) - 0.08, DEAD_BANDS)
    samples, dead_band = np.meshgrid(usable[:: -(-len(usable) // DELAYS)], dead_bands)
    return samples.ravel(), delays[samples.ravel()], dead_band.ravel()


def _unequal(prior: Prior) -> np.ndarray:
    """By how much each direction's log speed and dead band are known to be off their mean."""
    pairs = prior.start[:4].reshape(2, 2)
    return np.pad((pairs - pairs.mean(axis=1, keepdims=True)).ravel(), (0, len(prior.start) - 4))


def first_sums(prior: Prior) -> list[np.ndarray]:
    cells = len(_grid(prior)[0])
    return [np.zeros(width) for width in (*[cells] * 4, 1, 1, 1, 1)]


def search(prior: Prior, before: Sums, spool: Value, motion: Motion) -> tuple[Sums, Found]:
    """`spool` is its past."""
    travel, noise, moving, steering, counts = motion
    samples, delays, dead_bands = _grid(prior)
    positions = spool[:, samples.tolist()]
    span = np.mean(prior.saturation) - dead_bands
    positive, negative = np.maximum(dead_bands + _unequal(prior)[2:4, None], 0)
    opening = ((positions - positions.clamp(-negative, positive)) / span).clamp(-1, 1)
    variance = SCATTER**2 * noise * noise + TRAVEL_ERROR**2 * travel * travel
    # Once the search is over, its sums stay as they are.
    weight, speed = (1 - before.trusted) * prior.period**2 / variance, travel / prior.period
    opening_squared = before.opening_squared_since * counts + weight * opening * opening
    product = before.product_since * counts + weight * speed * opening
    taken = moving * (1 - before.trusted)
    sums = Sums(
        before.opening_squared + opening_squared * moving,
        before.product + product * moving,
        opening_squared * (1 - moving),
        product * (1 - moving),
        before.speed_squared + moving * weight * speed * speed,
        before.periods + taken,
        (before.duration + prior.period * steering * (before.periods > 0)).clamp(max=2 * LONGEST),
        before.trusted,
    )

    # The prior on speed is one more observation.
    usual = prior.speed * 1.15
    firmness = CORRELATED / (usual * np.sqrt(prior.covariance[0, 0])) ** 2
    squares, products = sums.opening_squared + firmness, sums.product + firmness * usual
    slowest, fastest = np.exp([prior.lowest[0], prior.highest[0]])
    speeds = (products / squares).clamp(max(slowest, SLOWEST * usual), fastest)
    misfit = sums.speed_squared + firmness * usual**2 + speeds * (speeds * squares - 2 * products)
    temperature = CORRELATED * (misfit.least() / (sums.periods + 3)).clamp(min=1)
    # Short delays are the more common.
    shares = (-0.5 * (misfit / temperature + squares.log()) - np.log(delays + 0.1)).softmax()
    cells = speeds.log(), dead_bands, delays
    means = [(shares * values).total() for values in cells]
    offsets = [values - mean for values, mean in zip(cells, means, strict=True)]
    spread = join(*((shares * offset * offset).total() for offset in offsets))

    vague = (spread[:, 1:] > np.array([0.05, 0.06]) ** 2).total() + (sums.periods < 8)
    trusted = before.trusted + taken * (vague * (sums.duration < LONGEST) < 0.5)
    # A speed that is taken as too low, or a dead band as too wide, makes the joint swing. The
    # opposite only makes it wait.
    mean = join(*means) + spread.sqrt() * np.array([0.5, -1.0, 0])
    least_variance = np.array([0.3, 0.035, 0.035]) ** 2
    return sums._replace(trusted=trusted), Found(mean, spread + least_variance, taken)


def restarted(prior: Prior, found: Found) -> tuple[Value, Value]:
    """The filter's valve and covariance, from what the search has found."""
    size = len(Valve._fields)
    places = np.zeros((3, size))
    places[0, :2] = places[1, 2:4] = places[2, 4] = 1
    rest = places.sum(axis=0) == 0
    apart = np.diag([0.12, 0.12, 0.03, 0.03, 0, 0, 0, 0]) ** 2
    fixed = prior.covariance * np.outer(rest, rest) + apart
    together = np.array([np.outer(row, row).ravel() for row in places])
    valve = found.mean @ places + (prior.start * rest + _unequal(prior))
    return valve, found.variance @ together + fixed.ravel()
