"""The lifecycle node that runs a PID, a policy or a user's class through DutyForwarder."""

import math
import signal
import sys
from collections.abc import Sequence
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from agribot_controllers.controller import ControllerError
from agribot_controllers.runner import JointSetup, Runner, described_limits

_KINDS = {str: "text", float: "a number", bool: "true or false", list: "a list of names"}


class SteeringNode(LifecycleNode):
    """Each message on steering/applied is one cycle, so the node keeps the manager's time."""

    def __init__(self) -> None:
        super().__init__("steering_node")
        self._runner: Runner | None = None
        self._active = False
        self._description = ""
        self._failure = ""
        self._rejection = ""
        self._rejected = 0
        self._cycles = 0
        self._last = JointState()
        self._measured: dict[str, tuple[float, ...]] = {}
        self._command = self.create_publisher(JointState, "steering/duty_command", 10)
        self._requested = self.create_publisher(JointState, "steering/requested", 100)
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", 10)
        # A short queue: after a stall, old measurements must not be steered on.
        newest = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "robot_description", self._on_description, latched)
        self.create_subscription(JointState, "steering/reference", self._on_reference, 32)
        self.create_subscription(JointState, "steering/applied", self._on_applied, newest)
        self.create_timer(1.0, self._report, clock=Clock())
        self._setting("controller", "", "A PID file, a policy file or module:Class.")

    def start(self) -> bool:
        """Configure and activate, if the parameter autostart asks for it."""
        if not self._setting("autostart", False, "Configure and activate at once."):
            return True
        success = TransitionCallbackReturn.SUCCESS
        return bool(self.trigger_configure() == success and self.trigger_activate() == success)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            rate = self._setting("update_rate", 100.0, "The controller manager's rate, in Hz.")
            runner = Runner(self._joint_setups(), rate)
            if self._description:
                runner.describe(described_limits(self._description))
        except ControllerError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        self._runner = runner
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._runner
        self._runner.restart()
        self._measured = {}
        self._active, self._failure = True, ""
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.close_valves()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.close_valves()
        self._runner = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def close_valves(self) -> None:
        if self._active and self._runner:
            names = self._runner.names
            self._command.publish(
                JointState(header=self._last.header, name=names, effort=[0.0] * len(names))
            )
        self._active = False

    def _setting(self, name: str, default: Any, description: str) -> Any:
        if not self.has_parameter(name):
            # Dynamic, so that a whole number will do for a float, and an empty list has no type.
            descriptor = ParameterDescriptor(description=description, dynamic_typing=True)
            self.declare_parameter(name, default, descriptor)
        value = self.get_parameter(name).value
        value = float(value) if type(value) is int else value
        if not isinstance(value, type(default)):
            raise ControllerError(f"The parameter {name} must be {_KINDS[type(default)]}.")
        return value

    def _joint_setups(self) -> list[JointSetup]:
        controller = self._setting("controller", "", "")
        setups = [
            JointSetup(
                str(name),
                self._setting(f"per_joint.{name}.controller", "", "For this joint alone.")
                or controller,
                self._setting(f"per_joint.{name}.lower", math.nan, "Lowest reference, in rad."),
                self._setting(f"per_joint.{name}.upper", math.nan, "Highest reference, in rad."),
            )
            for name in self._setting("joints", [], "The steering joints.")
        ]
        # A misspelt limit would otherwise be no limit. rclpy lists overrides nowhere else.
        for name in self._parameter_overrides:
            if name.startswith("per_joint.") and not self.has_parameter(name):
                raise ControllerError(
                    f"The parameter {name} is unknown. Write per_joint.JOINT.controller, .lower "
                    "or .upper, for one of the joints."
                )
        return setups

    def _on_description(self, message: String) -> None:
        self._description = message.data
        try:
            if self._runner:
                self._runner.describe(described_limits(message.data))
        except ControllerError as error:
            self._fail(error)

    def _on_reference(self, message: JointState) -> None:
        if not (self._active and self._runner):
            return
        try:
            self._runner.set_reference(message.name, message.position)
        except ValueError as error:
            reason = f"Ignored a message on steering/reference: {error}."
            if not self._rejection:
                self.get_logger().warning(reason)
            self._rejection = reason
            self._rejected += 1

    def _on_applied(self, message: JointState) -> None:
        if not (self._active and self._runner):
            return
        # Each hardware component sends its own joints.
        values = zip(message.position, message.velocity, message.effort, strict=False)
        self._measured.update(zip(message.name, values, strict=False))
        if not self._measured.keys() >= set(self._runner.names):
            return
        measured, self._measured = self._measured, {}
        self._last = message
        self._cycles += 1
        stamp = message.header.stamp
        time = stamp.sec + stamp.nanosec * 1e-9
        try:
            duty = self._runner.cycle(time, measured)
        except ControllerError as error:
            self._fail(error)
        else:
            request = self._request(duty.tolist())
            self._command.publish(request)
            self._requested.publish(request)

    def _request(self, duty: Sequence[float]) -> JointState:
        assert self._runner
        request = JointState(
            name=self._runner.names, position=self._runner.reference.tolist(), effort=duty
        )
        request.header.stamp = self._last.header.stamp
        request.header.frame_id = self.get_name()
        return request

    def _fail(self, error: ControllerError) -> None:
        self.get_logger().error(str(error))
        self._failure = str(error)
        if self._active and self._runner:
            # NaN closes the valves and fails DutyForwarder, whose fallback takes the reference.
            self._command.publish(self._request([math.nan] * len(self._runner.names)))
            self._active = False
            self.trigger_deactivate()

    def _report(self) -> None:
        level, text = DiagnosticStatus.WARN, self._rejection
        if self._failure:
            level, text = DiagnosticStatus.ERROR, f"Stopped: {self._failure}"
        elif not (self._active and self._runner):
            level, text = DiagnosticStatus.OK, "Inactive"
        elif not self._cycles:
            text = "Not all of the joints arrive on steering/applied"
        elif not self._runner.measured:
            text = "A position or velocity is not finite, so the valves are closed"
        elif not text:
            level, text = DiagnosticStatus.OK, "Steering"
        count = KeyValue(key="rejected_messages", value=str(self._rejected))
        status = DiagnosticStatus(level=level, name=self.get_name(), message=text, values=[count])
        report = DiagnosticArray(status=[status])
        report.header.stamp = (
            self._last.header.stamp if self._cycles else self.get_clock().now().to_msg()
        )
        self._diagnostics.publish(report)
        self._rejection, self._cycles = "", 0


def main() -> int:
    # With rclpy's own handlers the context would be gone before the valves are closed.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        node = SteeringNode()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        if not node.start():
            return 2
        try:
            while not signals:
                executor.spin_once(timeout_sec=0.2)
        finally:
            node.close_valves()
        return 0
    except ControllerError as error:
        print(error, file=sys.stderr)
        return 2
    finally:
        rclpy.try_shutdown()
