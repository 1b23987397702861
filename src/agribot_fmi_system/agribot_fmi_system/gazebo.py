"""The whole robot in a headless Gazebo, advanced from this process."""

import contextlib
import importlib.util
import os
import signal
import tempfile
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agribot_description import Config, InputError
from agribot_description.robot import robot_urdf
from agribot_description.world import Place
from agribot_fmi_system.axes import RobotPlant
from agribot_fmi_system.gazebo_world import MODEL_NAME, PLUGIN_FILE, add_fmu_plugin, write_world


def gazebo_problem() -> str | None:
    """Why the Gazebo plant cannot run, with what to install; None if it can."""
    folders = os.environ.get("GZ_SIM_SYSTEM_PLUGIN_PATH", "").split(os.pathsep)
    if not any(Path(folder, f"lib{PLUGIN_FILE}.so").exists() for folder in folders if folder):
        return (
            "This install has no Gazebo plugin. To get Gazebo, clone the repository and use "
            "./agribot, which installs it, or build the workspace with ROS 2 Jazzy sourced."
        )
    if not (importlib.util.find_spec("gz") and importlib.util.find_spec("gz.sim8")):
        return (
            "Gazebo's Python bindings (gz.sim8) are missing. Update ros-jazzy-gz-sim-vendor, or "
            "use ./agribot in a shell without ROS, which installs them."
        )
    return None


@contextlib.contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """Gazebo takes Ctrl-C for itself, which would stop the world and leave Python running."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                signal.signal(number, handler)


def start_server(world: Path) -> Any:
    os.environ.setdefault("GZ_IP", "127.0.0.1")
    from gz.sim8 import Server, ServerConfig

    settings = ServerConfig()
    settings.set_sdf_file(str(world))
    with _keeping_signal_handlers():
        return Server(settings)


class GazeboPlant(RobotPlant):
    name = "gazebo"
    _loading_steps = 1

    def _load(self, config: Config, parked: bool, start: Place | None, seed: int) -> None:
        if problem := gazebo_problem():
            raise InputError(problem)
        from agribot_fmi_system import _core

        settings = {m.joint.name: m.host_settings() | {"log_errors": "false"} for m in self.models}
        for flat in settings.values():
            # The plugin can only log a bad FMU. Here it raises.
            _core.RigAxis(flat).reset(0.0, 0.0, 0, {})

        robot = robot_urdf(config)
        add_fmu_plugin(robot, settings)
        self.world = f"agribot_{uuid.uuid4().hex[:12]}"
        with tempfile.TemporaryDirectory() as folder:
            world = write_world(
                config,
                robot,
                Path(folder),
                self.world,
                False,
                parked=parked,
                start=start,
                seed=seed,
            )
            self._server = start_server(world)
        self._run(self._loading_steps)
        model = f"{self.world}/{MODEL_NAME}"
        self._joints = [_core.find_shared_joint(f"{model}/{name}") for name in settings]
        self.vehicle = _core.find_shared_vehicle(model)
        if None in self._joints or not (parked or self.vehicle):
            self.close()
            source = config.robot.urdf or "the robot"
            raise InputError(f"Gazebo could not load {source}. Its messages above say why.")

    @property
    def plugin_time(self) -> float:
        """Wall time that the plugin has spent on all joints, in seconds."""
        return float(sum(joint.busy for joint in self._joints))

    def _run(self, steps: int) -> None:
        self._server.run(True, steps, False)
        for joint in self._joints:
            if joint.error:
                raise InputError(joint.error)

    def close(self) -> None:
        with _keeping_signal_handlers():
            self._joints, self._server = [], None
