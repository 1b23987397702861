"""Commissioning's moves and sums, on the rig behind wrong wiring. These need no ROS."""

import argparse
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from agribot_description import Config, load_config
from agribot_description.schema import updated
from agribot_fmi_system.plant import Episode, Samples
from agribot_fmi_system.rig import RigPlant
from agribot_hardware import _core
from agribot_hardware.limits import effective_hardware
from agribot_hardware.settings import valve_settings
from agribot_rl.live import LiveError
from agribot_rl.live.limits import Limits, guard
from agribot_tools.commissioning import commission_verb
from agribot_tools.commissioning.excitation import check_signs, excite
from agribot_tools.commissioning.pulses import Wheel
from agribot_tools.commissioning.wiring import Wiring, degrees_in, find_wiring, wiring_yaml

JOINT = "front_left_steering_joint"
DEGREE = math.radians(1)
TRAVEL = 20 * DEGREE
BELIEVED = {"zero": 1650.0, "span": 535.0, "sign": 1}


class Machine:
    """Two wheels, whose real driver believes BELIEVED, and an operator who reads half degrees."""

    def __init__(self, zero=1650, span=535, sign=1, valve_sign=1, start=0.0, **parameters):
        self.joints = [JOINT, "other"]
        believed = {
            "transport": "test/Memory",
            "reading": BELIEVED,
            "min_angle": -7,
            "max_angle": 7,
        }
        config = updated(Config(), {"hardware": believed})
        self.hardware = effective_hardware(config, JOINT)
        self._wire, self._interlock, self._now = (
            _core.MemoryTransport(),
            _core.Interlock([JOINT]),
            0.0,
        )
        self._driver = _core.ValveDriver(
            self._interlock, [valve_settings(config)[JOINT]], 100, [self._wire]
        )
        self._interlock.reset()
        self._plant = RigPlant(updated(Config(), {"actuator": {"parameters": parameters}}), 2, 1)
        self._plant.reset([Episode(start, "loose_dirt", seed) for seed in (1, 2)])
        self._wiring = zero, span, sign, valve_sign
        self.angles, self.duties = [start], []
        self.spoil = lambda data: None
        self.guard = guard(Limits(), Limits(), Config(), JOINT)

    def hold(self, duty, cycles):
        zero, span, sign, valve_sign = self._wiring
        rows = []
        for _ in range(cycles):
            self._now += 0.01
            self._driver.command([self.guard.apply(duty[0])], self._now)
            self._driver.write_devices(self._now)
            allowed = np.array([self._wire.duty, duty[1]])
            data = self._plant.step(valve_sign * allowed, 1).data
            self._wire.reading = zero + sign * span * data[0, 0, 0]
            self._driver.read_devices(self._now)
            self._driver.sample(0, self._now)
            data[..., 0] = (zero + sign * span * data[..., 0] - BELIEVED["zero"]) / BELIEVED["span"]
            data[..., 2] = allowed
            self.angles.append(data[0, 0, 3])
            self.duties.append(data[0, 0, 2])
            self.spoil(data)
            self.guard.observe(*data[-1, 0, :3], 0.01)
            rows.append(data)
        assert self._interlock.latched(0).startswith("none")
        return Samples(np.concatenate(rows))

    def wheel(self):
        return Wheel(self, JOINT, self.hardware)

    def operator(self, _question):
        return str(round(2 * math.degrees(self.angles[-1])) / 2)

    def commission(self, operator=None, limits=None):
        return find_wiring(self.wheel(), limits or Limits(-1, 1), TRAVEL, operator or self.operator)

    def farthest(self):
        return np.abs(np.array(self.angles) - self.angles[0]).max()


