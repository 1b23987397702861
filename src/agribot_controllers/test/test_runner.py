"""When a law runs and what it sees. The plugins use the same SteeringLoop."""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agribot_controllers import ControllerError
from agribot_controllers.runner import JointSetup, Runner, described_limits

quick = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


class Spy:
    control_rate = 20

    def __init__(self):
        self.calls, self.answer = [], 0.5

    def reset(self, size):
        self.calls.append("reset")

    def step(self, *signals):
        self.calls.append(tuple(signal.item() for signal in signals))
        return self.answer


@pytest.fixture
def make(monkeypatch):
    def runner_and_spy():
        spy = Spy()
        monkeypatch.setitem(sys.modules, "spies", SimpleNamespace(Spy=lambda: spy))
        return Runner([JointSetup("a", "spies:Spy", -1, 1)], 100), spy

    return runner_and_spy


def cycle(runner, number, position=0.0, applied=0.0):
    return runner.cycle(number / 100, {"a": (position, 0.0, applied)}).item()


@pytest.mark.parametrize("wait", range(1, 7))
def test_the_first_reference_meets_a_fresh_law_at_once_and_later_ones_wait(make, wait):
    runner, spy = make()
    assert [cycle(runner, n, 0.001 * n, math.nan) for n in range(wait)] == [0] * wait
    runner.set_reference(["a"], [0.5])
    for n in range(11):
        assert cycle(runner, wait + n, applied=n) == 0.5
        runner.set_reference(["a"], [0.25])
    assert spy.calls == ["reset", (0, 0, 0.5, 0), (0, 0, 0.25, 3), (0, 0, 0.25, 8)]


def test_a_held_joint_that_creeps_is_steered_back(make):
    runner, spy = make()
    angles = [math.nan, 0.5, 0.509, 0.511]
    assert [cycle(runner, n, angle) for n, angle in enumerate(angles)] == [0, 0, 0, 0.5]
    assert spy.calls == ["reset", (0.511, 0, 0.5, 0)]


def test_a_lost_sensor_closes_the_valve_at_once_and_the_law_starts_anew(make):
    runner, spy = make()
    runner.set_reference(["a"], [0.5])
    assert [cycle(runner, n, angle) for n, angle in enumerate([0, math.inf, 0])] == [0.5, 0, 0.5]
    assert spy.calls == ["reset", (0, 0, 0.5, 0)] * 2


@quick
@given(st.lists(st.sampled_from([0, 0.3, 1, 1.7, 2]), min_size=20, max_size=200))
def test_uneven_and_zero_periods_do_not_change_the_rate(make, periods):
    runner, spy = make()
    runner.set_reference(["a"], [0.5])
    for number in np.cumsum([0, *periods]):
        cycle(runner, number)
    assert len(spy.calls) - 2 == pytest.approx(sum(periods) / 5, abs=1)


@pytest.mark.parametrize("jump", [-1000, 1000])
def test_a_clock_that_jumps_restarts_the_law(make, jump):
    runner, spy = make()
    runner.set_reference(["a"], [0.5])
    for number in (0, jump, jump + 1, jump + 2):
        cycle(runner, number)
    assert spy.calls == ["reset", (0, 0, 0.5, 0)] * 2


@quick
@given(st.floats() | st.floats(-1, 1), st.floats() | st.floats(-1, 1))
def test_only_references_within_every_limit_are_taken(policy_file, a, b):
    policy = str(policy_file())
    runner = Runner([JointSetup("a", policy, lower=-0.5), JointSetup("b", policy)], 100)
    runner.describe({"a": (-2, 2), "b": (-2, 0.25)})
    if -0.5 <= a <= 0.9 and -0.9 <= b <= 0.25:
        runner.set_reference(["b", "a"], [b, a])
        assert runner.reference.tolist() == [a, b]
    else:
        with pytest.raises(ValueError, match="takes"):
            runner.set_reference(["b", "a"], [b, a])
        assert np.isnan(runner.reference).all()


def test_limits_come_from_the_description(pid_file):
    runner = Runner([JointSetup("a", str(pid_file())), JointSetup("b", str(pid_file(kp=2)))], 100)
    with pytest.raises(ValueError, match="not known"):
        runner.set_reference(["a"], [0.0])
    urdf = """<robot><joint name="a" type="revolute"><limit lower="-1" upper="1"/></joint>
        <joint name="b" type="continuous"><limit effort="1"/></joint></robot>"""
    runner.describe(described_limits(urdf))
    for names, angles in ((["a"], [1.1]), (["b"], [math.inf]), (["a", "a"], [0, 0]), (["a"], [])):
        with pytest.raises(ValueError):
            runner.set_reference(names, angles)
    runner.set_reference(["a", "b"], [1.0, 7.0])
    assert runner.cycle(0, {"a": (0, 0, 0), "b": (7.25, 0, 0)}).tolist() == [0.5, -0.5]


@pytest.mark.parametrize("answer", [math.nan, math.inf, None, [0, 0], "open"])
def test_a_class_that_misbehaves_is_an_error(make, answer):
    runner, spy = make()
    spy.answer = answer
    runner.set_reference(["a"], [0.5])
    with pytest.raises(ControllerError, match="spies:Spy"):
        cycle(runner, 0)


@pytest.mark.parametrize("rate", [30, 200, 0, -20, math.nan, math.inf, "20"])
def test_the_managers_rate_must_be_a_multiple(make, monkeypatch, rate):
    monkeypatch.setattr(Spy, "control_rate", rate)
    with pytest.raises(ControllerError, match="Hz"):
        make()
