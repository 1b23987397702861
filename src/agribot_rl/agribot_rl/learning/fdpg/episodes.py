"""Runs the actor on the plant, and takes the cost's derivative back through what happened."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from agribot_controllers.policy import SIGNALS
from agribot_fmi_system.plant import Array, Episode, Plant, Samples
from agribot_rl.learning.batch_runner import BatchRunner
from agribot_rl.learning.fdpg.actor import training_graph
from agribot_rl.learning.fdpg.law import Belief, Layers, law
from agribot_rl.learning.fdpg.prior import Prior
from agribot_rl.learning.fdpg.surrogate import Adjoint, Surrogate

# In response times: how long a later cost counts. Without a limit, gradients can grow for ever.
MEMORY = 8.0
# The corners of |error| and |change of duty| are rounded over this many deviations of noise, and
# this much duty.
SOFT_ERROR, SOFT_TRAVEL = 1.5, 0.02
# No step's derivative counts for more than this, in speed times response time squared,
STEP_LIMIT = 1.0
# and no episode for more than this many median ones: as a rule, and among very different valves.
EPISODE_LIMIT = (2.0, 0.7)
# Overshoot beyond this many tolerances counts for more, by this factor for each further one.
FREE_OVERSHOOT, OVERSHOOT_WEIGHT = 1.0, 5.0
# The cost is sampled about this often, in s, whatever the manager's rate.
SAMPLE_PERIOD = 0.02
_FOR_THE_GRADIENT = ("belief", "pending_by_spool", "spool_kept")


@dataclass(frozen=True)
class Episodes:
    """Each array starts with [decision, slot], or for the last three with [sample, slot]."""

    belief: NDArray[np.float32]
    pending_by_spool: NDArray[np.float32]
    spool_kept: NDArray[np.float32]
    earlier_duty: Array  # the decisions just before these
    duty: Array
    angle: Array  # the true one, at the sample's end
    error: Array
    direction: Array  # [slot], the sign of its step, or 0 under a reference that moves


class Steering:
    """The actor at work on a plant. One run goes on from where the last one ended."""

    def __init__(self, prior: Prior, plant: Plant) -> None:
        self._prior, self._plant = prior, plant
        self._runner = BatchRunner(training_graph(prior), plant.size)
        self._cycles = round(prior.period * plant.update_rate)
        parts = min(self._cycles, max(2, int(prior.period / SAMPLE_PERIOD)))
        self._rows = np.arange(1, parts + 1) * self._cycles // parts - 1

    def times(self, decisions: int) -> Array:
        """The start of a run, and the end of each of its samples."""
        cycles = np.arange(decisions)[:, None] * self._cycles + self._rows + 1
        return np.append(0, cycles) / self._plant.update_rate

    def reset(self, episodes: Sequence[Episode]) -> None:
        self._last: Samples = self._plant.reset(episodes)
        self._runner.inputs["state"][:] = 0
        self._duty = np.zeros((0, len(episodes)))

    def run(self, layers: Layers, reference: Array) -> Episodes:
        """`reference` is [time, slot], at `times`."""
        inputs, outputs = self._runner.inputs, self._runner.outputs
        for i, layer in enumerate(layers):
            inputs[f"weight{i}"][:], inputs[f"bias{i}"][:] = layer[:-1], layer[-1]
        seen, duties, angles = [], [], []
        for target in reference[: -1 : len(self._rows)]:
            last = self._last
            signals = last.position[-1], last.velocity[-1], target, last.applied_duty.mean(axis=0)
            for name, signal in zip(SIGNALS, signals, strict=True):
                inputs[name][:, 0] = signal
            self._runner.run()
            self._last = self._plant.step(outputs["duty_cycle"][:, 0].astype(float), self._cycles)
            seen.append([outputs[name].copy() for name in _FOR_THE_GRADIENT])
            inputs["state"][:] = outputs["next_state"]
            duties.append(self._last.applied_duty[-1])
            angles.append(self._last.true_position[self._rows])
        earlier, self._duty, angle = self._duty, np.array(duties), np.concatenate(angles)
        belief, pending_by_spool, spool_kept = map(np.array, zip(*seen, strict=True))
        return Episodes(
            belief,
            pending_by_spool,
            spool_kept,
            earlier[-self._prior.samples :],
            self._duty,
            angle,
            reference[1:] - angle,
            np.sign(reference[0] - angle[0]) * (np.ptp(reference, axis=0) == 0),
        )


def policy_gradient(
    prior: Prior, layers: Layers, run: Episodes, model: Surrogate, travel_weight: float
) -> Layers:
    """The derivative by each layer of iae plus weighted valve travel, summed over the slots.

    The estimated angle is taken to follow the true one, and the estimated valve to stay as it is.
    """
    steps, slots = run.duty.shape
    parts = len(run.angle) // steps
    period = prior.period / parts
    tensors = [torch.from_numpy(layer).requires_grad_() for layer in layers]
    columns = list(torch.from_numpy(run.belief.reshape(steps * slots, -1).T.copy())[..., None])
    passing = [column.requires_grad_() for column in columns[:4]]
    output = law(prior, Belief(*columns), [t[:-1] for t in tensors], [t[-1] for t in tensors])
    derivatives = torch.autograd.grad(output.sum(), passing, retain_graph=True)
    awake = run.belief[..., Belief._fields.index("awake")]
    wanted = output.detach().numpy().reshape(steps, slots)
    by_belief = torch.stack(derivatives).numpy().reshape(4, steps, slots) * (np.abs(wanted) <= 1)

    all_duty = np.concatenate([run.earlier_duty, run.duty])
    spool = model.spool(all_duty.repeat(parts, axis=0), period)[-steps * parts :]
    slope = model.slope(spool) * prior.linkage.gain(run.angle, spool > 0)
    response = np.maximum(model.response_time, prior.period)
    adjoint = Adjoint(model, slope, period, parts, MEMORY * response)
    limit = STEP_LIMIT * (model.speed_positive + model.speed_negative) / 2 * response**2

    # Row 0 is the start, so that a step's reading is the last row of the step before.
    by_angle = np.zeros((len(run.error) + 1, slots))
    overshoot = (-run.direction * run.error / prior.fine - FREE_OVERSHOOT).clip(0, 4)
    by_angle[1:] = -period * _soft_sign(run.error, SOFT_ERROR * prior.noise)
    by_angle[1:] *= 1 + OVERSHOOT_WEIGHT * overshoot
    change = np.diff(all_duty, axis=0, prepend=0)[-steps:]
    by_duty = -np.diff(travel_weight * _soft_sign(change, SOFT_TRAVEL), axis=0, append=0)
    late = round(prior.filter_lag / period)
    new, fade = prior.parts + 1, np.exp(-prior.period / (MEMORY * response))[:, None]
    by_spools = np.zeros((slots, prior.samples + 1))
    for step in range(steps - 1, -1, -1):
        row = step * parts
        total = by_duty[step] + adjoint.back(step, by_angle[row + 1 : row + 1 + parts])
        # A saturated duty may be drawn back, but not pushed further out.
        blocked = (np.abs(wanted[step]) > 1) & (total * wanted[step] < 0)
        by_duty[step] = total.clip(-limit, limit) * awake[step] * ~blocked
        by_error, by_pending, by_spool, by_last_duty = by_belief[:, step] * by_duty[step]
        by_angle[max(row - late, 0)] -= by_error
        # Back through the observer's own spool, to the duty before and the spool before
        by_spools += by_pending[:, None] * run.pending_by_spool[step]
        by_spools[:, 0] += by_spool
        by_earlier = (by_spools[:, :new] * run.spool_kept[step]).sum(axis=1)
        if step:
            by_duty[step - 1] += by_last_duty + by_spools[:, :new].sum(axis=1) - by_earlier
        by_spools = fade * np.column_stack(
            [by_earlier, by_spools[:, new:], np.zeros((slots, new - 1))]
        )
    size = np.sqrt((by_duty**2).mean(axis=0))
    cap = EPISODE_LIMIT[prior.searches] * np.median(size) + 1e-30
    weights = torch.from_numpy((by_duty * cap / np.maximum(size, cap)).astype(np.float32))
    # Given the weights as grad_outputs, torch would spend a second on importing SymPy.
    gradients = torch.autograd.grad((output * weights.reshape(-1, 1)).sum(), tensors)
    return [gradient.numpy() for gradient in gradients]


def _soft_sign(values: Array, width: float) -> Array:
    return values / np.sqrt(values**2 + width**2)
