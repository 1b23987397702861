"""Measures the adaptive policy on unseen valves of the wide family.

./agribot run python -m tools.studies.adaptive [POLICY] [--valves 200] [--hold 3600]
./agribot run python -m tools.studies.adaptive [POLICY] --starts 10000
./agribot run python -m tools.studies.adaptive [POLICY] --rivals FOLDER
./agribot run python -m tools.studies.adaptive [POLICY] --configs FILE...

--starts steers that many valves for their first 20 s, to find the rare large overshoots.
--rivals writes 20 valves' configs as FOLDER/N.yaml, and compares with each FOLDER/N/policy.onnx
that has been trained for one. Version 0.1.0 needs today's built-in FMU as --fmu for that, since its
own has one dead band. --configs steers those configs' plants, such as fits to real logs.
"""

import argparse
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from agribot_bringup.shipped import SHIPPED_ADAPTIVE
from agribot_controllers.policy import Policy
from agribot_description import Config, load_config
from agribot_description.scale import scale_of
from agribot_description.tolerance import tolerance
from agribot_fmi_system.plant import Array, Episode
from agribot_fmi_system.rig import RigPlant
from agribot_rl.metrics import bound_iae
from agribot_rl.plant_check import require_steerable
from agribot_rl.rollout import Trace, rollout
from agribot_rl.scenarios import Purpose, Scenario, fixed_scenarios, usable_range
from agribot_rl.wide_family import PRACTICE, draw_valves, ordinary_steering

RIVALS = 20
Valve = dict[str, float]
# Each change stays within the family.
SHIFTS: dict[str, Callable[[Valve], Valve]] = {
    "dead band shifted by 0.15": lambda valve: {
        "dead_band": valve["dead_band"] + (0.15 if valve["dead_band"] < 0.3 else -0.15)
    },
    "delay shifted by 0.2 s": lambda valve: {
        "delay": valve["delay"] + (0.2 if valve["delay"] < 0.25 else -0.2)
    },
}


class Carried:
    """Keeps a policy's state from one rollout to the next, and can freeze its sensor."""

    control_rate = 20.0

    def __init__(self, path: Path, size: int) -> None:
        self._policy = Policy.from_file(path)
        self._policy.reset(size)
        self.frozen_at: Array | None = None

    @property
    def estimates(self) -> Array:
        """[joint, estimate]"""
        return np.column_stack(list(self._policy.estimates().values()))

    def reset(self, size: int) -> None:
        pass

    def step(
        self, position: Array, velocity: Array, reference: Array, applied_duty_cycle: Array
    ) -> Array:
        if self.frozen_at is not None:
            position, velocity = self.frozen_at, np.zeros_like(velocity)
        return self._policy.step(position, velocity, reference, applied_duty_cycle)


class Step(NamedTuple):
    time: float
    scenario: Scenario  # the same step from rest
    iae: float
    overshoot: float
    late_error: float  # the largest in its last second
    late_duty: float
    travel: float  # of the valve


def valves(count: int, random: np.random.Generator) -> list[Valve]:
    drawn = draw_valves(count, random)
    return [{name: values[i] for name, values in drawn.items()} for i in range(count)]


