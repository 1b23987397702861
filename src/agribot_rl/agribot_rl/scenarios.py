"""Draws the steps and plants on which controllers are trained, tuned and judged."""

import enum
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from agribot_description.sections.training import Training
from agribot_fmi_system.plant import Array, Episode
from agribot_fmi_system.resolve import JointModel

# Start and target keep off the end stops, which would otherwise catch an overshoot.
USABLE_SHARE = 0.9
_TASK_DRAWS = 5


class Purpose(enum.IntEnum):
    """One seed gives each purpose a stream of its own, apart from the environments' too."""

    TUNING = 1
    VALIDATION = 2
    EVALUATION = 3
    TRAINING = 4


@dataclass(frozen=True)
class Scenario:
    joint: str
    episode: Episode
    target: float
    # The reference at given times, where it is not the target throughout
    course: Callable[[Array], Array] | None = None


def references(scenarios: Sequence[Scenario], time: Array) -> Array:
    """[time, scenario]"""
    return np.stack(
        [own.course(time) if own.course else np.full(len(time), own.target) for own in scenarios], 1
    )


def usable_range(model: JointModel) -> tuple[float, float]:
    margin = (1 - USABLE_SHARE) / 2 * (model.joint.upper - model.joint.lower)
    return model.joint.lower + margin, model.joint.upper - margin


def largest_step(model: JointModel, task: Training) -> float:
    low, high = usable_range(model)
    return min(task.max_step, 0.75 * (high - low))


def draw_scenarios(
    models: Sequence[JointModel], task: Training | None, count: int, random: np.random.Generator
) -> list[Scenario]:
    """Independent scenarios; a longer list starts with the shorter one.

    With a task, steps are log-uniform in size. Without, start and target are uniform and unrelated.
    """
    return _scenarios(models, task, random.random((count, _dimensions(models))))


def fixed_scenarios(
    models: Sequence[JointModel], task: Training | None, count: int, seed: int, purpose: Purpose
) -> list[Scenario]:
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose,)))
    if purpose == Purpose.EVALUATION:
        return draw_scenarios(models, task, count, random)
    # An even cover leaves an optimiser less chance to fit, and needs no confidence interval.
    from scipy.stats import qmc

    points = qmc.Sobol(_dimensions(models), rng=random).random_base2(math.ceil(math.log2(count)))
    return _scenarios(models, task, points[:count])


def _dimensions(models: Sequence[JointModel]) -> int:
    return _TASK_DRAWS + max(len(model.ranges) for model in models)


def _scenarios(models: Sequence[JointModel], task: Training | None, draws: Array) -> list[Scenario]:
    rows = draws.tolist()
    if task and (sharing := [place for place, model in enumerate(models) if model.shared]):
        _turn_together(rows, len(models), sharing)
    return [_scenario(models[i % len(models)], task, row) for i, row in enumerate(rows)]


def _turn_together(rows: list[list[float]], joints: int, sharing: Sequence[int]) -> None:
    """On every other machine, the joints that share an FMU get steps of one size, as in driving."""
    for first in range(0, len(rows), 2 * joints):
        for place in sharing:
            if first + place < len(rows):
                rows[first + place][0] = rows[first + sharing[0]][0]


def _scenario(model: JointModel, task: Training | None, draws: list[float]) -> Scenario:
    size, direction, ground, place, noise, *shares = draws
    low, high = usable_range(model)
    if task is None:
        start, target = low + place * (high - low), low + size * (high - low)
    else:
        largest = largest_step(model, task)
        smallest = min(task.min_step, largest)
        step = smallest * (largest / smallest) ** size
        start = low + place * (high - low - step)
        start, target = (start, start + step) if direction < 0.5 else (start + step, start)
    parameters = {
        name: least + share * (most - least)
        for (name, (least, most)), share in zip(sorted(model.ranges.items()), shares, strict=False)
    }
    terrain = model.terrains[int(ground * len(model.terrains))]
    return Scenario(
        model.joint.name, Episode(start, terrain, int(noise * 2**32), parameters), target
    )
