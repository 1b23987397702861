"""The lifecycle node that follows a path: GNSS, IMU and joint states in, cmd_vel out."""

import contextlib
import math
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import Path as PathMessage
from rclpy.clock import Clock
from rclpy.executors import ExternalShutdownException
from rclpy.lifecycle import LifecycleNode, LifecycleState
from rclpy.lifecycle import TransitionCallbackReturn as Result
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Imu, JointState, NavSatFix
from std_msgs.msg import Bool

from agribot_controllers.guidance.course import Course
from agribot_controllers.guidance.follower import STAND, Follower
from agribot_controllers.guidance.onboard import course_through, onboard_vehicle, planned_course
from agribot_description import InputError, load_config
from agribot_description.geodesy import LocalFrame

_PARAMETERS = {"config": "", "file": "", "min_angle": -1e3, "max_angle": 1e3, "autostart": False}
_WORLD_FRAMES = ("", "world", "map")


def _seconds(message: Any) -> float:
    return float(message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec)


class PathFollowerNode(LifecycleNode):
    """It keeps time by joint_states. Should those cease, so does cmd_vel, and the wheels stop."""

    def __init__(self) -> None:
        super().__init__("path_follower")
        for name, default in _PARAMETERS.items():
            self.declare_parameter(name, default)
        self._course: Course | None = None
        self._follower: Follower | None = None
        self._commands: Any = None
        self._active, self._sending = False, False
        # Until the steering says so, only a simulation that starts by itself counts as armed.
        self._armed = bool(self.get_parameter("autostart").value)
        self._refusal = ""  # of the last path
        self._time, self._due = 0.0, 0.0
        sensed = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
        # Only the present state: an old "disarmed" from start-up would stop the drive for good.
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Bool, "steering/armed", self._on_armed, latched)
        self.create_subscription(PathMessage, "path", self._on_path, 1)
        self.create_subscription(Imu, "imu/data", self._on_imu, sensed)
        self.create_subscription(NavSatFix, "gnss/fix", self._on_fix, sensed)
        self.create_subscription(JointState, "joint_states", self._on_joints, sensed)
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", 10)
        self.create_timer(1.0, self._report, clock=Clock())

    def on_configure(self, state: LifecycleState) -> Result:
        given = {name: self.get_parameter(name).value for name in _PARAMETERS}
        try:
            self._config = config = load_config([Path(given["config"])] if given["config"] else [])
            self._vehicle = onboard_vehicle(config, (given["min_angle"], given["max_angle"]))
            if given["file"]:
                self._frame, self._course = planned_course(
                    config, self._vehicle, Path(given["file"])
                )
        except ValueError as error:
            self.get_logger().error(str(error))
            return Result.FAILURE
        timing = self._vehicle.timing
        self.get_logger().info(f"Steering: {timing.delay:.2f} s late, at {timing.rate:.2f} rad/s.")
        kind = TwistStamped if config.robot.drive.stamped else Twist
        self._commands = self.create_publisher(kind, "cmd_vel", 1)
        return Result.SUCCESS

    def on_activate(self, state: LifecycleState) -> Result:
        if not self._armed:
            self.get_logger().error("Arm the steering first, so that arming never starts a drive.")
            return Result.FAILURE
        self._active = True
        self._start()
        return Result.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> Result:
        self._send(STAND)
        self._active, self._follower = False, None
        return Result.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> Result:
        self.on_deactivate(state)
        if self._commands:
            self.destroy_publisher(self._commands)
        self._commands, self._course, self._refusal = None, None, ""
        return Result.SUCCESS

    on_shutdown = on_error = on_cleanup

    def _start(self) -> None:
        self._send(STAND)
        self._follower = None
        if self._active and self._course:
            period = 1 / self._vehicle.following.rate
            self._follower = Follower(self._vehicle, self._course, self._config.sensor.gnss, period)

    def _on_path(self, message: PathMessage) -> None:
        """A path that cannot be followed, or an empty one, ends the last."""
        if not self._commands:
            return
        self._send(STAND)
        self._course, self._refusal = None, ""
        points = [complex(pose.pose.position.x, pose.pose.position.y) for pose in message.poses]
        try:
            if message.header.frame_id not in _WORLD_FRAMES:
                raise InputError(
                    f'path is in "{message.header.frame_id}". Give it in world or map: metres east '
                    "and north of sensor.gnss.latitude and longitude."
                )
            self._course = (
                course_through(self._config, self._vehicle, np.array(points)) if points else None
            )
        except InputError as error:
            self._refusal = str(error)
            self.get_logger().error(self._refusal)
        self._frame = LocalFrame.of(self._config.sensor.gnss)
        self._start()

    def _on_armed(self, message: Bool) -> None:
        self._armed = message.data

    def _on_imu(self, message: Imu) -> None:
        turn, rate = message.orientation, message.angular_velocity
        values = turn.x, turn.y, turn.z, turn.w, rate.x, rate.y, rate.z
        oriented = (
            message.orientation_covariance[0] >= 0 and abs(math.hypot(*values[:4]) - 1) < 0.01
        )
        if self._follower and oriented and math.isfinite(sum(values)):
            self._follower.locator.sense_imu(_seconds(message), values[:4], values[4:])

    def _on_fix(self, message: NavSatFix) -> None:
        if self._follower and message.status.status >= 0:
            point = complex(self._frame.points(message.latitude, message.longitude))
            variance = max(*message.position_covariance[[0, 4]], 0.0)
            if math.isfinite(abs(point) + variance):
                self._follower.locator.sense_fix(_seconds(message), point, math.sqrt(variance))

    def _on_joints(self, message: JointState) -> None:
        if not (follower := self._follower):
            return
        self._time, vehicle = _seconds(message), self._vehicle
        angles = dict(zip(message.name, message.position, strict=False))
        rates = {"": 0.0, **dict(zip(message.name, message.velocity, strict=False))}
        with contextlib.suppress(KeyError):  # another publisher's joints
            follower.sense_joints(
                self._time,
                [angles[joint] for joint in vehicle.joints],
                [rates[joint] for joint in vehicle.joints],
                [rates[wheel.wheel_joint] for wheel in vehicle.wheels],
            )
        if not self._armed and not follower.arrived:
            follower.problem = follower.problem or "the steering was disarmed"
        if 0.001 < self._due - self._time <= follower.period:
            return
        on_time = abs(self._time - self._due) < follower.period
        self._due = (self._due if on_time else self._time) + follower.period
        twist = follower.command(self._time)
        self._send(twist if self._armed else STAND, message.header.stamp)

    def _send(self, twist: tuple[float, float, float], stamp: Any = None) -> None:
        """Once the vehicle stands it falls silent, so that another source can drive."""
        if not self._commands or (twist == STAND and not self._sending):
            return
        speed = self._follower.locator.speed if self._follower else 0.0
        self._sending = twist != STAND or speed > self._vehicle.drive.min_speed
        message = Twist(linear=Vector3(x=twist[0], y=twist[1]), angular=Vector3(z=twist[2]))
        if self._vehicle.drive.stamped:
            message = TwistStamped(twist=message)
            message.header.stamp = stamp or message.header.stamp
        self._commands.publish(message)

    def _condition(self) -> tuple[bytes, str]:
        follower = self._follower
        if self._refusal:
            return DiagnosticStatus.ERROR, f"Refused: {self._refusal}"
        if not self._active:
            return DiagnosticStatus.OK, "Not active" if self._armed else "Not active, nor armed"
        if not follower:
            return DiagnosticStatus.OK, "Waiting for a path"
        if follower.problem:
            return DiagnosticStatus.ERROR, f"Stopped, because {follower.problem}"
        if not follower.estimate:
            return DiagnosticStatus.WARN, f"Waiting for {follower.awaited(self._time) or 'a cycle'}"
        if follower.arrived:
            return DiagnosticStatus.OK, "Arrived"
        if self._time - follower.locator.fix_time > 3 / self._config.sensor.gnss.rate:
            return DiagnosticStatus.WARN, "Following by dead reckoning"
        return DiagnosticStatus.OK, "Following"

    def _report(self) -> None:
        level, text = self._condition()
        status = DiagnosticStatus(level=level, name=self.get_name(), message=text)
        if self._follower and (now := self._follower.estimate):
            figures = {"along": now.along, "cross_track": now.offset}
            status.values = [KeyValue(key=key, value=f"{x:.3f}") for key, x in figures.items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def main() -> int:
    rclpy.init()
    node = PathFollowerNode()
    try:
        if node.trigger_configure() != Result.SUCCESS:
            return 2
        if node.get_parameter("autostart").value:
            node.trigger_activate()
        with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(node)
        return 0
    finally:
        rclpy.try_shutdown()
