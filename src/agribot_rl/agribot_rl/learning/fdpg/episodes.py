"""Runs the actor on the plant, and takes the cost's derivative back through what happened."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from agribot_description import Config
from agribot_fmi_system.plant import Array, Plant, Samples
from agribot_rl.learning.fdpg.actor import DUTY, ERROR, VELOCITY, Actor, Linearised
from agribot_rl.learning.fdpg.surrogate import Adjoint, Surrogate
from agribot_rl.rollout import controller_inputs
from agribot_rl.scenarios import Scenario, references

# In response times: how long a later cost counts. Without a limit, gradients can grow for ever.
MEMORY = 6.0
# The corners of |error| and |change of duty| are rounded over this much of reach and of duty.
SOFT_ERROR, SOFT_TRAVEL = 0.004, 0.02
# No step's derivative counts for more than this, in reach times response time,
STEP_LIMIT = 1.0
# and no episode for more than this many median ones.
EPISODE_LIMIT = 2.0


@dataclass(frozen=True)
class Episodes:
    period: float  # of a manager cycle
    inputs: NDArray[np.float32]  # [step, slot, input]
    wanted: Array  # [step, slot], before clipping
    applied: Array  # [cycle, slot]
    error: Array  # [cycle, slot], the true one at the cycle's end
    takeover: NDArray[np.int64]  # [slot], the step at which the actor started


def run_episodes(
    actor: Actor,
    plant: Plant,
    scenarios: Sequence[Scenario],
    shape: tuple[int, int],
    takeover: NDArray[np.int64],
    earlier_duty: Array,
) -> Episodes:
    """`shape` is steps, and cycles in each. Before its takeover a slot has `earlier_duty`."""
    steps, cycles = shape
    reference = references(scenarios, np.arange(steps * cycles + 1) / plant.update_rate)
    # Rounded as a runner rounds them, since the finest feature can tell the difference.
    seen = reference[:-1:cycles].astype(np.float32)
    rate = np.diff(seen, axis=0, prepend=0) * actor.scales.control_rate
    rate[takeover, np.arange(plant.size)] = 0
    waiting = np.arange(steps)[:, None] < takeover
    inputs = np.zeros((steps + 1, plant.size, actor.size), np.float32)
    wanted = np.empty((steps, plant.size))
    rows = [plant.reset([scenario.episode for scenario in scenarios])]
    for step in range(steps):
        position, velocity, _, applied = controller_inputs(rows[-1], seen[step])
        position = position.astype(np.float32)
        signals = np.array([seen[step] - position, velocity, applied, rate[step], position]).T
        inputs[step + 1] = actor.observe(signals, inputs[step])
        inputs[step + 1, waiting[step]] = 0
        wanted[step] = np.where(waiting[step], earlier_duty, actor.act(inputs[step + 1]))
        rows.append(plant.step(wanted[step].clip(-1, 1), cycles))
    samples = Samples(np.concatenate([row.data for row in rows[1:]]))
    error = reference[1:] - samples.true_position
    return Episodes(
        1 / plant.update_rate, inputs[1:], wanted, samples.applied_duty, error, takeover
    )


def policy_gradient(
    actor: Actor, run: Episodes, model: Surrogate, config: Config
) -> list[torch.Tensor]:
    """The derivative by each layer of iae plus weighted valve travel, summed over the slots."""
    steps, slots = run.wanted.shape
    cycles, scales = len(run.applied) // steps, actor.scales
    adjoint = Adjoint(model, run.applied, run.period, cycles, MEMORY * scales.response_time)
    linear = Linearised(actor, run.inputs)

    # Row 0 is the start, so that a step's reading is the last row of the step before.
    by_angle = np.zeros((len(run.error) + 1, slots))
    by_angle[1:] = -run.period * _soft_sign(run.error, SOFT_ERROR * scales.reach)
    duty = run.applied[cycles - 1 :: cycles]
    weight = config.training.travel_weight
    by_change = weight * _soft_sign(np.diff(duty, axis=0, prepend=0), SOFT_TRAVEL)
    by_duty = -np.diff(by_change, axis=0, append=0)
    estimator = _estimator_weights(run.period, config)
    limit = STEP_LIMIT * scales.reach * scales.response_time
    active = np.arange(steps)[:, None] >= run.takeover

    new = actor.present + actor.remembered
    unsquash = 1 - run.inputs[..., :new] ** 2
    by_input = np.zeros((slots, actor.size), np.float32)
    for step in range(steps - 1, -1, -1):
        row = step * cycles
        own = by_duty[step] + adjoint.back(step, by_angle[row + 1 : row + 1 + cycles])
        # A saturated duty may be drawn back, but not pushed further out.
        blocked = (np.abs(run.wanted[step]) > 1) & (own * run.wanted[step] < 0)
        by_duty[step] = own = own.clip(-limit, limit) * (active[step] & ~blocked)
        passed = (own * (np.abs(run.wanted[step]) <= 1)).astype(np.float32)
        later = by_input[:, new:]
        by_input = linear.by_input[step] * passed[:, None]
        by_input[:, actor.present : -actor.remembered] += later
        by_signal = (by_input[:, :new] * unsquash[step]) @ actor.gains.T
        by_angle[row] -= by_signal[:, ERROR]
        seen = by_angle[max(row + 1 - len(estimator), 0) : row + 1]
        seen += estimator[len(estimator) - len(seen) :] * by_signal[:, VELOCITY]
        if step:
            by_duty[step - 1] += by_signal[:, DUTY]
    size = np.sqrt((by_duty**2).mean(axis=0))
    cap = EPISODE_LIMIT * np.median(size) + 1e-30
    return linear.gradient(by_duty * cap / np.maximum(size, cap))


def _soft_sign(values: Array, width: float) -> Array:
    return values / np.sqrt(values**2 + width**2)


def _estimator_weights(period: float, config: Config) -> Array:
    """The estimated velocity as a sum over past angles, oldest first, as a column."""
    sensors = [config.for_joint(name).sensor for name in config.robot.steering_joints]
    time_constant = np.mean([sensor.velocity_time_constant for sensor in sensors])
    keep = np.exp(-period / time_constant) if time_constant else 0.0
    by_difference = (1 - keep) * keep ** np.arange(int(5 * time_constant / period) + 1) / period
    return np.diff(by_difference, prepend=0, append=0)[::-1, None]
