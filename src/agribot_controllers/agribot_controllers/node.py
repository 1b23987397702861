"""The lifecycle node that runs a PID, a policy or a user's class through DutyForwarder."""

import contextlib
import math
import signal
import sys
import time
from collections.abc import Mapping, Sequence

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from agribot_controllers._core import HealthMonitor, TransitEstimator
from agribot_controllers.controller import ControllerError
from agribot_controllers.node_parameters import NodeParameters
from agribot_controllers.runner import Runner, described_limits

_REPLAY = 0.5  # s within which the whole history of steering/armed reaches a new subscriber


def _sending_time(
    info: Mapping[str, int], transit: TransitEstimator, longest: float = math.inf
) -> int:
    """When a message was sent, in ns on the monotonic clock, by the middleware's stamps."""
    received = info["received_timestamp"] or time.time_ns()
    under_way = transit.update(received / 1e9, (info["source_timestamp"] or received) / 1e9)
    waited = max(time.time_ns() - received, 0)
    return time.monotonic_ns() - waited - round(1e9 * min(under_way, longest))


class SteeringNode(LifecycleNode):
    """Each message on steering/applied is one cycle, so the node keeps the manager's time."""

    def __init__(self) -> None:
        super().__init__("steering_node")
        self._runner: Runner | None = None
        self._active = False
        self._armed = True  # hardware that does not say counts as armed
        self._armed_since = 0  # ns, on the monotonic clock
        self._started = time.time_ns()
        self._replay_ends = math.inf  # s, on the monotonic clock
        self._early_references: dict[str, float] = {}  # that came before or during that replay
        self._transit = TransitEstimator()  # of the references
        self._outdated = False  # a parameter waits for the next configuration
        self._description = ""
        self._health = HealthMonitor()
        self._failure = ""
        self._cycles = 0  # since the last report
        self._last = JointState()
        self._measured: dict[str, tuple[float, ...]] = {}
        self._command = self.create_publisher(JointState, "steering/duty_command", 10)
        self._requested = self.create_publisher(JointState, "steering/requested", 100)
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", 10)
        # A short queue: after a stall, old measurements must not be steered on.
        newest = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        # First, so that it is taken before a reference that came with it.
        armings = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Bool, "steering/armed", self._on_armed, armings)
        self.create_subscription(String, "robot_description", self._on_description, latched)
        self.create_subscription(JointState, "steering/reference", self._on_reference, 32)
        self.create_subscription(JointState, "steering/applied", self._on_applied, newest)
        self.create_timer(1.0, self._report, clock=Clock())
        NodeParameters(self).controller()
        self.add_on_set_parameters_callback(self._on_parameters)

    def start(self) -> bool:
        """Configure and activate, if the parameter autostart asks for it."""
        if not NodeParameters(self).autostart():
            return True
        success = TransitionCallbackReturn.SUCCESS
        return bool(self.trigger_configure() == success and self.trigger_activate() == success)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            given = NodeParameters(self)
            runner = Runner(given.joints(), given.update_rate(), given.reference_timeout())
            if self._description:
                runner.describe(described_limits(self._description))
        except ControllerError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        runner.set_armed(self._armed)
        self._runner, self._outdated = runner, False
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._runner
        if self._outdated:
            self.get_logger().error("A parameter has changed. Clean up and configure again.")
            return TransitionCallbackReturn.FAILURE
        self._runner.steering.restart()
        self._health.activate()
        self._measured, self._early_references = {}, {}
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
        self._health.stop()

    def _on_parameters(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        """A change takes effect at once, or is refused, or bars the next activation."""
        changes = {parameter.name: parameter.value for parameter in parameters}
        fixed = [
            name
            for name in ("joints", "update_rate")
            if name in changes and self._runner and changes[name] != self.get_parameter(name).value
        ]
        if fixed and self._active:
            reason = f"{fixed[0]} cannot change while the node is active."
            return SetParametersResult(successful=False, reason=reason)
        self._outdated = self._outdated or bool(fixed)
        if self._runner and not self._outdated:
            given = NodeParameters(self, changes)
            reload = any(name.rpartition(".")[2] == "controller" for name in changes)
            try:
                self._runner.change(given.joints(), given.reference_timeout(), reload)
            except ControllerError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_armed(self, message: Bool, info: Mapping[str, int]) -> None:
        if message.data and not self._armed:
            # An arming that is dated too early would let old references through.
            longest = TransitEstimator.ALWAYS_TRANSIT
            self._armed_since = _sending_time(info, TransitEstimator(), longest)
        self._armed = message.data
        if self._runner:
            self._runner.set_armed(message.data)
        self._outlast_replay(info["source_timestamp"])

    def _outlast_replay(self, sent: int) -> None:
        """A stop from before this node started must not undo a reference that it has taken."""
        self._replay_ends = min(self._replay_ends, time.monotonic() + _REPLAY)
        if not (0 < sent < self._started and time.monotonic() < self._replay_ends):
            self._replay_ends, self._early_references = -math.inf, {}
        if self._active and self._runner and (early := self._early_references):
            with contextlib.suppress(ValueError):  # a limit has changed since
                self._runner.set_reference(list(early), list(early.values()))

    def _on_description(self, message: String) -> None:
        self._description = message.data
        try:
            if self._runner:
                self._runner.describe(described_limits(message.data))
        except ControllerError as error:
            self._fail(error)

    def _on_reference(self, message: JointState, info: Mapping[str, int]) -> None:
        if not (self._active and self._runner):
            return
        try:
            if _sending_time(info, self._transit) < self._armed_since:
                raise ValueError(
                    "it was sent before the steering was armed, or its sender's clock is behind"
                )
            self._runner.set_reference(message.name, message.position)
            if time.monotonic() < self._replay_ends:
                self._early_references.update(zip(message.name, message.position, strict=False))
        except ValueError as error:
            reason = f"Ignored a message on steering/reference: {error}."
            if self._health.count_rejection(reason):
                self.get_logger().warning(reason)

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
        try:
            duty = self._runner.cycle(stamp.sec + stamp.nanosec * 1e-9, measured)
        except ControllerError as error:
            self._fail(error)
        else:
            self._health.observe(self._runner.steering)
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
        health = self._health.report()
        level, text = bytes([health.level]), health.message
        if self._failure:
            level, text = DiagnosticStatus.ERROR, f"Stopped: {self._failure}"
        elif self._active and not self._cycles:
            level, text = DiagnosticStatus.WARN, "Not all of the joints arrive on steering/applied"
        elif health.new_problem:
            self.get_logger().warning(text)
        values = [KeyValue(key=key, value=value) for key, value in health.values]
        status = DiagnosticStatus(level=level, name=self.get_name(), message=text, values=values)
        report = DiagnosticArray(status=[status])
        report.header.stamp = (
            self._last.header.stamp if self._cycles else self.get_clock().now().to_msg()
        )
        self._diagnostics.publish(report)
        self._cycles = 0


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
