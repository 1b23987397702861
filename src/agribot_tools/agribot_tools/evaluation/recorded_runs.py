"""Cuts a recording into runs, one for each step of a joint's reference."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agribot_bringup import topics
from agribot_description import InputError
from agribot_tools.bags.clock import ClockResets
from agribot_tools.bags.reading import Bag, JointSeries
from agribot_tools.evaluation.results import Array, Run

# Changes of reference closer together than this are one moving reference, not steps.
SHORTEST_HOLD = 0.45  # s


@dataclass(frozen=True)
class Timeline:
    """All that a bag says of one joint, at the stamps of its state."""

    run: Run
    controller: NDArray[np.str_]  # who was steering, for each time


def read_timelines(bag: Bag) -> tuple[str, list[Timeline]]:
    """Whether the angles are "true" or "measured", and each joint's timelines.

    Everything goes by header stamps, so the recorder's delays do not matter.
    """

    def series(*names: str) -> dict[str, JointSeries]:
        found = (bag.find(name) for name in names)
        return next((bag.joint_series(topic) for topic in found if topic), {})

    applied = series(topics.APPLIED)
    states = applied or series(topics.JOINT_STATES)
    references = series(topics.REQUESTED, topics.REFERENCE)
    joints = [joint for joint in states if joint in references]
    if not joints:
        raise InputError(
            f"{bag.path} has no joint with both a state ({topics.APPLIED} or "
            f"{topics.JOINT_STATES}) "
            f"and a reference ({topics.REQUESTED} or {topics.REFERENCE}). Record with record:=DIR. "
            f"It holds:\n{bag.contents()}"
        )
    truth, actuator = series(topics.SIMULATION), series(topics.ACTUATOR)
    simulated, timelines = all(joint in truth for joint in joints), list[Timeline]()
    for joint in joints:
        signals = {name: found for name, found in actuator.items() if name.startswith(f"{joint}/")}
        signals["state"] = truth[joint] if simulated else states[joint]
        signals["reference"] = references[joint]
        signals |= {"applied": applied[joint]} if joint in applied else {}
        timelines += _between_resets(bag, joint, signals)
    if not timelines:
        lost = "".join(f" {loss}" for loss in bag.losses)
        raise InputError(f"{bag.path} has no stamped state after its first reference.{lost}")
    return "true" if simulated else "measured", timelines


def _between_resets(bag: Bag, joint: str, signals: Mapping[str, JointSeries]) -> Iterator[Timeline]:
    """One for each part between resets of the clock. Later parts move to follow earlier ones."""
    resets = ClockResets(signals["state"].stamp, signals["state"].order, bag.losses)
    end = 0.0
    for number in range(len(resets) + 1):
        part = {n: s.rows(resets.parts(s.stamp, s.order) == number) for n, s in signals.items()}
        if timeline := _timeline(bag, joint, **part):
            time = timeline.run.time + max(end - timeline.run.time[0], 0.0)
            end = time[-1] + 1.0
            yield Timeline(dataclasses.replace(timeline.run, time=time), timeline.controller)
        elif resets:
            bag.losses.append(f"Part {number + 1} of {joint} has no reference, and is left out.")


def _in_order(stamps: Array, values: Array) -> tuple[Array, NDArray[np.intp]]:
    """The stamps, rising, and their rows. A stamp of 0 dates from before the first /clock."""
    (rows,) = np.nonzero((stamps > 0) & np.isfinite(values))
    ordered, first = np.unique(stamps[rows], return_index=True)
    return ordered, rows[first]


def _held(stamps: Array, values: Array, time: Array) -> NDArray[np.intp] | None:
    """For each time, the row of the latest usable value."""
    ordered, rows = _in_order(stamps, values)
    return rows[np.maximum(np.searchsorted(ordered, time + 1e-6) - 1, 0)] if len(rows) else None


def _timeline(
    bag: Bag,
    joint: str,
    state: JointSeries,
    reference: JointSeries,
    applied: JointSeries | None = None,
    **variables: JointSeries,
) -> Timeline | None:
    """The signals at the state's stamps. The FMU's `variables` are named JOINT/VARIABLE."""
    time, rows = _in_order(state.stamp, state.position)
    if len(time) < 2:
        return None
    stamps = reference.stamp
    if not stamps.any():
        # `ros2 topic pub` sets no stamp. The state that arrived with it gives one.
        order = np.argsort(state.received[rows], kind="stable")
        stamps = np.interp(reference.received, state.received[rows][order], time[order])
    first = stamps[(stamps > 0) & np.isfinite(reference.position)].min(initial=np.inf)
    time, rows = time[time > first - 1e-6], rows[time > first - 1e-6]
    in_use = _held(stamps, reference.position, time)
    if len(time) < 2 or in_use is None:
        return None
    steps = np.diff(time)
    if (gaps := steps > 5 * np.median(steps)).any():
        bag.losses.append(
            f"{joint} has no state for {steps[gaps].sum():.2f} s, in {gaps.sum()} gaps."
        )

    def sampled(series: JointSeries | None, values: str) -> Array:
        held = _held(series.stamp, getattr(series, values), time) if series else None
        return np.full_like(time, np.nan) if held is None else getattr(series, values)[held]

    recorded = {name[len(joint) + 1 :]: sampled(v, "position") for name, v in variables.items()}
    run = Run(
        joint,
        time,
        reference.position[in_use],
        state.position[rows],
        state.velocity[rows],
        sampled(applied, "effort"),
        recorded,
    )
    by_controller = np.isfinite(reference.effort).any()
    return Timeline(run, reference.frame[in_use] if by_controller else np.full(len(time), ""))


def cut(timeline: Timeline) -> Iterator[tuple[str, Run]]:
    """Each stretch under one controller with one reference, held or moving."""
    run, controller = timeline.run, timeline.controller
    (changes,) = np.nonzero(np.diff(run.reference))
    at = run.time[changes + 1]
    starts = changes[np.diff(at, prepend=-np.inf) > SHORTEST_HOLD] + 1
    switches = np.flatnonzero(controller[1:] != controller[:-1]) + 1
    edges = np.unique([0, *starts, *switches, len(run.time)])
    for begin, end in itertools.pairwise(edges):
        if end - begin > 1:
            yield str(controller[begin]), run.part(slice(begin, end))


def only_holds(run: Run, tolerance: float) -> bool:
    """Whether it starts well within the tolerance of its reference, and keeps that reference."""
    return bool(np.ptp(run.reference) == 0 and abs(run.step) < tolerance / 2)
