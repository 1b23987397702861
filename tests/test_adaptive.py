"""The shipped adaptive policy, on valves that it is not told of."""

import numpy as np
import pytest

from agribot_bringup.shipped import SHIPPED_ADAPTIVE
from agribot_controllers import load_controller
from agribot_description import Config
from agribot_rl.verdict import judge
from tests.closed_loop import ClosedLoop, follow_rows, machine, wide_valve
from tools.studies.adaptive import PRACTICE, SHIFTS, Bench, fast_joints
from tools.studies.other_machines import CASES, steer

pytestmark = pytest.mark.slow
VALVES = 16


def settled_share(steps):
    return np.mean([step.late_error <= 1 for step in steps if step.time >= PRACTICE])


def test_it_works_out_its_valve_and_follows_a_shift():
    bench = Bench(SHIPPED_ADAPTIVE, VALVES, seed=2)
    steps = bench.steer(40.0)
    assert settled_share(steps) >= 0.97 and max(step.overshoot for step in steps) < 5
    truth = np.array([[valve["delay"], valve["dead_band"]] for valve in bench.valves])
    assert np.abs(bench.policy.estimates[:, :2] - truth).max() < 0.06
    for shift in SHIFTS.values():
        bench.valves = [valve | shift(valve) for valve in bench.valves]
        steps = bench.steer(35.0)
        assert settled_share(steps) >= 0.95 and max(step.overshoot for step in steps) < 5


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"delay": 0.05}, {"delay": 0.25}),
        ({"delay": 0.3}, {"delay": 0.5}),
        ({"delay": 0.55}, {"delay": 0.35}),
        ({"delay": 0.25}, {"delay": 0.05}),
        ({"delay": 0.4, "dead_band": 0.3}, {"dead_band": 0.45}),
    ],
    ids=str,
)
def test_a_fast_joint_overshoots_by_under_five_degrees_when_its_valve_jumps(before, after):
    bench, targets = fast_joints(SHIPPED_ADAPTIVE, VALVES, before, seed=2)
    bench.valves = [valve | after for valve in bench.valves]
    # A wider dead band has to be felt for, which may take a practice's time.
    wider = after.get("dead_band", 0) > before.get("dead_band", 1)
    error = np.degrees(bench.go_to(targets, PRACTICE if wider else 5.0).errors)
    assert error.min() > -5 and np.abs(error[-1]).max() < 1


def test_a_fast_late_joint_seldom_overshoots_by_five_degrees_when_its_dead_band_narrows():
    bench, targets = fast_joints(SHIPPED_ADAPTIVE, 128, {"delay": 0.4, "dead_band": 0.45}, seed=2)
    bench.valves = [valve | {"dead_band": 0.3} for valve in bench.valves]
    error = np.degrees(bench.go_to(targets, 5.0).errors)
    overshoot = -error.min(axis=0)
    assert (overshoot > 5).mean() < 0.08 and overshoot.max() < 11
    assert (np.abs(error[-1]) < 1).mean() > 0.95


@pytest.mark.parametrize("small_steps", [(1.5,), (1, 2)])
def test_a_short_delay_that_only_slow_motion_has_shown_is_not_relied_on(small_steps):
    bench = Bench(SHIPPED_ADAPTIVE, 64, seed=2)
    prompt = {"delay": 0.1, "retract_dead_band_shift": 0}
    bench.valves = [v | prompt | {"dead_band": v["dead_band"] / 4} for v in bench.valves]
    for target in small_steps:
        bench.go_to(np.radians([target] * 64), 4.0)
    bench.valves = [valve | {"delay": 0.55} for valve in bench.valves]
    overshoot = np.degrees(bench.go_to(np.radians([-22] * 64), 6.0).errors.max(axis=0))
    assert (overshoot > 5).mean() < 0.05 and overshoot.max() < 10


def test_it_steers_a_joint_far_slower_than_the_family_with_a_far_wider_dead_band():
    bench = Bench(SHIPPED_ADAPTIVE, VALVES, seed=2)
    bench.valves = [valve | {"dead_band": 0.8, "rated_flow": 1e-5} for valve in bench.valves]
    for target in (3, -3, 3, 0):
        error = np.degrees(bench.go_to(np.radians([target] * VALVES), 15.0).errors)
    assert np.abs(error[-100:]).max() < 1


@pytest.mark.parametrize(
    ("blocked_by", "least", "most"),
    [("a frozen sensor", 0.005, 0.03), ("the end stop", 0.12, 0.05)],
)
def test_a_blocked_joint_is_not_learnt_as_a_wider_dead_band(blocked_by, least, most):
    bench = Bench(SHIPPED_ADAPTIVE, VALVES, seed=2)
    bench.steer(25.0)
    if blocked_by == "the end stop":
        bench.go_to(np.full(VALVES, bench.plant.models[0].joint.upper - 0.1), 20.0)
    else:
        # A changed valve leaves the filter in doubt, and so quick to learn.
        bench.valves = [valve | SHIFTS["delay shifted by 0.2 s"](valve) for valve in bench.valves]
        bench.steer(10.0)
        bench.policy.frozen_at = bench.angle
    before = bench.policy.estimates
    trace = bench.go_to(bench.angle + np.geomspace(least, 0.3, VALVES), 8.0)
    assert trace.samples.applied_duty[-100:].mean() > 0.5
    assert (bench.policy.estimates - before)[:, 1:3].max() < most


@pytest.mark.parametrize("seed", range(3))
def test_the_driver_finds_a_frozen_sensor_and_no_false_fault(seed):
    random = np.random.default_rng(seed)
    valve = wide_valve(random)
    config = machine(valve=valve)
    loop = ClosedLoop(config, SHIPPED_ADAPTIVE, 2, random, valve)
    loop.reset()
    follow_rows(loop, 60, random)
    assert set(loop.faults()) == {"none"}
    start = loop.angles
    loop.freeze()
    loop.steer(loop.readings + np.radians([2, -30]))
    assert np.abs(loop.run(10) - start).max() < config.hardware.faults.blind_travel
    assert set(loop.faults()) == {"sensor_frozen"}


@pytest.mark.parametrize("steps", [2, 64])
def test_it_passes_the_verdict_on_the_default_plant(steps):
    verdicts = judge({"adaptive": load_controller(SHIPPED_ADAPTIVE)}, Config(), count=steps)
    assert verdicts["adaptive"].faults == ()


def test_it_steers_a_machine_that_shares_no_code_with_the_model():
    machines = [CASES[name][0] for name in ("unequal", "long_delay", "gravity", "engine_speed")]
    results = steer(load_controller(SHIPPED_ADAPTIVE), machines, practice=3)
    assert [result["settled"] for result in results] == [1] * 4
