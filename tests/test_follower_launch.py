"""The path_follower node under the real controller manager, in Gazebo and on the virtual valve."""

import time
from pathlib import Path

import numpy as np
import pytest

from agribot_controllers.guidance.track_file import write_tracks
from agribot_description import load_config
from agribot_description.geodesy import LocalFrame
from agribot_tools.fieldwork.trial import Request, Trial
from tests.launched_robot import Launched, needs_ros
from tests.rehearsal import rehearsal

pytestmark = [pytest.mark.slow, pytest.mark.realtime, needs_ros]
EXAMPLES = Path(__file__).parents[1] / "src/agribot_bringup/examples"
TRACTOR = EXAMPLES / "vehicles/tractor.yaml"
FIELD = """robot:
  world: field
  field: {passes: 2, length: 6, crop_height: 0}
  follower: {speed: 1.5}
  drive: {stamped: %s}
"""


def status(robot):
    newest_first = (s for report in reversed(robot.heard["diagnostics"]) for s in report.status)
    return next((s.message for s in newest_first if s.name == "path_follower"), "")


@pytest.mark.parametrize("vehicle", [[], [TRACTOR]], ids=["agribot", "tractor"])
def test_the_node_drives_two_rows_and_a_turn(gazebo, write, tmp_path, vehicle):
    from nav_msgs.msg import Odometry

    configs = [*vehicle, write(FIELD % bool(not vehicle))]  # the tractor takes a plain Twist
    config, track = load_config(configs), tmp_path / "planned.geojson"
    curve = Trial.planned(config, Request()).plan.curve
    write_tracks(track, LocalFrame.of(config.sensor.gnss), {"planned": curve.points[::4]})
    arguments = {"config": ",".join(map(str, configs)), "follow": track, "plant": "gazebo"}
    with Launched(
        tmp_path, "sim.launch.py", joints=config.robot.steering_joints, **arguments
    ) as robot:
        truth = []
        robot.node.create_subscription(Odometry, "ground_truth", truth.append, 5000)
        robot.wait_long(lambda: status(robot).startswith(("Arrived", "Stopped")))
        assert status(robot) == "Arrived"
    places = np.array([complex(m.pose.pose.position.x, m.pose.pose.position.y) for m in truth])
    rows = places[(places.real > 0) & (places.real < 6)].imag
    error = np.abs(rows - 2.4 * (rows > 1.2))
    print(f"95 % within {100 * np.quantile(error, 0.95):.1f} cm")
    assert np.ptp(rows) > 2 and error.max() < 0.1 and abs(places[-1] - curve.points[-1]) < 0.5


def sense_from_odometry(robot, frame):
    """Stands in for the GNSS and the IMU. Gives the list that the robot's places go to."""
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import Imu, NavSatFix, NavSatStatus

    imu = robot.node.create_publisher(Imu, "imu/data", 10)
    gnss = robot.node.create_publisher(NavSatFix, "gnss/fix", 10)
    places = []

    def sense(odometry):
        pose, rates, header = odometry.pose.pose, odometry.twist.twist.angular, odometry.header
        places.append(complex(pose.position.x, pose.position.y))
        imu.publish(Imu(header=header, orientation=pose.orientation, angular_velocity=rates))
        if len(places) % 3 == 0:
            latitude, longitude = map(float, frame.degrees(places[-1]))
            fix = NavSatFix(header=header, latitude=latitude, longitude=longitude)
            fix.status.status = NavSatStatus.STATUS_FIX  # the default is "unknown"
            gnss.publish(fix)

    # Only the newest: behind a queue, the readings would be too old to steer by.
    robot.node.create_subscription(Odometry, "odom", sense, 1)
    return places


def test_on_hardware_it_drives_only_once_armed_and_then_activated(write, tmp_path):
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState

    frame, track = LocalFrame(45, 7, 850), tmp_path / "planned.geojson"
    bend = 8j * (1 - np.exp(1j * np.linspace(0, 0.8, 33)))
    write_tracks(track, frame, {"planned": bend})
    more = [EXAMPLES / "wheel_drive.yaml", write("sensor: {gnss: {x: 0}}")]
    with rehearsal(tmp_path, {"hardware": {"transport": "pwm"}}, more=more, follow=track) as run:
        robot, places = run.robot, sense_from_odometry(run.robot, frame)

        def activate():
            transition = Transition(id=Transition.TRANSITION_ACTIVATE)
            return robot.call(ChangeState, "path_follower/change_state", transition=transition)

        robot.wait_long(lambda: places and status(robot) == "Not active, nor armed")
        assert not activate().success
        robot.wait(lambda: "Arm the steering first" in robot.log())
        run.arm()
        robot.wait(lambda: status(robot) == "Not active")
        robot.cycles(50)
        assert abs(places[-1]) < 1e-3 and activate().success
        deadline = time.monotonic() + 45  # the drive takes 9 s
        robot.wait(
            lambda: status(robot).startswith(("Arrived", "Stopped")) or time.monotonic() > deadline
        )
        assert status(robot) == "Arrived", (places[-1], len(places))
    assert np.abs(np.abs(np.array(places) - 8j) - 8).max() < 0.1
    assert abs(places[-1] - bend[-1]) < 0.2
