"""What a policy knows of its valve before it has moved it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from agribot_description import Config
from agribot_description.sections.training import Training
from agribot_description.tolerance import tolerance
from agribot_fmi_system.plant import Array, Plant
from agribot_rl.learning.fdpg.identification import Fleet
from agribot_rl.learning.fdpg.surrogate import Linkage, Surrogate

USUAL_PERIOD = 0.05  # s. At a higher control rate, a policy holds its duty for several periods.
MOST_DECISIONS = 240  # in an episode
MOST_SAMPLES = 48  # of the spool's past


class Valve(NamedTuple):
    """The parameters that a policy estimates as it steers."""

    log_speed_positive: Any
    log_speed_negative: Any
    dead_band_positive: Any
    dead_band_negative: Any
    delay: Any  # s, with the shorter of the spool's lag and the load's
    log_lag: Any  # of the longer
    power: Any  # of the flow curve: the mean of the two directions'
    hysteresis: Any


# Assumed: how far a machine may be from every plant that its config describes, as a deviation.
DOUBT = Valve(0.06, 0.06, 0.012, 0.012, 0.008, 0.1, 0.05, 0.008)
# Assumed: how far one machine's valve drifts, at most.
DRIFT = Valve(0.25, 0.25, 0.05, 0.05, 0.05, 0.25, 0.12, 0.02)
# How far the estimates may go beyond those plants
ROOM = Valve(1.1, 1.1, 1, 1, 9, 0.7, 0.6, 0.08)
# and for a policy that searches, in deviations of those plants: how much slower, or wider
WIDE_ROOM = Valve(6, 6, 2.5, 2.5, 0, 0, 0, 0)
# With a wider spread of delay, over the response time, a Kalman filter may settle on a wrong one.
SEARCH_DELAY = 0.45
# Its first doubt is no more than this. The trial addition finds a wider dead band.
FIRST_DOUBT = Valve(9, 9, 0.06, 0.06, 9, 9, 9, 9)


@dataclass(frozen=True)
class Prior:
    start: Array  # [Valve]
    covariance: Array
    drift: Array  # the covariance toward which what was learnt fades
    lowest: Array
    highest: Array
    saturation: tuple[float, float]  # positive, negative
    power_shift: float  # by which that of the positive direction is higher, and the other's lower
    delay_shift: float  # s, the same for the delay
    start_delay: float  # s from leaving the dead band to the first flow
    bend: float
    backlash: float  # rad
    linkage: Linkage
    period: float  # s between decisions
    hold: int  # control periods in a decision
    parts: int  # samples of the spool in a decision
    samples: int  # in its past
    filter_lag: float  # s, by which the velocity estimator's filtered angle is late
    noise: float  # rad, the deviation of that angle
    searches: bool  # whether so little is known that a grid search must guide the filter
    fine: float  # rad, the error that counts as settled

    @property
    def speed(self) -> float:
        return float(np.exp(self.start[:2].mean()))

    @property
    def response_time(self) -> float:
        valve = Valve(*self.start)
        return max(float(valve.delay + math.exp(valve.log_lag)), self.period)


def prior_of(fleet: Fleet, config: Config, plant: Plant) -> Prior:
    model = fleet.surrogate
    usual: Any = Surrogate(*np.median(model, axis=1).tolist())
    valves = np.array(_as_valves(model))
    low, high = (Valve(*end) for end in np.quantile(valves, [0.03, 0.97], axis=1))
    valves = valves.T.clip(low, high)
    start, spread = Valve(*valves.mean(axis=0)), Valve(*valves.std(axis=0))
    response_time = float(np.median(model.response_time))
    searches = bool(spread.delay > max(SEARCH_DELAY * response_time, 0.08))
    # A dead band that is taken as too narrow cannot make it overshoot.
    narrow = np.maximum(start[2:4] - np.maximum(np.subtract(spread, FIRST_DOUBT)[2:4], 0), low[2:4])
    positive, negative = low[2:4] if searches else narrow
    start = start._replace(dead_band_positive=positive, dead_band_negative=negative)
    covariance = np.cov(valves.T) + np.diag(
        np.square(DOUBT._replace(delay=DOUBT.delay + 0.08 * start.delay))
    )

    hold = _periods_a_decision(response_time, config.training)
    period = hold / config.training.control_rate
    fine = min(tolerance(config, joint.joint) for joint in plant.models)
    filter_lag, noise = _filtered_sensor(plant)
    delay_shift = usual.delay_shift if abs(usual.delay_shift) > 0.005 else 0.0
    start_delay = usual.start_delay if usual.start_delay > 0.04 else 0.0
    longest_delay = 1.25 * high.delay + 0.05
    seen = longest_delay + abs(delay_shift) + start_delay + filter_lag + 1.5 * period
    parts = max(1, min(max(2, round(period / 0.025)), math.floor(MOST_SAMPLES * period / seen)))
    power_shift = (usual.power_positive - usual.power_negative) / 2
    saturation = usual.saturation_positive, usual.saturation_negative
    widest = np.minimum(np.maximum(np.add(high[2:4], 0.1), 0.75), np.subtract(saturation, 0.05))
    # Where little is known of the plants, even less is known of what lies beyond them.
    beyond = searches * np.multiply(spread, WIDE_ROOM)
    widest = np.maximum(widest, searches * (high[2:4] + beyond[2:4]).clip(max=0.99))
    floor = Valve(-99, -99, 0, 0, 0, -99, 0.55 + abs(power_shift), 0)
    lowest = np.maximum(np.subtract(low, np.maximum(beyond, ROOM)), floor)
    highest = Valve(*np.add(high, ROOM))._replace(
        dead_band_positive=widest[0], dead_band_negative=widest[1], delay=longest_delay
    )
    return Prior(
        start=np.array(start),
        covariance=_narrowed(covariance, FIRST_DOUBT),
        drift=_narrowed(covariance, DRIFT),
        lowest=lowest,
        highest=np.array(highest),
        saturation=saturation,
        power_shift=power_shift,
        delay_shift=delay_shift,
        start_delay=start_delay,
        bend=usual.bend,
        backlash=usual.backlash,
        linkage=fleet.linkage,
        period=period,
        hold=hold,
        parts=parts,
        samples=math.ceil(seen / period * parts),
        filter_lag=filter_lag,
        noise=max(noise, 0.01 * fine),
        searches=searches,
        fine=fine,
    )


def _as_valves(model: Surrogate) -> Valve:
    return Valve(
        np.log(model.speed_positive),
        np.log(model.speed_negative),
        model.dead_band_positive,
        model.dead_band_negative,
        model.delay + np.minimum(model.spool_lag, model.load_lag),
        np.log(np.maximum(model.spool_lag, model.load_lag).clip(0.01)),
        (model.power_positive + model.power_negative) / 2,
        model.hysteresis,
    )


def _narrowed(covariance: Array, deviations: Valve) -> Array:
    """With the same correlations, and no deviation above those given."""
    shares = np.minimum(np.array(deviations) / np.sqrt(np.diag(covariance)), 1)
    return covariance * np.outer(shares, shares)


def _periods_a_decision(response_time: float, training: Training) -> int:
    wanted = min(response_time / 3, USUAL_PERIOD)
    # A long episode has fewer decisions, as far as the joint is slow enough for that.
    affordable = training.episode_duration / MOST_DECISIONS
    period = max(wanted, min(affordable, max(response_time / 4, USUAL_PERIOD)))
    return max(1, math.floor(period * training.control_rate + 1e-6))


def _filtered_sensor(plant: Plant) -> tuple[float, float]:
    """The lag and the noise of angle - lag * velocity, which is the angle through the velocity
    estimator's low-pass filter. It holds the readings between two control steps."""
    lags, noises = [], []
    for model in plant.models:
        sensor = model.config.sensor
        time_constant, cycle = sensor.velocity_time_constant, 1 / plant.update_rate
        keep = math.exp(-cycle / time_constant) if time_constant else 0.0
        travel = model.joint.upper - model.joint.lower
        rounding = travel / 2**sensor.bits / math.sqrt(12) if sensor.bits else 0.0
        lags.append(cycle * keep / (1 - keep))
        noises.append(math.hypot(sensor.noise, rounding) * math.sqrt((1 - keep) / (1 + keep)))
    return min(lags), max(noises)
