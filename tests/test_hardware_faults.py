"""The fault matrix: hardware.launch.py against the virtual valve, judged by what the device saw.

Latencies are counted in manager cycles, so that a manager that is kept waiting is not blamed.
"""

import os
import signal
import time

import numpy as np
import pytest

from agribot_description.sections.hardware import Faults
from tests.launched_robot import needs_ros
from tests.rehearsal import BOTH_TRANSPORTS, DEVICE_TIMEOUT, JOINTS, ON, SAMPLE, rehearsal

pytestmark = [needs_ros, pytest.mark.slow, pytest.mark.realtime]
RATE = 100
# Cycles to detection. A timeout is noticed in the cycle after it, and a count may be one off.
AT_ONCE = 3
SENSOR_TIMEOUT = round(Faults.sensor_timeout * RATE) + 2
VALVE_TIMEOUT = round(Faults.valve_timeout * RATE) + 2
MOTION = round((Faults.motion_delay + 0.5) * RATE)
# transport, what is injected, what the driver must call it, and how soon
MATRIX = [
    *(
        (transport, *row)
        for transport in ON
        for row in (
            ("sensor_open", "sensor_range", AT_ONCE),
            ("sensor_short", "sensor_range", AT_ONCE),
            ("sensor_jump", "sensor_jump", AT_ONCE),
            ("sensor_silent", "sensor_silent", SENSOR_TIMEOUT),
            ("garbage", "sensor_silent", SENSOR_TIMEOUT),
            ("partial", "sensor_silent", SENSOR_TIMEOUT),
            ("sensor_frozen", "sensor_frozen", MOTION),
        )
    ),
    ("isobus", "sensor_error", "sensor_fault", AT_ONCE),
    ("isobus", "valve_error", "valve_fault", AT_ONCE),
    ("isobus", "valve_code", "valve_fault", AT_ONCE),
    ("isobus", "valve_silent", "valve_silent", VALVE_TIMEOUT),
]
# A reset cannot know that these last until the wheel is driven again.
UNSEEN_AT_REST = ("sensor_frozen", "reversed_motion")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with rehearsal(tmp_path_factory.mktemp("faults"), BOTH_TRANSPORTS) as run:
        yield run


@pytest.fixture
def run(shared):
    began = time.time()
    yield shared
    shared.valve.set_faults()
    assert not shared.valve.events("violation", began)


def assert_closes(run, began, cycles, joints=JOINTS):
    closed = run.zero_on_wire(joints, began)
    detected = run.detection(began)
    seen, sent = run.cycles_between(began, detected), run.cycles_between(detected, closed)
    print(f"detected in {seen} cycles of {cycles}; zero on the wire {sent} cycles later")
    assert seen <= cycles and sent <= 3


def assert_latches(run, joint, code):
    """It is reported, keeps the states flowing, and outlasts its cause."""
    run.robot.wait(lambda: run.state(joint) | {"state": "fault", "fault": code} == run.state(joint))
    if code not in UNSEEN_AT_REST:
        run.catch_up()
        run.robot.cycles(100 if code == "sensor_jump" else 1)  # no jump may heal with time
        refusal = run.robot.trigger("reset")
        assert not refusal.success and any(name in refusal.message for name in JOINTS)
    states = run.robot.heard["joint_states"]
    count = len(states)
    run.robot.wait(lambda: len(states) > count + 5)
    assert np.isfinite(states[-1].position).all()
    run.valve.set_faults()
    run.assert_closed_for(20)
    assert run.state(joint)["fault"] == code


@pytest.mark.parametrize(("transport", "fault", "code", "cycles"), MATRIX)
def test_a_fault_in_motion_closes_every_valve_and_latches(run, transport, fault, code, cycles):
    joint = ON[transport][0]
    run.drive()
    assert_closes(run, run.valve.set_faults(f"{fault} {joint}"), cycles)
    assert_latches(run, joint, code)


@pytest.mark.parametrize("transport", ON)
@pytest.mark.parametrize(
    ("fault", "code", "cycles"),
    [
        # After a smaller command, the driver gives the clear one a second trial.
        ("valve_stuck", "sensor_frozen", 2 * MOTION),
        ("hoses_swapped", "reversed_motion", MOTION),
    ],
)
def test_a_wheel_that_does_not_follow_a_clear_command_is_stopped(
    run, transport, fault, code, cycles
):
    joint = ON[transport][1]
    run.rest()
    injected = run.valve.set_faults(f"{fault} {joint}")
    run.steer_far()

    def clear_commands():
        commands = run.valve.events("command", injected, joint=joint)
        return [event for event in commands if abs(event["duty"]) >= Faults.clear_duty]

    assert_closes(run, run.valve.wait(clear_commands)[0]["time"], cycles)
    assert_latches(run, joint, code)


@pytest.mark.parametrize(("transport", "code"), [("pwm", "output_failed"), ("isobus", "bus_lost")])
def test_an_unplugged_device_closes_by_itself_and_can_come_back(run, transport, code):
    run.drive()
    began = run.valve.set_faults(f"unplugged {ON[transport][0]}")
    assert_closes(run, began, AT_ONCE, [joint for joint in JOINTS if joint not in ON[transport]])
    # The driver holds the enable line once it has seen the fault.
    since = run.detection(began) if transport == "pwm" else began
    assert run.timed_out(ON[transport], since) <= DEVICE_TIMEOUT[transport] + 2 * SAMPLE
    run.robot.wait(lambda: run.state(ON[transport][0]).get("fault") == code)
    assert not run.robot.trigger("reset").success
    run.zero_on_wire(ON[transport], run.valve.set_faults())
    run.assert_closed_for(20)
    run.drive()


