"""ros2_control_node with mock_components/GenericSystem, in a namespace, and a client for it.

The mock mirrors each command into its state. So the duty can be read back, and a stock controller
puts the joints wherever a test wants them.
"""

import itertools
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import rclpy
import yaml
from control_msgs.msg import DynamicJointState
from controller_manager_msgs import srv
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String

JOINTS = ["left", "right"]
PATIENCE = 90.0
FORWARD = "forward_command_controller/ForwardCommandController"
_ZERO = '<param name="initial_value">0</param>'
# Only one joint has it, as where a part of the hardware is someone else's.
_ARMED = (
    '<command_interface name="armed"/>'
    '<state_interface name="armed"><param name="initial_value">1</param></state_interface>'
)
URDF = (
    '<robot name="mock"><link name="base"/>'
    + "".join(
        f'<link name="{name}_link"/><joint name="{name}" type="revolute"><parent link="base"/>'
        f'<child link="{name}_link"/><limit lower="-1" upper="1" effort="1" velocity="1"/></joint>'
        for name in JOINTS
    )
    + '<ros2_control name="mock" type="system">'
    + "<hardware><plugin>mock_components/GenericSystem</plugin></hardware>"
    + "".join(
        f'<joint name="{name}">'
        + "".join(
            f'<command_interface name="{kind}"/>'
            f'<state_interface name="{kind}">{_ZERO}</state_interface>'
            for kind in ("position", "velocity", "duty_cycle")
        )
        + (_ARMED if name == "left" else "")
        + '<command_interface name="effort"/></joint>'
        for name in JOINTS
    )
    + "</ros2_control></robot>"
)
_numbers = itertools.count()


