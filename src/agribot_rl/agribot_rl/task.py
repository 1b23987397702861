"""The learning task over a batch of joints: scenarios, observation and reward."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray

from agribot_controllers.policy import PolicyGraph, open_session
from agribot_description import Config, InputError
from agribot_description.schema import updated
from agribot_description.sections.training import Training
from agribot_fmi_system.plant import Array, Plant, Samples
from agribot_fmi_system.resolve import JointModel
from agribot_rl.metrics import integral, paper_reward
from agribot_rl.observation import history_observation, paper_observation
from agribot_rl.plant_check import Response
from agribot_rl.rollout import announce, controller_inputs, cycles_per_control
from agribot_rl.scenarios import Scenario, references, usable_range
from agribot_rl.wide_family import wide_family

PRESETS = ("standard", "paper", "pump", "adaptive")
# The paper's 100 steps, at the rate of what appears to be its first author's simulation.
PAPER_TASK = {
    "training": {"control_rate": 10.0, "episode_duration": 10.0},
    "randomisation": {"enabled": False},
}
PUMP_FLOW_SPREAD = 0.25  # assumed, for engine speed and wear
# Brings the cost of a control period near 1 for an error of a few degrees.
REWARD_SCALE = 200.0
ADAPTIVE_VALVES = 1000
# The adaptive policy never looks at the angle itself, so any reference will do.
ADAPTIVE_RANGE = (-2 * math.pi, 2 * math.pi)
# A paced episode lasts this many latencies, and its longest move this share of it.
LATENCIES, LONGEST_MOVE = 12, 0.6

Observation = NDArray[np.float32]


@dataclass(frozen=True)
class Task:
    preset: str
    config: Config

    @classmethod
    def create(cls, preset: str, config: Config) -> "Task":
        if preset not in PRESETS:
            raise InputError(
                f'There is no preset "{preset}". The presets are: {", ".join(PRESETS)}.'
            )
        if preset == "pump":
            return cls(preset, _on_one_pump(config))
        if preset == "adaptive":
            return cls(preset, wide_family(config, ADAPTIVE_VALVES, seed=0))
        return cls(preset, updated(config, PAPER_TASK) if preset == "paper" else config)

    def paced(self, responses: Collection[Response]) -> "Task":
        """With longer episodes or smaller steps, if the joints could not settle in time."""
        training = self.config.training
        duration = max(
            training.episode_duration,
            LATENCIES * max(response.latency for response in responses),
            LATENCIES / training.control_rate,
        )
        reach = LONGEST_MOVE * duration * min(response.speed for response in responses)
        largest = min(training.max_step, max(reach, training.min_step))
        changes = {"episode_duration": duration, "max_step": largest}
        return Task(self.preset, updated(self.config, {"training": changes}))

    def angle_range(self, models: Sequence[JointModel]) -> tuple[float, float]:
        """The references that a policy for this task takes."""
        if self.preset == "adaptive":
            return ADAPTIVE_RANGE
        lows, highs = zip(*map(usable_range, models), strict=True)
        return min(lows), max(highs)

    @property
    def fit_quality(self) -> str | None:
        """That of the joint whose calibration was worst."""
        joints = self.config.robot.steering_joints
        found = {self.config.for_joint(joint).calibration.quality for joint in joints}
        return next((quality for quality in ("poor", "good") if quality in found), None)

    @property
    def steps(self) -> int:
        return max(
            1, round(self.config.training.episode_duration * self.config.training.control_rate)
        )

    @property
    def episodes_in_a_row(self) -> tuple[int, ...]:
        """The choices of how many episodes follow each other on one plant, with no reset."""
        return (10,) if self.preset == "adaptive" else (1, 1, 2)

    @property
    def step_sizes(self) -> Training | None:
        """The paper gives no distribution of references, so a uniform one is assumed."""
        return None if self.preset == "paper" else self.config.training

    def observation_graph(self) -> onnx.ModelProto:
        if self.preset == "paper":
            return paper_observation()
        return history_observation(
            round(self.config.training.history * self.config.training.control_rate)
        )


def _on_one_pump(config: Config) -> Config:
    """A user's own FMU has its own names for what varies."""
    config = updated(config, {"actuator": {"shared": True}})
    actuators = [config.for_joint(name).actuator for name in config.robot.steering_joints]
    if any(actuator.fmu or not actuator.shared for actuator in actuators):
        return config
    spreads = {"pump_flow": PUMP_FLOW_SPREAD, **config.randomisation.parameters}
    return updated(config, {"randomisation": {"parameters": spreads}})


class TaskRun:
    """Episodes that start and end together in every slot of a plant."""

    def __init__(self, task: Task, plant: Plant) -> None:
        if task.preset == "pump" and plant.size % len(plant.models):
            raise InputError(
                f"In the pump preset, {len(plant.models)} joints turn together. Use make_vec with "
                f"a multiple of {len(plant.models)} environments."
            )
        self.task, self.plant = task, plant
        self._cycles = cycles_per_control(task.config.training.control_rate, plant.update_rate)
        session = open_session(task.observation_graph().SerializeToString())
        self._graph = PolicyGraph(session, ("observation", "next_state"))
        self.observation_size: int = session.get_outputs()[0].shape[1]
        self._steps = 0

    @property
    def finished(self) -> bool:
        return self._steps >= self.task.steps

    @property
    def time(self) -> float:
        return self._steps / self.task.config.training.control_rate

    def reset(self, scenarios: Sequence[Scenario]) -> Observation:
        self._steps = 0
        self._scenarios = scenarios
        self._moving = any(scenario.course for scenario in scenarios)
        self.reference = references(scenarios, np.zeros(1))[0]
        self._graph.reset(self.plant.size)
        return self._observe(self.plant.reset([scenario.episode for scenario in scenarios]))

    def step(self, duty: Array) -> tuple[Observation, Array]:
        before = self.last
        announce(self.plant, "learner", self.reference)
        after = self.plant.step(duty, self._cycles)
        reward = self._reward(before, after)
        self._steps += 1
        if self._moving:
            self.reference = references(self._scenarios, np.array([self.time]))[0]
        return self._observe(after), reward

    def _observe(self, samples: Samples) -> Observation:
        self.last = samples
        return self._graph.run(*controller_inputs(samples, self.reference))

    def _reward(self, before: Samples, after: Samples) -> Array:
        if self.task.preset == "paper":
            return paper_reward(self.reference - after.true_position[-1], after.true_velocity[-1])
        angles = np.concatenate([before.true_position[-1:], after.true_position])
        error = integral(np.abs(self.reference - angles), 1 / self.plant.update_rate)
        travel = np.abs(after.applied_duty[-1] - before.applied_duty[-1])
        return -REWARD_SCALE * (error + self.task.config.training.travel_weight * travel)