def test_noise_between_good_readings_is_no_fault(run):
    run.drive()
    began = run.valve.set_faults("noise")
    run.catch_up()
    run.robot.cycles(80)
    assert {run.state(joint)["state"] for joint in JOINTS} == {"ok"}
    assert not run.valve.events("timeout", began)


def test_the_estop_closes_every_valve_until_a_reset(run):
    run.drive()
    asked = time.time()
    assert run.robot.trigger("estop").success
    answered, closed = time.time(), run.zero_on_wire(JOINTS, asked)
    assert run.cycles_between(min(answered, run.detection(asked)), closed) <= 3
    run.robot.status(JOINTS[0], "estop")
    run.assert_closed_for(20)


def test_a_stopped_controller_closes_the_valves_without_latching(run):
    run.drive()
    asked = time.time()
    run.robot.switch(deactivate_controllers=["pid_controller"])
    try:
        answered, closed = time.time(), run.zero_on_wire(JOINTS, asked)
        assert run.cycles_between(min(answered, run.detection(asked)), closed) <= 3
        run.assert_closed_for(20)
    finally:
        run.robot.switch(activate_controllers=["pid_controller"])
    run.steer_far()
    run.valve.wait(lambda: all(run.valve.duties().values()))


@pytest.fixture
def command(run):
    """command(duty) sends one raw duty to every joint, past the controller's own limits."""
    from sensor_msgs.msg import JointState

    run.rest()
    publisher = run.robot.node.create_publisher(JointState, "steering/duty_command", 1)
    names = ["pid_controller"], ["duty_forwarder"]
    run.robot.switch(deactivate_controllers=names[0], activate_controllers=names[1])
    yield lambda duty: publisher.publish(JointState(name=JOINTS, effort=[duty] * 4))
    run.robot.switch(deactivate_controllers=names[1], activate_controllers=names[0])
    run.robot.node.destroy_publisher(publisher)


def test_full_duty_stops_short_of_the_soft_end_stop_and_can_back_out(run, command):
    limit, began = run.config.hardware.max_angle, time.time()

    def all_reach(duty, condition):
        run.valve.wait(lambda: command(duty) or all(map(condition, run.valve.angles().values())))

    all_reach(1.0, lambda angle: angle > limit - 0.3)
    for _ in range(50):
        command(1.0)
        run.robot.cycles(3)
    furthest = max(max(state["angle"]) for state in run.valve.events("state", began))
    print(f"stopped {np.degrees(limit - furthest):.1f} deg short")
    assert furthest <= limit
    all_reach(-1.0, lambda angle: angle < limit - 0.5)


def test_the_frames_are_the_published_ones_and_a_missing_command_closes(run, command):
    j1939 = pytest.importorskip("j1939")
    began, duty = time.time(), 0.38 + 0.6 * (0.95 - 0.38)
    sign = -1 if run.valve.angles()[JOINTS[2]] > 0 else 1
    # The first joint on the bus is valve 2, and the second is wired the other way round.
    states = ("31", "32")[::sign]
    frames = [f"0CFE3{2 + i}22#96FF{state}FFFFFFFFFF" for i, state in enumerate(states)]

    def arrived():
        command(sign * duty)
        return all(run.valve.events("frame", began, frame=frame) for frame in frames)

    run.valve.wait(arrived)
    last = time.time()
    forwarder_timeout = 25  # cycles
    assert run.cycles_between(last, run.zero_on_wire(JOINTS, last)) <= forwarder_timeout + 3
    assert run.valve.events("command", began, joint=JOINTS[0])[0]["duty"] == pytest.approx(
        sign * duty
    )

    opening = [event["command"] for event in run.valve.events("adapter")][:3]
    assert opening == ["C", "S5", "O"]
    seen = [event["frame"] for event in run.valve.events("frame")]
    assert {"603#2B0062000A000000", "000#0103", "0CFE3222#00FF30FFFFFFFFFF"} <= set(seen)
    header = j1939.MessageId(can_id=int(frames[0][:8], 16))
    assert (header.priority, header.parameter_group_number, header.source_address) == (3, 65074, 34)
    claim = next(frame for frame in seen if frame.startswith("18EEFF22#"))
    name = j1939.Name(bytes=list(bytes.fromhex(claim[9:])))
    assert (name.identity_number, name.function, name.industry_group) == (1, 16, 2)


def test_a_hung_host_is_cut_off_by_the_devices(run):
    run.drive()
    manager = run.pid("ros2_control_node")
    os.kill(manager, signal.SIGSTOP)
    try:
        hung = time.time()
        for transport, joints in ON.items():
            seconds = run.timed_out(joints, hung)
            print(f"{transport}: closed {seconds} s after SIGSTOP")
            assert seconds <= DEVICE_TIMEOUT[transport] + SAMPLE
    finally:
        os.kill(manager, signal.SIGCONT)
    run.drive()


def test_a_lost_address_closes_every_valve_and_silences_the_driver(run):
    """Last, because no reset brings the address back."""
    run.drive()
    began = run.valve.set_faults("address_conflict")
    assert_closes(run, began, AT_ONCE)
    run.robot.wait(lambda: run.state(ON["isobus"][0]).get("fault") == "bus_lost")
    run.timed_out(ON["isobus"], began)
    frames = [event["frame"] for event in run.valve.events("frame", began)]
    given_up = next(i for i, frame in enumerate(frames) if frame.startswith("18EEFFFE#"))
    assert not any(frame.startswith("0CFE") for frame in frames[given_up:])
    assert not run.robot.trigger("reset").success
