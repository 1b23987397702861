"""Fits a surrogate to each of many plants, from nothing but their answer to random duty."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agribot_description import Config, InputError
from agribot_fmi_system.plant import Array, Episode, Plant
from agribot_fmi_system.rig import RigPlant
from agribot_rl.learning.fdpg.surrogate import Surrogate
from agribot_rl.plants import batch_size
from agribot_rl.scenarios import Purpose, fixed_scenarios

PLANTS = 192
DURATION = 8.0  # s
LONGEST_DELAY = 2.5  # s
ITERATIONS = 10
# The fit sees the mean speed over this long, in s. Oil and tyre ring faster than it could follow.
WINDOW = 0.04
_LOWEST = np.array([0, 1e-3, 1e-3, 0, 0, 0, 0.05, 0, 0, -1, -1])
_HIGHEST = np.array([LONGEST_DELAY, 20, 20, 0.5, 0.95, 0.95, 1.2, np.inf, np.inf, 1, 1])


@dataclass(frozen=True)
class Response:
    """Each signal is [window, plant]."""

    period: float
    duty: Array
    velocity: Array
    free: Array  # away from the end stops


@dataclass(frozen=True)
class Fleet:
    """Plants from the randomisation's ranges. They take the joints in turn, as slots do."""

    episodes: Sequence[Episode]
    surrogate: Surrogate
    miss: Array  # the share of each plant's RMS speed that its surrogate gets wrong


def identify(config: Config, seed: int) -> Fleet:
    with contextlib.closing(RigPlant(config, batch_size("rig", config, PLANTS))) as rig:
        scenarios = fixed_scenarios(rig.models, config.training, rig.size, seed, Purpose.TRAINING)
        episodes = [scenario.episode for scenario in scenarios]
        response = excite(rig, episodes, np.random.default_rng([seed, Purpose.TRAINING]))
    _check_that_it_steers(response, config)
    return Fleet(episodes, *fit(response))


def _check_that_it_steers(response: Response, config: Config) -> None:
    match = _match(response).sum(axis=1)
    if not (match.max() > -match.min() and np.median(_top_speed(response)) > 1e-4):
        raise InputError(
            f"With {config.actuator.fmu or 'the built-in FMU'}, positive duty does not raise the "
            "angle, so there is nothing to learn. Check the actuator's parameters and the load. If "
            "it turns the other way, change the sign of actuator.command.gain."
        )


def excite(plant: Plant, episodes: Sequence[Episode], random: np.random.Generator) -> Response:
    """Random duties for random times, mostly toward the middle of the joint's range."""
    joints = [plant.models[slot % len(plant.models)].joint for slot in range(plant.size)]
    middle = np.array([(joint.upper + joint.lower) / 2 for joint in joints])
    half = np.array([(joint.upper - joint.lower) / 2 for joint in joints])
    cycles = max(1, round(WINDOW / 2 * plant.update_rate))
    period = cycles / plant.update_rate
    angles, duties = [plant.reset(episodes).true_position[-1]], []
    duty, until = np.zeros((2, plant.size))
    for step in range(2 * round(DURATION / period / 2)):
        level, side, hold = random.random((3, plant.size))
        outward = (angles[-1] - middle) / half
        due = (until <= step * period) | (outward * np.sign(duty) > 0.8)
        wanted = np.minimum(1.15 * level, 1) * np.where(2 * side - 1 > 2 * outward, 1, -1)
        duty = np.where(due, wanted, duty)
        until = np.where(due, step * period + 0.1 + 0.5 * hold, until)
        samples = plant.step(duty, cycles)
        angles.append(samples.true_position[-1])
        duties.append(samples.applied_duty.mean(axis=0))
    free = np.abs(np.array(angles) - middle) < 0.98 * half
    return Response(
        period, np.array(duties), np.diff(angles, axis=0) / period, free[1:] & free[:-1]
    )


def fit(response: Response) -> tuple[Surrogate, Array]:
    """The surrogates, and the share of each plant's RMS speed that its surrogate misses.

    Levenberg-Marquardt for all plants at once, since SciPy would take them one by one.
    """
    values = _first_guess(response)
    speed = np.maximum(values[7], 1e-9)
    scale = np.ones_like(values)
    scale[:3], scale[7:9] = 0.2, speed
    count, plants = values.shape

    def misses(trials: Array) -> Array:
        """[window, trial, plant] from [parameter, trial, plant]"""
        model = Surrogate(*trials.reshape(count, -1))
        velocity = model.velocity(np.tile(response.duty, trials.shape[1]), response.period)
        miss = velocity.reshape(-1, *trials.shape[1:]) - response.velocity[:, None]
        miss *= (response.free / speed)[:, None]
        return (miss[::2] + miss[1::2]) / 2

    damping, miss = np.full(plants, 0.3), misses(values[:, None])[:, 0]
    for _ in range(ITERATIONS):
        nudged = values[:, None] + 1e-3 * np.eye(count)[..., None] * scale[:, None]
        jacobian = ((misses(nudged) - miss[:, None]) / 1e-3).transpose(2, 1, 0).copy()
        curvature = jacobian @ jacobian.mT + damping[:, None, None] * np.eye(count)
        step = np.linalg.solve(curvature, jacobian @ miss.T[..., None])[..., 0].T
        trial = (values - step * scale).clip(_LOWEST[:, None], _HIGHEST[:, None])
        trial_miss = misses(trial[:, None])[:, 0]
        better = (trial_miss**2).sum(axis=0) < (miss**2).sum(axis=0)
        values, miss = np.where(better, trial, values), np.where(better, trial_miss, miss)
        damping *= np.where(better, 0.3, 8.0)
    motion = ((response.velocity * response.free / speed) ** 2).mean(axis=0)
    return Surrogate(*values), np.sqrt((miss**2).mean(axis=0) / np.maximum(motion, 1e-12))


def _match(response: Response) -> Array:
    """[shift, plant]: how well the speed goes with the duty of some windows before."""
    velocity, pushed, rows = response.velocity, response.duty**3, len(response.duty)
    shifts = range(min(round(LONGEST_DELAY / response.period), rows // 2))
    return np.array([(pushed[: rows - k] * velocity[k:]).sum(axis=0) for k in shifts])


def _top_speed(response: Response) -> Array:
    return np.quantile(np.abs(response.velocity), 0.97, axis=0)


def _first_guess(response: Response) -> Array:
    time = (_match(response).argmax(axis=0) + 0.5) * response.period
    lag, speed = np.minimum(0.35 * time, 0.06), _top_speed(response)
    guess = (time - lag, lag, 0.01, 0.03, 0.3, 0.3, 0.95, speed, speed, 0.0, 0.0)
    return np.array(np.broadcast_arrays(*guess))