class Bench:
    """A joint for each valve. A run starts where the last one ended, with its oil at rest."""

    def __init__(self, path: Path, count: int, seed: int = 1) -> None:
        self._random = np.random.default_rng(seed)
        self.valves = valves(count, self._random)
        self.plant, self.policy = RigPlant(Config(), count), Carried(path, count)
        self.angle = np.zeros(count)

    def episodes(self) -> list[Episode]:
        terrains, seeds = self.plant.models[0].terrains, self._random.integers(2**31, size=1)
        return [
            Episode(float(angle), terrains[i % len(terrains)], int(seeds[0]) + i, valve)
            for i, (angle, valve) in enumerate(zip(self.angle, self.valves, strict=True))
        ]

    def run(self, scenarios: Sequence[Scenario], duration: float) -> Trace:
        trace = rollout(self.policy, self.plant, scenarios, duration)
        self.angle = trace.samples.true_position[-1]
        return trace

    def go_to(self, targets: Array, duration: float) -> Trace:
        pairs = zip(self.episodes(), targets, strict=True)
        return self.run([Scenario("", episode, target) for episode, target in pairs], duration)

    def steer(self, duration: float) -> list[Step]:
        """Ordinary steering, and then a moment for the joints to stop."""
        scenarios = [
            ordinary_steering(episode, duration, self._random) for episode in self.episodes()
        ]
        trace, steps = self.run(scenarios, duration), []
        second = self.plant.update_rate
        for slot, scenario in enumerate(scenarios):
            reference, angle = trace.references[:, slot], trace.samples.true_position[:, slot]
            duty = trace.samples.applied_duty[:, slot]
            for first, end in itertools.pairwise([0, *np.flatnonzero(np.diff(reference)) + 1]):
                error = np.degrees(reference[first:end] - angle[first:end])
                episode = dataclasses.replace(scenario.episode, start=angle[first])
                steps.append(
                    Step(
                        first / second,
                        Scenario("", episode, reference[first]),
                        np.abs(error).sum() / second,
                        (-error * np.sign(error[0])).max(),
                        np.abs(error[-second:]).max(),
                        np.abs(duty[end - second : end]).mean(),
                        np.abs(np.diff(duty[first:end])).sum(),
                    )
                )
        self.go_to(trace.references[-1], 3.0)
        return steps

    def excess(self, steps: Sequence[Step]) -> Array:
        bound = np.degrees(bound_iae(self.plant, [step.scenario for step in steps], 4.0))
        return np.array([step.iae for step in steps]) - bound

    def describe(self, label: str, steps: Sequence[Step]) -> None:
        overshoot, late_error, late_duty, travel = np.array([step[3:] for step in steps]).T
        excess = np.median(self.excess(steps))
        print(
            f"{label}: {(late_error <= 1).mean():.1%} of {len(steps)} steps settle, median excess "
            f"{excess:.3f} deg.s, valve travel {travel.mean():.1f}, "
            f"duty at rest {late_duty.mean():.3f}, overshoot "
            f"up to {overshoot.max():.1f} deg ({(overshoot > 5).sum()} over 5)",
            flush=True,
        )

    def describe_dead_bands(self, label: str, before: Array) -> None:
        change = (self.policy.estimates - before)[:, 1:3].max(axis=1)
        print(f"{label}: dead band wider by {np.median(change):.3f}, at most {change.max():.3f}")


class Delayed:
    """Passes a policy's duty on, and from each slot's `start` 0.2 s late."""

    control_rate = Carried.control_rate

    def __init__(self, policy: Carried, start: Array) -> None:
        self._policy, self._start = policy, start
        self._duties = [np.zeros(len(start))] * 4

    def reset(self, size: int) -> None:
        pass

    def step(
        self, position: Array, velocity: Array, reference: Array, applied_duty_cycle: Array
    ) -> Array:
        time = (len(self._duties) - 4) / self.control_rate
        self._duties.append(self._policy.step(position, velocity, reference, self._duties[-1]))
        return np.where(time < self._start, self._duties[-1], self._duties[-5])


def fast_joints(policy: Path, count: int, valve: Valve, seed: int = 1) -> tuple[Bench, Array]:
    """Joints of 75 deg/s that have had their practice, and targets 4 to 30 degrees off."""
    bench = Bench(policy, count, seed)
    bench.valves = [drawn | {"rated_flow": 2.6e-4} | valve for drawn in bench.valves]
    bench.steer(1.5 * PRACTICE)
    return bench, bench.angle + np.radians(np.geomspace(4, 30, count))


