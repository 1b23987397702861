"""The plugins under the real controller manager. Joints stand still unless a test moves them."""

import json
import math
import subprocess
import time

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.realtime]
FORWARD = "forward_command_controller/ForwardCommandController"


@pytest.fixture
def both(robot, pid_file, policy_file):
    """A PID with a gain of 0.5, as the fallback of a policy with 1 that fails above 0.7 rad."""
    assert robot.load("pid", "PidController", file=pid_file())
    assert robot.load("policy", "PolicyController", "pid", file=policy_file(nan_above=0.7))
    return robot


@pytest.mark.parametrize(("name", "gain"), [("pid", 0.5), ("policy", 1.0)])
def test_holds_steers_stops_and_restarts_without_a_kick(both, name, gain):
    both.move(0.25, -0.25)
    both.switch(on=[name])
    both.duty_stays(0, 0)
    request = both.next("requested", 1)[0]
    assert (request.header.frame_id, list(request.position)) == (name, [0.25, -0.25])
    both.move(0.125, -0.25)
    both.duty_becomes(0.125 * gain, 0)
    both.steer(0.625, -0.5)
    both.duty_becomes(0.5 * gain, -0.25 * gain)
    both.send_reference(0.0, 7.0, names=["right", "someone_elses"])
    both.duty_becomes(0.5 * gain, 0.25 * gain)
    both.switch(off=[name])
    both.send_reference(0.5, 0.5)
    both.duty_stays(0, 0)
    both.switch(on=[name])
    both.duty_stays(0, 0)


def test_bad_references_are_ignored_whole(both):
    both.switch(on=["policy"])
    both.steer(0.25, 0.25)
    for bad in (math.nan, math.inf, -0.95):
        both.send_reference(0.5, bad)
    both.status("policy", "right takes -0.9 to 0.9 rad, not -0.95")
    both.send_reference(0.5)
    both.send_reference(0.5, 0.5, names=["left", "left"])
    both.send_reference(0.5, names=["lefty"])
    assert both.status("policy", "names none of left, right").values[0].value == "6"
    both.duty_stays(0.25, 0.25)


def test_switching_both_ways_and_falling_back_keep_the_reference(both):
    both.switch(on=["pid"])
    both.steer(0.5, -0.5)
    both.switch(on=["policy"], off=["pid"])
    both.duty_becomes(0.5, -0.5)
    both.steer(0.25, -0.5)
    both.switch(on=["pid"], off=["policy"])
    both.duty_becomes(0.125, -0.25)
    both.switch(on=["policy"], off=["pid"])
    both.duty_becomes(0.25, -0.5)
    both.send_reference(0.75, 0.25)
    both.duty_becomes(0.375, 0.125)
    assert both.active() == ["pid"]
    assert both.status("policy", "no finite duty").level == b"\x02"


def test_a_stale_or_untrained_reference_is_not_inherited(both):
    both.switch(on=["pid"])
    both.steer(-0.95, 0.5)
    both.switch(on=["policy"], off=["pid"])
    both.duty_stays(0, 0)
    both.status("policy", "out of range")
    both.steer(0.5, 0.5)
    both.switch(off=["policy"])
    both.next("applied", 100)
    both.switch(on=["pid"])
    both.duty_stays(0, 0)


def test_a_chain_steers_and_its_fallback_holds_the_present_angle(both):
    inputs = ["policy/left", "policy/right"]
    assert both.load("upstream", FORWARD, joints=inputs, interface_name="position")
    both.switch(on=["policy", "upstream"])
    both.duty_stays(0, 0)
    both.repeat(lambda: both.forward("upstream", 0.5, -0.25), lambda: both.applies(0.5, -0.25))
    both.send_reference(0.125, 0.125)
    both.forward("upstream", 0.25, -2.0)
    both.status("policy", "out of range")
    both.duty_stays(0.5, -0.25)
    both.forward("upstream", 0.75, 0.0)
    both.until(lambda: both.active() == ["pid"])
    both.duty_stays(0, 0)