class MockRobot:
    def __init__(self, executable, environment, folder):
        self._executable, self._environment, self._folder = executable, environment, folder
        self._namespace = f"/mock_{os.getpid()}_{next(_numbers)}"
        self._context = rclpy.Context()
        self._context.init(domain_id=int(environment["ROS_DOMAIN_ID"]))
        self._node = rclpy.create_node("test", namespace=self._namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._processes, self._clients, self._publishers, self._loaded = [], {}, {}, []
        self._log = folder / "log"
        self._log_start = 0
        self.heard = defaultdict(list)
        for topic in ("applied", "requested", "shadow"):
            self._node.create_subscription(
                JointState, f"steering/{topic}", lambda m, t=topic: self.heard[t].append(m), 1
            )
        self._node.create_subscription(
            DynamicJointState, "dynamic_joint_states", lambda m: self.heard["states"].append(m), 1
        )
        self._node.create_subscription(
            DiagnosticArray, "diagnostics", lambda m: self.heard["status"].extend(m.status), 100
        )

    def start(self):
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._node.create_publisher(String, "robot_description", latched).publish(String(data=URDF))
        self.run("ros2_control_node", "controller_manager", update_rate=100)
        self.until(lambda: self._manager(srv.ListHardwareComponents).component)
        # The broadcaster stands in for the hardware's steering/applied.
        assert self.load(
            "applied",
            "joint_state_broadcaster/JointStateBroadcaster",
            remap="joint_states:=steering/applied",
            map_interface_to_joint_state={"effort": "duty_cycle"},
            joints=None,
            publish_dynamic_joint_states=True,
        )
        assert self.load("mover", FORWARD, interface_name="position")
        assert self.load("armer", FORWARD, joints=["left"], interface_name="armed")
        self.switch(on=["applied", "mover", "armer"])
        self._loaded.clear()
        self.duty_becomes(0, 0)

    def run(self, name, package="agribot_controllers", cwd=None, **parameters):
        words = [self._executable(name, package), "--ros-args", "-r", f"__ns:={self._namespace}"]
        words += ["--params-file", self._parameter_file("/**", parameters)]
        with self._log.open("ab") as log:
            process = subprocess.Popen(
                words, env=self._environment, cwd=cwd, stdout=log, stderr=log
            )
        self._processes.append(process)
        return process

    def load(self, name, kind, fallback=None, params_file=None, remap=None, **parameters):
        """Whether the controller could be configured."""
        file = self._parameter_file(f"/**/{name}", {"joints": JOINTS, **parameters})
        settings = {
            "type": kind if "/" in kind else f"agribot_controllers/{kind}",
            "params_file": [file, str(params_file)] if params_file else [file],
            "fallback_controllers": [fallback] if fallback else [],
            "node_options_args": ["--ros-args", "-r", remap] if remap else [],
        }
        self.set("controller_manager", **{f"{name}.{k}": v for k, v in settings.items()})
        assert self._manager(srv.LoadController, name=name).ok, self.log()
        self._loaded.append(name)
        return self.configure(name)

    def configure(self, name):
        return self._manager(srv.ConfigureController, name=name).ok

    def set(self, node, **values):
        assert not self.refusal(node, **values)

    def get(self, node, *names):
        values = self.call(GetParameters, f"{node}/get_parameters", names=names).values
        return [parameter_value_to_python(value) for value in values]

    def refusal(self, node, **values):
        """Set parameters, and give the reasons of those that were refused."""
        parameters = [
            Parameter(
                name, Parameter.Type.STRING_ARRAY if isinstance(value, list) else None, value
            ).to_parameter_msg()
            for name, value in values.items()
        ]
        answer = self.call(SetParameters, f"{node}/set_parameters", parameters=parameters)
        return " ".join(r.reason or "refused" for r in answer.results if not r.successful)

    def switch(self, on=(), off=()):
        assert self.switches(on, off), self.log()

    def switches(self, on=(), off=()):
        request = {"activate_controllers": on, "deactivate_controllers": off, "strictness": 2}
        timeout = rclpy.duration.Duration(seconds=PATIENCE).to_msg()
        return self._manager(srv.SwitchController, timeout=timeout, **request).ok

    def controllers(self):
        return {c.name: c for c in self._manager(srv.ListControllers).controller}

    def active(self):
        listed = self.controllers()
        return [name for name in self._loaded if listed[name].state == "active"]

    def send(self, topic, message):
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(type(message), topic, 32)
        self.until(self._publishers[topic].get_subscription_count)
        self._publishers[topic].publish(message)

    def send_reference(self, *angles, names=JOINTS):
        self.send("steering/reference", JointState(name=names, position=angles))

    def late_sender(self, topic="steering/reference"):
        """Gives send(time in ns, *angles), whose references seem to have left at that time."""
        here, library = Path(__file__).parent, self._folder / "late_clock.so"
        compiler = os.environ.get("CC", "cc")
        build = [compiler, "-shared", "-fPIC", here / "late_clock.c", "-o", library]
        subprocess.run(build, check=True)
        remap = [
            "--ros-args",
            "-r",
            f"__ns:={self._namespace}",
            "-r",
            f"steering/reference:={topic}",
        ]
        process = subprocess.Popen(
            [sys.executable, here / "late_sender.py", *remap],
            env=self._environment | {"LD_PRELOAD": str(library)},
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._processes.append(process)
        return lambda *words: print(*words, file=process.stdin, flush=True)

    def announce_arming(self, armed):
        """On the topic, which the mock hardware lacks."""
        if "steering/armed" not in self._publishers:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            publisher = self._node.create_publisher(Bool, "steering/armed", latched)
            self._publishers["steering/armed"] = publisher
        self.send("steering/armed", Bool(data=armed))

    def steer(self, *angles):
        """Repeat a reference until it is in use: the other end may not have found us yet."""
        heard = self.heard["requested"]
        heard.clear()
        self.repeat(
            lambda: self.send_reference(*angles),
            lambda: heard and tuple(heard[-1].position) == angles,
        )

    def forward(self, controller, *values):
        self.send(f"{controller}/commands", Float64MultiArray(data=values))

    def move(self, *angles):
        self.repeat(lambda: self.forward("mover", *angles), lambda: self._is("position", angles))

    def arm(self, armed=True):
        def done():
            states = self.heard["states"][-1].interface_values if self.heard["states"] else []
            return any(
                dict(zip(s.interface_names, s.values, strict=True)).get("armed") == armed
                for s in states
            )

        self.repeat(lambda: self.forward("armer", float(armed)), done)
        self.next("applied", 3)

    def duty_becomes(self, *duties):
        self.heard["applied"].clear()
        self.until(lambda: self.applies(*duties))

    def duty_stays(self, *duties):
        self.duty_becomes(*duties)
        for message in self.next("applied", 30):
            assert self._is("effort", duties, message), message

    def applies(self, *duties):
        return self._is("effort", duties)

    def next(self, topic, count):
        self.heard[topic].clear()
        self.until(lambda: len(self.heard[topic]) >= count)
        return list(self.heard[topic])

    def status(self, name, text):
        def found():
            return [s for s in self.heard["status"] if s.name == name and text in s.message]

        return self.until(found)[-1]

    def log(self):
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    def until(self, condition):
        return self.repeat(lambda: None, condition)

    def repeat(self, action, condition):
        deadline, due = time.monotonic() + PATIENCE, 0.0
        while True:
            if time.monotonic() >= due:
                action()
                due = time.monotonic() + 0.1
            if result := condition():
                return result
            assert time.monotonic() < deadline, f"{self.heard['applied'][-1:]}\n{self.log()}"
            self._executor.spin_once(timeout_sec=0.05)

    def call(self, kind, service, **fields):
        if service not in self._clients:
            self._clients[service] = self._node.create_client(kind, service)
        self.until(self._clients[service].service_is_ready)
        future = self._clients[service].call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def clear(self):
        self._stop(self._processes[1:])
        del self._processes[1:]
        if active := self.active():
            self.switch(off=active)
        while self._loaded:
            assert self._manager(srv.UnloadController, name=self._loaded.pop()).ok
        self.move(0.0, 0.0)
        self.arm()
        # Outlast the time for which the next test's controller would inherit a reference.
        self.next("applied", 60)
        for messages in self.heard.values():
            messages.clear()
        self._log_start = self._log.stat().st_size

    def close(self):
        self._stop(self._processes)
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.shutdown()

    def _is(self, field, wanted, message=None):
        if not (message or self.heard["applied"]):
            return False
        values = getattr(message or self.heard["applied"][-1], field)
        return all(abs(a - b) < 1e-6 for a, b in zip(values, wanted, strict=True))

    def _manager(self, kind, **fields):
        words = "".join(f"_{c.lower()}" if c.isupper() else c for c in kind.__name__)
        return self.call(kind, f"controller_manager/{words[1:]}", **fields)

    def _parameter_file(self, node, parameters):
        path = self._folder / f"{next(_numbers)}.yaml"
        plain = {
            k: str(v) if isinstance(v, os.PathLike) else v
            for k, v in parameters.items()
            if v is not None
        }
        path.write_text(yaml.safe_dump({node: {"ros__parameters": plain}}))
        return str(path)

    @staticmethod
    def _stop(processes):
        for process in processes:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if process.stdin:
                process.stdin.close()
