"""Notices a sudden change of delay within a few periods, from when motion starts and stops.

The Kalman filter would take a late start for a wider dead band, and drive on meanwhile. Here each
possible delay is scored by how well it explains the last few tenths of a second.
"""

from typing import NamedTuple

import numpy as np

from agribot_rl.learning.fdpg.prior import Prior, Valve
from agribot_rl.learning.graph import Value

MEMORY = 0.4  # s
FAINT = 0.06  # share of full speed under which a start says little, as the dead band blurs it
EVIDENCE = 5.0  # log odds against a delay, for each period in which it is wholly wrong
UNLIKELY = 0.003  # the odds of each other delay, against the filter's
NEAR = 0.025  # s, within which a delay counts as the filter's
NEW_DOUBT = (0.025, 0.1)  # s, the least and the most deviation with which a new delay is taken


class Timing(NamedTuple):
    misses: Value  # for each possible delay, the recent periods that it got wrong
    suspect: Value  # 1 while another delay is more likely than the filter's
    delay: Value  # the mean of the likely ones
    variance: Value


def possible_delays(prior: Prior) -> np.ndarray:
    delays = np.arange(prior.samples) * prior.period / prior.parts - prior.filter_lag
    return delays[(delays > -0.01) & (delays <= Valve(*prior.highest).delay)].clip(0)


def faint_travel(prior: Prior, valve: Valve) -> Value:
    """That of one period, under which its timing says little."""
    return FAINT * prior.period * valve.log_speed_positive.exp() + (
        3 * prior.noise + prior.backlash
    )


def check_timing(
    prior: Prior, misses: Value, flow: Value, measured: Value, valve: Valve, deviation: Valve
) -> Timing:
    """`flow` is the model's for each sample of the past, and `measured` a period's travel."""
    delays = possible_delays(prior)
    travel = flow @ _arrivals(prior, delays)
    if prior.delay_shift:
        travel = flow.relu() @ _arrivals(prior, delays + prior.delay_shift)
        travel = travel - (-flow).relu() @ _arrivals(prior, delays - prior.delay_shift)
    faint = faint_travel(prior, valve)
    # From 0 to 1 whatever the speed, so that a wrong speed or dead band counts for little.
    size = travel.abs() + measured.abs()
    miss = travel - measured
    misses = misses * np.exp(-prior.period / MEMORY) + miss * miss / (size * size + faint * faint)

    distance = (valve.delay - delays) / (NEAR + deviation.delay)
    near = (-0.5 * distance * distance).exp()
    shares = ((near + UNLIKELY).log() - EVIDENCE * misses).softmax()
    suspect = (shares * (UNLIKELY / (near + UNLIKELY))).total() > 0.5
    mean = shares @ delays[:, None]
    variance = (shares * (mean - delays) * (mean - delays)).total()
    return Timing(misses, suspect, mean, variance.clamp(*np.square(NEW_DOUBT)))


def _arrivals(prior: Prior, delays: np.ndarray) -> np.ndarray:
    """[sample, delay]: the seconds of that sample which reached the sensor in the last period."""
    step = prior.period / prior.parts
    ages = np.arange(prior.samples)[:, None] * step - delays - prior.filter_lag
    return (np.minimum(ages + step, prior.period) - np.maximum(ages, 0)).clip(0)