@pytest.mark.slow
@settings(max_examples=30, phases=[Phase.explicit, Phase.generate])
@example(1397, 480, 1, 1, 0.5, 0.2851868625165311, -0.18281341879089685)  # a pulse cut short
@example(1459, 100, -1, 1, 0.5, 0.2610493369261714, -0.032373256273837026)  # tiny moves
@example(1880, 100, -1, -1, 0.5, 0.29330886636200265, -0.3161401805717383)  # a pulse withheld
@given(
    st.integers(1200, 2100),
    st.sampled_from([100, 480, 535, 3000]),
    st.sampled_from([1, -1]),
    st.sampled_from([1, -1]),
    st.sampled_from([0.0, 0.1, 0.3, 0.38, 0.46, 0.5]),
    st.floats(0.05, 0.3),
    st.floats(-0.4, 0.4),
)
def test_any_wiring_is_found_within_the_travel(zero, span, sign, valve_sign, band, delay, start):
    machine = Machine(zero, span, sign, valve_sign, start, dead_band=band, delay=delay)
    found = machine.commission()
    assert (found.sign, found.valve_sign) == (sign, valve_sign)
    assert found.span == pytest.approx(span, rel=0.03)
    assert found.zero == pytest.approx(zero, abs=span * DEGREE)
    for found_band in (found.dead_band_positive, found.dead_band_negative):
        # Half the hysteresis lies on top, and a coarse sensor needs a longer move.
        assert band <= found_band <= band + (0.06 if span > 100 else 0.09)
    assert machine.farthest() < TRAVEL and abs(machine.angles[-1] - start) < 5 * DEGREE
    assert np.abs(machine.duties).max() < machine.hardware.faults.clear_duty


@pytest.mark.parametrize(("question", "slip"), [(0, -1), (1, -1), (1, 10), (2, 0.5), (3, -1)])
def test_one_wrong_answer_is_noticed_and_asked_again(question, slip):
    machine, asked = Machine(span=480, sign=-1, start=0.05), []

    def operator(text):
        asked.append(text)
        angle = float(machine.operator(text))
        return str(slip * angle if len(asked) == question + 1 else angle)

    found = machine.commission(operator)
    assert len(asked) > 4 and found.sign == -1 and found.span == pytest.approx(480, rel=0.03)
    assert machine.farthest() < TRAVEL


def freeze(data):
    data[:, 0, 0] = 0.1


def cross(data):
    data[..., 0] = data[:, ::-1, 0].copy()


def block(data):
    data[:, 0, 2] = 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (freeze, "shows no motion"),
        (cross, "moves the sensor of other"),
        (block, "reading.zero to 16"),
    ],
)
def test_a_broken_machine_is_named_before_the_wheel_has_gone_far(spoil, message):
    machine = Machine()
    machine.spoil = spoil
    with pytest.raises(LiveError, match=message):
        machine.commission()
    assert machine.farthest() < 10 * DEGREE


