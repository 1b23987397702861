"""steering_node as a process, through DutyForwarder under the real controller manager."""

import signal
import time
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.realtime]
EXAMPLES = Path(__file__).parents[1] / "examples"
CONFIGURE, CLEANUP, ACTIVATE, DEACTIVATE = 1, 2, 3, 4


@pytest.fixture
def start(robot, pid_file):
    assert robot.load("pid", "PidController", file=pid_file(kp=0.25))
    assert robot.load("forwarder", "DutyForwarder", "pid")
    robot.switch(on=["forwarder"])
    usual = {"joints": ["left", "right"], "autostart": True}
    return lambda source, **more: robot.run("steering_node", controller=source, **usual | more)


def change(robot, number):
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState

    service = "steering_node/change_state"
    return robot.call(ChangeState, service, transition=Transition(id=number)).success


def steer(robot, angles, duties):
    robot.repeat(lambda: robot.send_reference(*angles), lambda: robot.applies(*duties))


def test_the_lifecycle_with_a_pid_and_then_a_new_policy(robot, start, pid_file, policy_file):
    robot.move(0.25, 0.0)
    node = start(pid_file(), autostart=False, per_joint={"left": {"lower": 0}})
    assert change(robot, CONFIGURE) and change(robot, ACTIVATE)
    request = robot.next("requested", 1)[0]
    assert (request.header.frame_id, list(request.position)) == ("steering_node", [0.25, 0.0])
    robot.duty_stays(0, 0)
    steer(robot, (0.75, -0.25), (0.25, -0.125))
    robot.send_reference(-0.5, 0.0)
    robot.status("steering_node", "left takes 0 to 1 rad, not -0.5")
    assert change(robot, DEACTIVATE)
    robot.duty_becomes(0, 0)
    assert change(robot, ACTIVATE)
    robot.duty_stays(0, 0)

    assert change(robot, DEACTIVATE) and change(robot, CLEANUP)
    robot.set("steering_node", controller="missing.onnx")
    assert not change(robot, CONFIGURE)
    robot.set("steering_node", controller=str(policy_file()))
    assert change(robot, CONFIGURE) and change(robot, ACTIVATE)
    steer(robot, (0.75, -0.25), (0.5, -0.25))
    node.send_signal(signal.SIGINT)
    robot.duty_becomes(0, 0)
    assert node.wait(60) == 0
    assert "Traceback" not in robot.log()


def test_the_valves_close_when_the_node_with_a_users_class_dies(robot, start):
    node = start("bang_bang:BangBang", cwd=EXAMPLES)
    steer(robot, (0.5, -0.5), (0.6, -0.6))
    node.kill()
    robot.duty_becomes(0, 0)


def test_the_pid_takes_over_from_a_policy_that_returns_nan(robot, start, policy_file):
    start(policy_file(nan_above=0.7))
    steer(robot, (0.5, 0.5), (0.5, 0.5))
    robot.send_reference(0.75, 0.5)
    robot.duty_becomes(0.1875, 0.125)
    assert robot.active() == ["pid"]
    robot.status("steering_node", "not finite")


@pytest.mark.parametrize(("ahead", "late"), [(0, 0), (0, 2.5), (3600, 0)])
@pytest.mark.parametrize("name", ["steering_node", "pid"])
def test_a_reference_that_an_arming_overtakes_moves_nothing(
    robot, start, pid_file, name, ahead, late
):
    def clock(offset=ahead):
        return time.time_ns() + offset * 10**9

    def arm(armed):
        if name == "steering_node":
            robot.announce_arming(armed)
        robot.arm(armed)

    if name == "pid":
        robot.switch(on=["pid"], off=["forwarder"])
    else:
        start(pid_file(kp=0.25))
    send = robot.late_sender()
    robot.repeat(lambda: send(clock(), 0.5, 0.5), lambda: robot.applies(0.125, 0.125))
    arm(False)
    robot.duty_stays(0, 0)
    before_arming = clock()
    # The sender's quickest message so far passes for an offset of a clock that is ahead.
    robot.next("applied", 200 if ahead else 5)
    arm(True)
    time.sleep(late)
    send(before_arming, -0.5, -0.5)
    robot.status(name, "sent before the steering was armed")
    robot.duty_stays(0, 0)
    # A sender whose clock is far behind is not shut out for long.
    robot.repeat(lambda: send(clock(-86400), 0.25, 0.25), lambda: robot.applies(0.0625, 0.0625))


def test_autostart_exits_on_a_bad_file(robot, start, pid_file):
    assert start(pid_file(control_rate=30.0)).wait(90) == 2
    assert "100 Hz is no multiple" in robot.log()
    assert "Traceback" not in robot.log()


def test_a_running_node_takes_a_file_or_a_limit_or_says_why_not(robot, start, pid_file):
    start(pid_file())
    steer(robot, (0.5, 0.5), (0.25, 0.25))
    assert "missing.onnx" in robot.refusal("steering_node", controller="missing.onnx")
    assert "while the node is active" in robot.refusal("steering_node", update_rate=200)
    robot.duty_stays(0.25, 0.25)
    robot.set("steering_node", controller=str(pid_file(kp=1)))
    robot.duty_becomes(0.5, 0.5)
    robot.set("steering_node", **{"per_joint.left.upper": 0.25})
    robot.duty_becomes(0, 0)
    robot.repeat(  # only the first rejection in each second is logged
        lambda: robot.send_reference(0.5, 0.5), lambda: "left takes -1 to 0.25 rad" in robot.log()
    )


@pytest.mark.parametrize("name", ["steering_node", "policy"])
def test_a_policys_estimates_are_in_the_diagnostics(robot, start, policy_file, name):
    output = ("next_state)\n", "next_state, float[batch, 1] estimates)\n")
    copy = ("    one = ", "    estimates = Identity(error)\n    one = ")
    file = policy_file(edits=[output, copy], estimates="delay")
    if name == "policy":
        assert robot.load("policy", "PolicyController", file=file)
        robot.switch(on=["policy"], off=["forwarder"])
    else:
        start(file)
    steer(robot, (0.5, 0.25), (0.5, 0.25))
    shown = {entry.key: entry.value for entry in robot.status(name, "Steering").values}
    assert (shown["left/delay"], shown["right/delay"]) == ("0.5", "0.25")
