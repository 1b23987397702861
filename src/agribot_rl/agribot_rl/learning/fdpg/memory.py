"""The observer's state."""

from typing import NamedTuple

import numpy as np

from agribot_rl.learning.fdpg.prior import Prior, Valve
from agribot_rl.learning.fdpg.search import first_sums
from agribot_rl.learning.fdpg.timing import possible_delays
from agribot_rl.learning.graph import Value

SIZE = len(Valve._fields)
DIAGONAL = list(range(0, SIZE * SIZE, SIZE + 1))  # of the covariance
FIRST_FEAR = 0.75  # share of the longest delay that is allowed for at first


class Memory(NamedTuple):
    """The filter's state. Angles are in rad, and the past runs from newest to oldest."""

    valve: Value
    covariance: Value  # of the valve, row by row
    cross: Value  # of the valve with the angle
    variance: Value  # of the angle
    past: Value  # the spool, its derivative by log lag, and that by hysteresis, interleaved
    spool: Value  # the same three, at present
    offset: Value  # the estimated angle less the filtered reading
    slack: Value
    travel: Value  # the model's, in the last period
    measured: Value  # the sensor's
    experience: Value  # periods in which the joint was seen to move
    ringing: Value
    noise: Value  # the deviation of a reading
    misfit: Value  # the recent squared innovation, over its variance
    unseen: Value  # measured travel since the joint was last seen to move
    owed: Value  # the model's travel in that time, up to twice what counts as a stall
    overdue: Value  # s for which that has been too much
    trial: Value  # the addition to the dead band, with its direction's sign
    sums: Value  # the grid search's
    watch: Value  # a `Watch`
    fastest: Value  # rad/s, that the joint has been seen to move each way


class Watch(NamedTuple):
    """What a policy that searches for its valve also keeps, to notice a change."""

    misses: Value  # the timing check's
    feared_delay: Value  # s, a delay that it allows for, whatever the filter believes
    ruled_out: Value  # the share of a sudden narrowing of the dead band that readings exclude
    away: Value  # s since the joint was last near its target
    roughness: Value  # the misfit over the last seconds of motion
    debt: Value  # the model's recent travel, less the sensor's
    proven: Value  # the valve, as estimated when the joint last moved
    standing: Value  # s for which it has not moved since a stall


def first_watch(prior: Prior) -> list[np.ndarray]:
    values = dict.fromkeys(Watch._fields, np.zeros(1))
    values |= {"misses": np.zeros(len(possible_delays(prior))), "proven": prior.start}
    values["feared_delay"] = np.array([FIRST_FEAR * Valve(*prior.highest).delay])
    return list(values.values())


def first_memory(prior: Prior) -> list[np.ndarray]:
    values = dict.fromkeys(Memory._fields, np.zeros(1))
    values |= {
        "valve": prior.start,
        "covariance": prior.covariance.ravel(),
        "cross": np.zeros(SIZE),
        "variance": np.array([100 * prior.noise**2]),
        "past": np.zeros(3 * (prior.samples - prior.parts)),
        "spool": np.zeros(3),
        "noise": np.array([prior.noise]),
        "sums": np.concatenate(first_sums(prior)) if prior.searches else np.zeros(1),
        "fastest": np.zeros(2),
        "watch": np.concatenate(first_watch(prior)) if prior.searches else np.zeros(1),
    }
    return list(values.values())
