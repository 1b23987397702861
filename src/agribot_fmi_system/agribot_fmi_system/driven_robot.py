"""The whole robot in the config's world, with driven wheels and its sensors, without ROS."""

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agribot_description import Config
from agribot_description.running_gear import tyres
from agribot_description.world import Place
from agribot_fmi_system.gazebo import GazeboPlant
from agribot_fmi_system.gazebo_world import MODEL_NAME, write_world
from agribot_fmi_system.plant import Array, Episode, Samples


@dataclass(frozen=True)
class Readings:
    """The latest of each sensor, led by its time. One that is not enabled is empty."""

    truth: Array  # position, quaternion (x, y, z, w), linear and angular velocity in the body
    gnss: Array  # latitude and longitude in degrees, altitude
    imu: Array  # quaternion, angular velocity, specific force
    torques: Array  # for each steering joint
    # For the wheel under each steering joint, and without a time
    wheel_angles: Array
    wheel_speeds: Array
    wheel_loads: Array


class DrivenRobot(GazeboPlant):
    """It starts at rest with its wheels held. Lidar and cameras are left out."""

    _settling_time = 1.5  # s; soft tyres take longer

    def __init__(self, config: Config, start: Place | None = None, seed: int = 0) -> None:
        self._start, self._seed, self._terrain = start, seed, config.robot.terrain
        super().__init__(config)

    def _write_world(self, config: Config, robot: ET.Element, folder: Path) -> Path:
        steered = [tyre.steering_joint for tyre in tyres(config, robot)]
        self._wheel_count = len(steered)
        self._order = [
            steered.index(name) for name in config.robot.steering_joints if name in steered
        ]
        return write_world(
            config, robot, folder, self.world, False, start=self._start, seed=self._seed
        )

    def _connect(self) -> bool:
        from agribot_fmi_system import _core

        self._vehicle = _core.find_shared_vehicle(f"{self.world}/{MODEL_NAME}")
        if self._vehicle is not None:
            self.drive([0.0] * len(self._order))
        return self._vehicle is not None and super()._connect()

    def begin(self) -> Samples:
        """Straighten the wheels, start the nominal actuators, and give the first readings."""
        seeds = np.random.SeedSequence(self._seed).generate_state(self.size)
        return self.reset([Episode(0.0, self._terrain, int(seed)) for seed in seeds])

    def drive(self, speeds: Sequence[float]) -> None:
        """Hold the wheel under each steering joint at a speed, in rad/s."""
        commands = np.zeros(self._wheel_count)
        commands[self._order] = speeds
        self._vehicle.wheel_commands = commands.tolist()

    def read(self) -> Readings:
        own = self._vehicle
        sensors = map(np.array, (own.truth, own.gnss, own.imu, own.torques))
        wheels = (own.wheel_angles, own.wheel_speeds, own.wheel_loads)
        return Readings(*sensors, *(np.array(values)[self._order] for values in wheels))
