"""What the simulated plants do alike with their native steering axes."""

import abc
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from agribot_description import Config, InputError
from agribot_description.world import Place
from agribot_fmi_system.plant import Array, Episode, Samples
from agribot_fmi_system.resolve import JointModel, resolve


def start_episodes(
    axes: Sequence[Any], models: Sequence[JointModel], episodes: Sequence[Episode]
) -> Samples:
    if len(episodes) != len(axes):
        raise ValueError(f"The plant has {len(axes)} slots and got {len(episodes)} episodes.")
    for axis, episode, model in zip(axes, episodes, itertools.cycle(models)):
        scrub = model.joint.scrub_torque(episode.terrain)
        axis.reset(episode.start, scrub, episode.noise_seed, dict(episode.parameters))
    return Samples(np.array([[axis.sample(0.0) for axis in axes]]))


class RobotPlant(abc.ABC):
    """The whole robot in a physics engine, with each steering joint as a slot.

    Joints beyond `size` hold still with a closed valve. A parked robot only steers. Any other has
    a `vehicle`, with driven wheels and sensors.
    """

    name: str
    vehicle: Any
    _loading_steps = 0  # that the engine takes to load its plugins

    def __init__(
        self,
        config: Config,
        size: int | None = None,
        *,
        parked: bool = True,
        start: Place | None = None,
        seed: int = 0,
    ) -> None:
        self.models = resolve(config)
        self.size = size or len(self.models)
        if self.size > len(self.models):
            raise InputError(
                f"The {self.name} plant runs one scenario on each of the {len(self.models)} "
                f"steering joints, so it cannot run {size} at once. Use the rig for more."
            )
        self.update_rate = config.hardware.update_rate
        self._steps_per_cycle = round(1 / self.update_rate / config.actuator.step)
        self._joints: list[Any] = []
        self._load(config, parked, start, seed)
        if parked:
            self.settle()

    @abc.abstractmethod
    def _load(self, config: Config, parked: bool, start: Place | None, seed: int) -> None:
        """Start the engine with the robot in it, and find its joints and vehicle."""

    @abc.abstractmethod
    def _run(self, steps: int) -> None:
        """Advance the engine by some steps of the physics."""

    def settle(self, duration: float = 0.3) -> None:
        """Let the new robot take its weight on the wheels, until its clock shows `duration`."""
        self._run(round(duration * self.update_rate) * self._steps_per_cycle - self._loading_steps)

    def reset(self, episodes: Sequence[Episode]) -> Samples:
        for idle in self._joints[self.size :]:
            idle.reset(0.0, 0.0, 0, {})
        return start_episodes(self._joints[: self.size], self.models, episodes)

    def step(self, duty: Array, cycles: int) -> Samples:
        joints = self._joints[: self.size]
        for joint, value in zip(joints, duty, strict=True):
            joint.command(value)
        rows = []
        for _ in range(cycles):
            self._run(self._steps_per_cycle)
            rows.append([joint.sample(1 / self.update_rate) for joint in joints])
        return Samples(np.array(rows))