def sudden_changes(policy: Path, count: int = 96) -> None:
    def describe(label: str, trace: Trace) -> None:
        overshoot = np.degrees(-trace.errors.min(axis=0))
        over = (overshoot > 5).sum()
        print(f"{label}: overshoot up to {overshoot.max():.1f} deg ({over} of {count} over 5)")

    bench, targets = fast_joints(policy, count, {"delay": 0.05})
    bench.valves = [valve | {"delay": 0.25} for valve in bench.valves]
    describe("Fast joints, delay 0.05 to 0.25 s before a step", bench.go_to(targets, 5.0))
    bench, targets = fast_joints(policy, count, {"delay": 0.05})
    steps = [Scenario("", *pair) for pair in zip(bench.episodes(), targets, strict=True)]
    late = Delayed(bench.policy, np.random.default_rng(1).uniform(0, 0.5, count))
    describe("  or during it", rollout(late, bench.plant, steps, 5.0))
    bench, targets = fast_joints(policy, count, {"delay": 0.5, "dead_band": 0.45})
    bench.valves = [valve | {"dead_band": 0.3} for valve in bench.valves]
    describe("Fast joints 0.5 s late, dead band 0.45 to 0.3", bench.go_to(targets, 5.0))


def first_overshoots(policy: Path, count: int, batch: int = 250) -> None:
    largest = []
    for seed in range(1000, 1000 + math.ceil(count / batch)):
        steps = Bench(policy, batch, seed).steer(PRACTICE + 6)
        largest += [step.overshoot for step in steps if step.time < PRACTICE]
    over = np.sort([overshoot for overshoot in largest if overshoot > 5]).round(1)
    print(f"Of {len(largest)} first steps, these overshoot by over 5 deg: {over}")


def against_rivals(policy: Path, folder: Path) -> None:
    """Both get the same steps, on the very valve that the rival was trained around."""
    folder.mkdir(parents=True, exist_ok=True)
    steps: dict[str, list[Step]] = {"adaptive": [], "trained for the valve": []}
    wins = []
    for index, valve in enumerate(valves(RIVALS, np.random.default_rng(1))):
        (folder / f"{index}.yaml").write_text(yaml.safe_dump({"actuator": {"parameters": valve}}))
        if not (rival := folder / f"{index}/policy.onnx").exists():
            continue
        medians = []
        for name, path in zip(steps, (policy, rival), strict=True):
            bench = Bench(path, 8, seed=index)
            bench.valves = [valve] * 8
            late = [step for step in bench.steer(2.5 * PRACTICE) if step.time >= PRACTICE]
            steps[name] += late
            medians.append(np.median(bench.excess(late)))
        wins.append(medians[0] <= medians[1])
        print(f"Valve {index}: median excess {medians[0]:.2f} against {medians[1]:.2f}", flush=True)
    for name in steps if wins else ():
        Bench(policy, 200).describe(name, steps[name])
    print(f"The adaptive policy is at least as good on {sum(wins)} of {len(wins)} valves.")


