"""Tasks beyond the standard step: ramps, sines, small corrections and load disturbances."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from agribot_description import InputError
from agribot_description.sections.training import Training
from agribot_fmi_system.resolve import JointModel
from agribot_rl.scenarios import Scenario, largest_step, usable_range

Random = np.random.Generator


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(min(low, high) * (high / min(low, high)) ** random.random())


def _ramp(step: Scenario, model: JointModel, task: Training, random: Random) -> Scenario:
    """Toward the step's target at a steady rate, for most of the episode."""
    start = step.episode.start
    size = min(abs(step.target - start), largest_step(model, task) / 2)
    target = start + math.copysign(size, step.target - start)
    end = random.uniform(0.5, 0.9) * task.episode_duration
    return Scenario(
        step.joint, step.episode, target, lambda time: np.interp(time, [0, end], [start, target])
    )


def _sine(step: Scenario, model: JointModel, task: Training, random: Random) -> Scenario:
    size = log_uniform(random, task.min_step, largest_step(model, task) / 6)
    rate = 2 * math.pi / (log_uniform(random, 0.5, 2) * task.episode_duration)
    low, high = usable_range(model)
    start = min(max(step.episode.start, low + size), high - size)
    size = math.copysign(size, step.target - step.episode.start)
    episode = dataclasses.replace(step.episode, start=start)
    return Scenario(step.joint, episode, start, lambda time: start + size * np.sin(rate * time))


def _corrections(step: Scenario, model: JointModel, task: Training, random: Random) -> Scenario:
    """As from a row follower: a small angle that wanders, sent at intervals and held between."""
    interval = log_uniform(random, 0.025, 0.25) * task.episode_duration
    spread = log_uniform(random, 0.5, 2) * task.min_step
    keep = math.exp(-2 * interval / task.episode_duration)
    offsets = [0.0]
    for draw in random.standard_normal(int(task.episode_duration / interval) + 2):
        offsets.append(keep * offsets[-1] + spread * math.sqrt(1 - keep**2) * draw)
    angles = (step.episode.start + np.array(offsets[1:])).clip(*usable_range(model))
    return Scenario(
        step.joint,
        step.episode,
        step.episode.start,
        lambda time: angles.take((time / interval).astype(int), mode="clip"),
    )


def _disturbance(step: Scenario, model: JointModel, task: Training, random: Random) -> Scenario:
    """Hold the angle while a load sets in, about as large as the tyre's scrub on concrete."""
    # A joint without a tyre gets the load that would accelerate it at 2 rad/s2.
    usual = max(model.joint.scrub_torque("concrete"), 2 * model.joint.inertia)
    load = {
        "load.disturbance": usual * random.uniform(0.5, 1.5) * (1 if random.random() < 0.5 else -1),
        "load.disturbance_start": random.uniform(0.1, 0.5) * task.episode_duration,
    }
    episode = dataclasses.replace(step.episode, parameters={**step.episode.parameters, **load})
    return Scenario(step.joint, episode, episode.start)


SUITES: dict[str, Callable[[Scenario, JointModel, Training, Random], Scenario]] = {
    "steps": lambda step, *_: step,
    "ramps": _ramp,
    "sines": _sine,
    "corrections": _corrections,
    "disturbances": _disturbance,
}


def require_suite(suite: str, plant: str) -> None:
    if suite not in SUITES:
        raise InputError(f'There is no suite "{suite}". The suites are: {", ".join(SUITES)}.')
    if suite == "disturbances" and plant == "live":
        raise InputError("Only a simulated joint can be given a load. Choose another suite.")


def in_suite(
    suite: str, steps: Sequence[Scenario], models: Sequence[JointModel], task: Training
) -> list[Scenario]:
    """The same plants, terrains and noise as in `steps`, with the suite's task."""
    return [
        SUITES[suite](
            step, models[index % len(models)], task, np.random.default_rng(step.episode.noise_seed)
        )
        for index, step in enumerate(steps)
    ]
