"""The whole robot in MuJoCo, with the same FMU host, tyres and sensors as in Gazebo."""

import ctypes
import math
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from agribot_description import Config, InputError
from agribot_description.robot import robot_urdf
from agribot_description.running_gear import tyres, weight
from agribot_description.schema import updated
from agribot_description.urdf_tree import by_name, is_on_a_stand
from agribot_description.world import Place, field_entry, resting_pose
from agribot_fmi_system.axes import RobotPlant
from agribot_fmi_system.mujoco_model import compiled, mujoco_problem, robot_spec
from agribot_fmi_system.plant import Array, Samples
from agribot_fmi_system.vehicle_settings import vehicle_parts

_LEVEL = {"world": "field", "field": {"slope": 0.0, "roughness": 0.0}}
_STATE = ("qpos", "qvel", "qfrc_applied", "xfrc_applied", "xpos", "xquat", "xipos")


class MujocoPlant(RobotPlant):
    """A parked robot stands on level ground or, without wheels, is fixed."""

    name = "mujoco"

    def _load(self, config: Config, parked: bool, start: Place | None, seed: int) -> None:
        if problem := mujoco_problem():
            raise InputError(problem)
        import mujoco

        from agribot_fmi_system import _core

        robot = robot_urdf(config)
        wheels = tyres(config, robot)
        free = not parked or not is_on_a_stand(robot)
        if parked or config.robot.world == "flat":
            start = start or (0.0, 0.0, 0.0)
            config = updated(config, {"robot": _LEVEL if free else {"world": "flat"}})
        if parked:
            config = updated(config, {"robot": {"terrain": "concrete"}})
        parts = vehicle_parts(config, robot, self.name, seed, parked)
        self._model = compiled(config, robot_spec(config, robot, free))
        self._data = mujoco.MjData(self._model)
        if free:
            pose = resting_pose(config, wheels, weight(robot), start or field_entry(wheels))
            turn = Rotation.from_euler("xyz", pose[3:]).as_quat(scalar_first=True)
            self._data.qpos[:7] = *pose[:3], *turn

        links = [self._model.body(index).name for index in range(self._model.nbody)]
        addresses = _addresses(self._model, self._data)
        joints = _joints(self._model, robot)
        self._loop = _core.MujocoLoop(addresses, config.actuator.step, links, joints)
        self._joints = [_core.SharedJoint(model.host_settings()) for model in self.models]
        for model, joint in zip(self.models, self._joints, strict=True):
            joint.reset(float(np.clip(0, model.joint.lower, model.joint.upper)), 0.0, 0, {})
            self._loop.add_steering(model.joint.name, joint)
        self.vehicle = self._loop.add_vehicle(parts)

    def _run(self, steps: int) -> None:
        self._loop.run(steps)

    def step(self, duty: Array, cycles: int) -> Samples:
        samples = super().step(duty, cycles)
        if not np.abs(self._data.qvel).max() < 1e5:
            raise InputError(
                "The robot's motion in MuJoCo has diverged. Lower actuator.step, or check the "
                "URDF's masses and inertias."
            )
        return samples

    def close(self) -> None:
        self._joints = []
        vars(self).pop("_loop", None)


def _addresses(model: Any, data: Any) -> list[int]:
    """In the order of MujocoLoop::Engine."""
    import mujoco

    # The package has loaded its library already, be it its own copy or conda's.
    found = [*Path(mujoco.__file__).parent.glob("libmujoco.so*")]
    library = ctypes.CDLL(str(found[0]) if found else mujoco._functions.__file__)
    steps = [
        ctypes.cast(f, ctypes.c_void_p).value or 0 for f in (library.mj_step1, library.mj_step2)
    ]
    arrays = [getattr(data, name).ctypes.data for name in _STATE]
    return [*steps, model._address, data._address, *arrays]


def _joints(model: Any, robot: ET.Element) -> list[tuple[str, int, int, float, float, float]]:
    """As MujocoLoop::Joint."""
    found = []
    elements = by_name(robot, "joint")
    for joint in map(model.joint, range(model.njnt)):
        if (element := elements.get(joint.name)) is not None:
            limits = [
                max((float(limit.get(key, 0)) for limit in element.findall("limit")), default=0)
                for key in ("effort", "velocity")
            ]
            place, dof = int(joint.qposadr[0]), int(joint.dofadr[0])
            effort, speed = (limit if limit > 0 else math.inf for limit in limits)
            found.append((joint.name, place, dof, 1 / model.dof_invweight0[dof], effort, speed))
    return found