def test_each_file_runs_at_its_rate_from_a_fresh_state(robot, policy_file):
    slow = policy_file(gain=0.0, drift=2**-13, control_rate="10")
    fast = policy_file(gain=0.0, drift=2**-13, control_rate="50")
    assert robot.load(
        "policy", "PolicyController", file=slow, per_joint={"right": {"file": str(fast)}}
    )
    robot.switch(on=["policy"])
    robot.duty_stays(0, 0)
    robot.steer(0.5, 0.5)
    ticks = [[round(duty * 2**13) for duty in m.effort] for m in robot.next("requested", 60)]
    assert all(left == right // 5 for left, right in ticks)
    assert ticks[-1][0] - ticks[0][0] >= 5


def test_a_policy_sees_the_applied_duty(robot, policy_file):
    assert robot.load("policy", "PolicyController", file=policy_file(echo=0.5))
    robot.switch(on=["policy"])
    robot.steer(0.25, -0.25)
    robot.duty_becomes(0.5, -0.5)
    # Each tick halves the way to 0.5, if its mean covers exactly the last period.
    assert {m.effort[0] for m in robot.heard["requested"]} <= {0.5 - 0.5**n for n in range(60)}


@pytest.mark.parametrize(("name", "gain"), [("pid", 0.5), ("policy", 1.0)])
def test_after_arming_the_present_angle_is_held_until_a_new_reference(both, name, gain):
    both.switch(on=[name])
    both.steer(0.5, 0.5)
    both.arm(False)
    both.move(0.25, -0.25)
    both.send_reference(0.625, 0.625)
    both.duty_stays(0, 0)
    both.arm()
    both.duty_stays(0, 0)
    assert list(both.next("requested", 1)[0].position) == [0.25, -0.25]
    both.send_reference(0.5, 0.0)
    both.duty_becomes(0.25 * gain, 0.25 * gain)


def test_after_arming_a_chained_reference_counts_once_it_changes(both):
    assert both.load(
        "upstream", FORWARD, joints=["pid/left", "pid/right"], interface_name="position"
    )
    both.switch(on=["pid", "upstream"])
    both.repeat(lambda: both.forward("upstream", 0.5, 0.5), lambda: both.applies(0.25, 0.25))
    both.arm(False)
    both.arm()
    both.duty_stays(0, 0)
    both.repeat(lambda: both.forward("upstream", 0.25, 0.5), lambda: both.applies(0.125, 0))


def test_a_shadow_follows_the_controller_in_command_and_drives_nothing(both, policy_file):
    assert both.load("shadow", "PolicyController", file=policy_file(), shadow=True)
    both.switch(on=["pid"])
    both.steer(0.5, -0.5)
    both.switch(on=["shadow"])
    assert list(both.next("shadow", 10)[-1].effort) == [0.5, -0.5]
    both.duty_stays(0.25, -0.25)
    assert not both.controllers()["shadow"].claimed_interfaces
    assert {m.header.frame_id for m in both.heard["requested"]} == {"pid"}


def test_a_pid_file_works_as_a_parameter_file(robot, pid_file):
    gains = pid_file(kp=2, control_rate=50, dead_band_positive=0.25)
    assert robot.load("pid", "PidController", params_file=gains, per_joint={"left": {"lower": 0}})
    robot.switch(on=["pid"])
    robot.steer(0.25, -0.25)
    robot.duty_becomes(0.75, -0.5)
    robot.send_reference(-0.125, 0.0)
    robot.status("pid", "left takes 0 to 1 rad")


def test_the_command_interface_can_be_renamed(robot, pid_file):
    assert robot.load("pid", "PidController", file=pid_file(), command_interface="effort")
    robot.switch(on=["pid"])
    assert sorted(robot.controllers()["pid"].claimed_interfaces) == ["left/effort", "right/effort"]


def test_bad_setups_refuse_to_configure(robot, pid_file, policy_file):
    good = pid_file()
    cases = [
        ("PidController", {"file": pid_file(control_rate=30.0)}, "100 Hz is no multiple"),
        ("PidController", {"file": pid_file(kp=-1.0)}, ":5: kp must be"),
        ("PidController", {"params_file": pid_file(kd=-1.0)}, "parameters: kd must be"),
        ("PidController", {}, "no PID to run"),
        ("PidController", {"file": good, "joints": ["lift"]}, "has no joint lift"),
        ("PidController", {"file": good, "per_joint": {"left": {"lower": 2.0}}}, "no angle left"),
        ("PidController", {"file": good, "per_joint": {"left": {"low": 0.0}}}, "low is unknown"),
        ("PidController", {"file": good, "update_rate": 20}, "every cycle of the manager"),
        ("PolicyController", {"file": policy_file(control_rate="200")}, "runs at 200 Hz"),
        ("PolicyController", {"file": policy_file(trace="0 0 0 0 1")}, "self-check"),
        ("PolicyController", {"file": "missing.onnx"}, "missing.onnx: No such file"),
        ("PolicyController", {}, "no policy to run"),
    ]
    for number, (kind, parameters, message) in enumerate(cases):
        assert not robot.load(f"bad{number}", kind, **parameters), message
        assert message in robot.log()


def test_the_forwarder_closes_each_valve_whose_commands_stop(robot):
    from sensor_msgs.msg import JointState

    def command(**duties):
        message = JointState(name=list(duties), effort=list(duties.values()))
        return lambda: robot.send("steering/duty_command", message)

    assert robot.load("forwarder", "DutyForwarder", timeout=1)
    robot.switch(on=["forwarder"])
    robot.repeat(command(right=-3.0, left=0.5), lambda: robot.applies(0.5, -1))
    robot.repeat(command(left=0.25), lambda: robot.applies(0.25, 0))
    robot.duty_becomes(0, 0)
    robot.status("forwarder", "have stopped")
    robot.repeat(command(left=0.5, right=0.5), lambda: robot.applies(0.5, 0.5))
    robot.arm(False)
    command(left=0.5, right=0.5)()
    robot.next("applied", 10)
    robot.arm()
    assert not any(any(message.effort) for message in robot.next("applied", 10))
    robot.repeat(command(left=0.5, right=0.5), lambda: robot.applies(0.5, 0.5))
    robot.switch(off=["forwarder"])
    command(left=0.5, right=0.5)()
    robot.duty_stays(0, 0)
    robot.switch(on=["forwarder"])
    robot.duty_stays(0, 0)


@pytest.mark.parametrize("ahead", [0, -3600])
def test_the_forwarder_counts_the_time_that_a_command_was_held_up(robot, ahead):
    def command(duty, late):
        send(time.time_ns() + round(1e9 * (ahead - late)), duty, duty)

    assert robot.load("forwarder", "DutyForwarder", timeout=5)
    robot.switch(on=["forwarder"])
    send = robot.late_sender("steering/duty_command")
    robot.repeat(lambda: command(0.5, 0), lambda: robot.applies(0.5, 0.5))
    robot.heard["applied"].clear()
    command(1.0, 6)
    robot.until(lambda: robot.applies(0, 0))
    assert not any(1.0 in message.effort for message in robot.heard["applied"])


@pytest.mark.parametrize("native", [True, False])
def test_updates_allocate_nothing(executable, ros_environment, pid_file, policy_file, native):
    """Only ONNX Runtime does, where a policy has an operator that needs it."""
    unusual = [
        ("Sub(root, root)", "Sub(angle, angle)"),
        ("    zero_or", "    angle = Atan(root)\n    zero_or"),
    ]
    policy = policy_file(edits=[] if native else unusual)
    words = [executable("update_benchmark"), pid_file(), policy, "10"]
    done = subprocess.run(words, env=ros_environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["pid"]["allocations"] == result["policy"]["allocations"] == 0
    assert result["four_wheel_steering"]["allocations"] == 0
    assert (result["policy"]["onnxruntime_allocations"] == 0) == native