def test_pulses_that_get_lost_are_repeated():
    machine, count = Machine(), itertools.count()
    whole = machine.hold
    machine.hold = lambda duty, cycles: whole(duty * (duty.any() and next(count) % 2), cycles)
    found = machine.commission()
    assert found.dead_band_positive == pytest.approx(0.42, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("late", [30, 60, 85])
def test_samples_that_come_late_are_waited_for(late):
    machine = Machine(dead_band=0.46, delay=0.16)
    whole, queue = machine.hold, list(machine.hold(np.zeros(2), late).data)

    def hold(duty, cycles):
        queue.extend(whole(duty, cycles).data)
        return Samples(np.array([queue.pop(0) for _ in range(cycles)]))

    machine.hold = hold
    found = machine.commission()
    assert (found.sign, found.valve_sign) == (1, 1) and found.span == pytest.approx(535, rel=0.03)
    assert 0.46 <= found.dead_band_positive <= 0.52 and machine.farthest() < TRAVEL


def test_a_withheld_duty_is_freed_by_moving_back_and_a_soft_stop_is_not():
    machine, withheld = Machine(), [True]
    whole = machine.hold

    def hold(duty, cycles):
        withheld[0] &= duty[0] >= 0
        return whole(duty * (not withheld[0]), cycles)

    machine.hold = hold
    wheel = machine.wheel()
    assert wheel.pulse(0.5) > wheel.least_motion
    machine.hold = lambda duty, cycles: whole(np.minimum(duty, 0), cycles)
    with pytest.raises(LiveError, match="soft stop"):
        wheel.pulse(0.5)
    assert machine.farthest() < 10 * DEGREE


def test_a_wheel_near_its_limit_is_not_moved():
    machine = Machine(start=0.3)
    with pytest.raises(LiveError, match="room each way"):
        machine.commission(limits=Limits(-1, 0.4))
    assert not any(machine.duties)


def test_the_excitation_reaches_full_duty_both_ways_inside_its_window():
    machine, window = Machine(), Limits(-TRAVEL, TRAVEL)
    machine.guard = guard(window, Limits(), Config(), JOINT)
    wheel = machine.wheel()
    motion = check_signs(wheel)
    excite(wheel, motion, window, 60)
    duties = np.array(machine.duties)
    assert machine.farthest() < TRAVEL and len(np.unique(duties.round(2))) > 25
    for full in (1, -1):
        assert np.convolve(duties == full, np.ones(25)).max() == 25
    machine.spoil = freeze
    with pytest.raises(LiveError, match="no longer follows"):
        excite(machine.wheel(), motion, window, 60)


@pytest.mark.parametrize("wrong", ["sign", "valve_sign"])
def test_no_excitation_starts_with_a_wrong_sign(wrong):
    machine = Machine(**{wrong: -1})
    with pytest.raises(LiveError, match="a sign in the launched config is wrong"):
        check_signs(machine.wheel())
    assert machine.farthest() < 3 * DEGREE


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        *(("-12.5", -12.5), ("\N{MINUS SIGN}12,5 °", -12.5), ("+ 3deg", 3), (".5", 0.5), ("0", 0)),
        *((text, None) for text in ("", "yes", "nan", "inf", "1e3", "0.2 rad", "1 2", "5000")),
    ],
)
def test_angles_are_read_as_people_type_them(text, degrees):
    assert degrees_in(text) == degrees


@pytest.mark.parametrize(("transport", "band"), [("pwm", 0.44), ("isobus", 0.38)])
def test_the_config_loads_and_leaves_a_can_valves_flow_alone(transport, band, write):
    name = 'left: "wheel" #1'
    found = {name: Wiring(-1, -1, 4294967000.25, 1e-4, 0.45, 0.44, 0.0, 0.5)}
    robot = write(f"robot: {{steering_joints: ['{name}']}}", "robot.yaml")
    hardware = (
        load_config([robot, write(wiring_yaml(found, {name: transport}))]).for_joint(name).hardware
    )
    assert (hardware.valve_sign, hardware.reading.sign, hardware.dead_band) == (-1, -1, band)
    assert (hardware.reading.zero, hardware.reading.span) == (4294967000.25, 1e-4)


@pytest.mark.parametrize(("text", "degrees"), [("20", 20), ("12.5deg", 12.5), ("0.35rad", 20.05)])
def test_travel_is_in_degrees_unless_it_names_radians(text, degrees, cli, tmp_path):
    parser = argparse.ArgumentParser()
    commission_verb.add_arguments(parser)
    travel = parser.parse_args(["--out", "out", "--travel", text]).travel
    assert math.degrees(travel) == pytest.approx(degrees, abs=0.01)
    assert "0.35rad" in cli("commission", "--out", tmp_path, "--travel", "0.35").err


def test_it_imports_nothing_that_a_robot_lacks():
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(sys.argv[1:]))\n"
        "from agribot_tools.commissioning import commission_verb, machine, results"
    )
    absent = ["gymnasium", "fmpy", "torch", "jax", "gz", "mujoco", "onnxruntime"]
    subprocess.run([sys.executable, "-c", script, *absent], check=True)
