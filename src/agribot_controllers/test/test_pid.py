"""The PID's law."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agribot_controllers.pid import Pid, PidSettings

quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)
share, gain, value = st.floats(0, 1), st.floats(0, 1e6), st.floats(-10, 10)
pids = st.builds(
    PidSettings, st.floats(0.1, 1e4), gain, gain, gain, share, share, share, share, share, share
)
histories = st.lists(st.tuples(value, value, value), min_size=1, max_size=20)


def run(pid_settings, history):
    """Duties for rows of position, velocity and reference."""
    pid = Pid(pid_settings)
    return [pid.step(*np.array([*row, 0.0])[:, None]).item() for row in history]


def test_by_hand():
    pid = PidSettings(10, 2, 1, 0.5, 0.1, 1, 0.3, 0.2, 0.05, 0.01)
    duties = run(pid, [(0, 0.2, 0.11), (0, 0.4, 0.11), (0, 0.3, 0.01)])
    # The filtered velocity is 0.2, 0.3, 0.3 and the integral 0.01, 0.02, 0.02.
    assert duties == pytest.approx([0.11 + 0.3, 0.07 + 0.3, -0.13 - 0.2])


def test_the_dead_band_offset_rises_over_its_ramp():
    pid = PidSettings(kp=1, dead_band_positive=0.4, dead_band_ramp=0.1)
    assert run(pid, [(0, 0, 0.025), (0, 0, 0)]) == pytest.approx([0.125, 0])


def test_the_integral_does_not_wind_up_in_saturation():
    assert run(PidSettings(kp=5, ki=5), [(0, 0, 1)] * 100 + [(1, 0, 1)])[-2:] == [1, 0]


@quick
@given(pids, histories)
def test_the_duty_is_within_its_range(pid, history):
    assert all(-1 <= duty <= 1 for duty in run(pid, history))


@quick
@given(pids, histories)
def test_a_mirrored_valve_gets_mirrored_duties(pid, history):
    sides = {
        "dead_band_positive": pid.dead_band_negative,
        "dead_band_negative": pid.dead_band_positive,
    }
    mirrored = run(PidSettings(**vars(pid) | sides), -np.array(history))
    assert mirrored == [-duty for duty in run(pid, history)]


@quick
@given(pids, value)
def test_at_rest_on_the_reference_the_valve_is_closed(pid, angle):
    assert run(pid, [(angle, 0, angle)] * 3) == [0, 0, 0]


@quick
@given(pids, histories, st.integers(0, 2), st.sampled_from([math.nan, math.inf, -math.inf]))
def test_a_bad_input_gives_nan_and_leaves_no_trace(pid, history, column, bad):
    row = [bad if index == column else 0.5 for index in range(3)]
    duties = run(pid, [history[0], row, *history[1:]])
    assert math.isnan(duties.pop(1))
    assert duties == run(pid, history)