def on_plants(policy: Path, path: Path, count: int = 32) -> None:
    """Steps that the joint can make in 2 s, each held for as long as it needs to settle.

    Several joints must be alike.
    """
    config, random = load_config(path), np.random.default_rng(1)
    response = next(iter(require_steerable(config).values()))
    plant, hold = RigPlant(config, count), max(5.0, 4 + 10 * response.latency)
    model = plant.models[0]
    fine, (low, high) = tolerance(config, model.joint), usable_range(model)
    largest = max(min(30 * fine, 2 * response.speed, (high - low) / 2), 2 * fine)
    drawn = fixed_scenarios(plant.models, config.training, count, 1, Purpose.EVALUATION)
    targets = [np.array([scenario.episode.start for scenario in drawn])]
    for _ in range(10):
        step = fine * (largest / fine) ** random.random(count) * random.choice([-1, 1], count)
        inside = (low <= targets[-1] + step) & (targets[-1] + step <= high)
        targets.append(targets[-1] + np.where(inside, step, -step))

    def course(angles: Array) -> Callable[[Array], Array]:
        return lambda time: angles[(time // hold).astype(int).clip(max=len(angles) - 1)]

    pairs = zip(drawn, np.transpose(targets[1:]), strict=True)
    scenarios = [dataclasses.replace(step, course=course(angles)) for step, angles in pairs]
    trace = rollout(Carried(policy, count), plant, scenarios, 10 * hold)
    # [step, row, slot], in tolerances. The rows at a step's very ends may belong to its neighbours.
    errors = (trace.references - trace.samples.true_position)[:-1] / fine
    error = np.array([part[2:-2][: len(errors) // 10 - 4] for part in np.array_split(errors, 10)])
    late = np.abs(error[math.ceil(PRACTICE / hold) :, -plant.update_rate :]).max(axis=1)
    overshoot = (-error * np.sign(error[:, :1])).max()
    scale = scale_of(model.joint.prismatic)
    print(
        f"{path.stem}: {(late <= 1).mean():.1%} of {late.size} steps settle after 20 s, within "
        f"{scale.text(late.max() * fine)}, and {(late[-3:] <= 1).mean():.1%} of the last three; "
        "overshoot from the start up to "
        f"{scale.text(overshoot * fine)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", type=Path, default=SHIPPED_ADAPTIVE)
    parser.add_argument("--valves", type=int, default=200)
    parser.add_argument("--hold", type=float, default=3600, help="s, on 16 of the valves")
    parser.add_argument("--starts", type=int)
    parser.add_argument("--rivals", type=Path)
    parser.add_argument("--configs", type=Path, nargs="+")
    options = parser.parse_args()
    if options.starts:
        first_overshoots(options.policy, options.starts)
    elif options.rivals:
        against_rivals(options.policy, options.rivals)
    elif options.configs:
        for path in options.configs:
            on_plants(options.policy, path)
    else:
        on_the_family(options)
        sudden_changes(options.policy)


def on_the_family(options: argparse.Namespace) -> None:
    bench = Bench(options.policy, options.valves)
    steps = bench.steer(2.5 * PRACTICE)
    bench.describe("First 20 s", [step for step in steps if step.time < PRACTICE])
    bench.describe("After 20 s", [step for step in steps if step.time >= PRACTICE])
    truth = np.array([[valve["delay"], valve["dead_band"]] for valve in bench.valves])
    misses = np.sqrt(((bench.policy.estimates[:, :2] - truth) ** 2).mean(axis=0))
    print(f"Estimates: delay within {misses[0]:.3f} s and dead band within {misses[1]:.3f}, RMS")
    for label, shift in SHIFTS.items():
        bench.valves = [valve | shift(valve) for valve in bench.valves]
        steps = bench.steer(1.75 * PRACTICE)
        bench.describe(f"Just after the {label}", [s for s in steps if s.time < PRACTICE])
        bench.describe("  and 20 s later", [s for s in steps if s.time >= PRACTICE])

    before, bench.policy.frozen_at = bench.policy.estimates, bench.angle
    bench.go_to(bench.angle + np.radians(np.geomspace(0.3, 20, options.valves)), 10.0)
    bench.describe_dead_bands("10 s of frozen sensor", before)
    bench.angle, bench.policy.frozen_at = bench.policy.frozen_at, None
    bench.go_to(np.full(options.valves, bench.plant.models[0].joint.upper - 0.1), 20.0)
    before = bench.policy.estimates
    bench.go_to(bench.angle + 0.2, 10.0)
    bench.describe_dead_bands("10 s against the end stop", before)

    bench = Bench(options.policy, 16)
    bench.describe("Before holding", [s for s in bench.steer(45.0) if s.time >= PRACTICE])
    target, worst, open_share = bench.angle, 0.0, []
    for _ in range(round(options.hold / 300)):
        trace = bench.go_to(target, 300.0)
        worst = max(worst, np.abs(trace.samples.true_position - target).max())
        open_share.append((trace.samples.applied_duty != 0).mean())
    print(f"Holding: within {np.degrees(worst):.2f} deg, valve open {np.mean(open_share):.1%}")
    bench.describe("After holding", bench.steer(25.0))


if __name__ == "__main__":
    main()
