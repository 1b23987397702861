"""Runs a controller on scenarios and keeps what happened."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agribot_controllers import Controller, ControllerError
from agribot_description.loader import whole_ratio
from agribot_fmi_system.plant import Array, Episode, Plant, Samples
from agribot_rl.scenarios import Scenario, references

Progress = Callable[[int], object]


@dataclass(frozen=True)
class Trace:
    """Equally long runs, side by side. Row 0 is the start, and each further row a manager cycle."""

    period: float
    cycles_per_control: int
    references: Array  # [row, run]
    requested_duty: Array  # [row, run]
    samples: Samples

    @property
    def errors(self) -> Array:
        """[row, run], of the true angle."""
        return self.references - self.samples.true_position

    @property
    def time(self) -> Array:
        return np.arange(len(self.requested_duty), dtype=float) * self.period

    def after(self, time: float) -> "Trace":
        rows = slice(round(time / self.period), None)
        kept = self.references[rows], self.requested_duty[rows], Samples(self.samples.data[rows])
        return Trace(self.period, self.cycles_per_control, *kept)


def cycles_per_control(control_rate: float, update_rate: int, name: str = "The controller") -> int:
    usable = isinstance(control_rate, int | float) and control_rate > 0
    cycles = whole_ratio(update_rate, control_rate) if usable else None
    if cycles is None:
        raise ControllerError(
            f"{name} runs at {control_rate} Hz, and the manager's {update_rate} Hz is no multiple "
            "of that. Set hardware.update_rate to one."
        )
    return cycles


def batches(plant: Plant, scenarios: Sequence[Scenario]) -> Iterator[tuple[list[Scenario], int]]:
    """Scenarios for every slot, and how many of them count. Spare slots rest."""
    for first in range(0, len(scenarios), plant.size):
        batch = list(scenarios[first : first + plant.size])
        count = len(batch)
        for slot in range(count, plant.size):
            model = plant.models[slot % len(plant.models)]
            rest = (model.joint.lower + model.joint.upper) / 2
            batch.append(Scenario(model.joint.name, Episode(rest, model.terrains[0]), rest))
        yield batch, count


def rollout(
    controller: Controller,
    plant: Plant,
    scenarios: Sequence[Scenario],
    duration: float,
    progress: Progress | None = None,
    name: str = "The controller",
) -> Trace:
    cycles = cycles_per_control(controller.control_rate, plant.update_rate, name)
    total = round(duration * plant.update_rate)
    time = np.arange(total + 1) / plant.update_rate
    all_samples, all_requests = [], []
    for batch, count in batches(plant, scenarios):
        reference = references(batch, time)
        rows = [plant.reset([scenario.episode for scenario in batch])]
        requests = np.zeros((total + 1, plant.size))
        controller.reset(plant.size)
        for done in range(0, total, cycles):
            announce(plant, name, reference[done])
            duty = checked_step(controller, rows[-1], reference[done], name)
            requests[done + 1 : done + 1 + cycles] = duty
            rows.append(plant.step(duty, min(cycles, total - done)))
        all_samples.append(np.concatenate([row.data for row in rows])[:, :count])
        all_requests.append(requests[:, :count])
        if progress:
            progress(count)
    samples = Samples(np.concatenate(all_samples, axis=1))
    requested = np.concatenate(all_requests, axis=1)
    return Trace(1 / plant.update_rate, cycles, references(scenarios, time), requested, samples)


def announce(plant: Plant, name: str, reference: Array) -> None:
    """A plant that others record, as the live one, publishes who steers and where to."""
    if hasattr(plant, "announce"):
        plant.announce(name, reference)


def controller_inputs(last: Samples, reference: Array) -> tuple[Array, Array, Array, Array]:
    """Copies of what a controller sees after a control period."""
    return (
        last.position[-1].copy(),
        last.velocity[-1].copy(),
        reference.copy(),
        last.applied_duty.mean(axis=0),
    )


def checked_step(controller: Controller, last: Samples, reference: Array, name: str) -> Array:
    try:
        duty = np.asarray(controller.step(*controller_inputs(last, reference)), float).reshape(
            reference.shape
        )
    except Exception as error:  # a user's own class can raise anything
        raise ControllerError(
            f"{name} failed: {type(error).__name__}: {error}. Its step() must return one "
            "duty for each joint."
        ) from error
    if not np.isfinite(duty).all():
        raise ControllerError(
            f"{name} returned a duty that is not finite. It must be from -1 to 1."
        )
    return duty
