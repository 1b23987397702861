"""A new node hears the history of steering/armed, perhaps after its first reference."""

import os
import time

import pytest

rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not sourced")
pytestmark = pytest.mark.realtime
BEFORE_THE_START, NOW = -5, 0  # s
STOP, ARMING = False, True


@pytest.fixture
def node(pid_file):
    from agribot_controllers.node import SteeringNode

    parameters = {
        "controller": pid_file(),
        "joints": "[left]",
        "autostart": "true",
        "per_joint.left.lower": -1.0,
        "per_joint.left.upper": 1.0,
    }
    words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    rclpy.init(args=["--ros-args", *words], domain_id=30 + os.getpid() % 60)
    started = SteeringNode()
    assert started.start()
    yield started
    started.destroy_node()
    rclpy.shutdown()


def stamps(seconds):
    now = time.time_ns()
    return {"source_timestamp": now + seconds * 10**9, "received_timestamp": now}


@pytest.mark.parametrize(
    ("heard", "reference"),
    [
        ([(STOP, BEFORE_THE_START), (ARMING, BEFORE_THE_START)], 0.5),
        ([(STOP, BEFORE_THE_START), (ARMING, BEFORE_THE_START)] * 2, 0.5),
        ([(STOP, BEFORE_THE_START)], 0),
        ([(STOP, BEFORE_THE_START), (ARMING, NOW)], 0),
        ([(STOP, NOW), (ARMING, NOW)], 0),
        # The hardware's clock is behind, so a later reset seems to be history too.
        ([(STOP, BEFORE_THE_START), "a while", (ARMING, BEFORE_THE_START)], 0),
    ],
)
def test_a_reference_outlasts_only_the_stops_from_before_the_start(node, heard, reference):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Bool

    node._on_reference(JointState(name=["left"], position=[0.5]), stamps(NOW))
    for message in heard:
        if message == "a while":
            time.sleep(0.6)
        else:
            node._on_armed(Bool(data=message[0]), stamps(message[1]))
    node._on_applied(JointState(name=["left"], position=[0.0], velocity=[0.0], effort=[0.0]))
    assert node._runner.reference == [reference]
