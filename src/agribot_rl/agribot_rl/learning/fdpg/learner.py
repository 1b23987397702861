"""The learner: episodes on the plant itself, and their gradient through the surrogate."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnx
import torch

from agribot_controllers.policy import Policy
from agribot_fmi_system.plant import Plant
from agribot_fmi_system.rig import RigPlant
from agribot_rl.learning.fdpg.actor import policy_graph
from agribot_rl.learning.fdpg.identification import identify
from agribot_rl.learning.fdpg.law import first_layers
from agribot_rl.learning.fdpg.practice import Lesson, Practice
from agribot_rl.learning.fdpg.prior import prior_of
from agribot_rl.learning.fdpg.soap import Soap
from agribot_rl.learning.policy_file import policy_file
from agribot_rl.learning.twin import Twin
from agribot_rl.task import Task

LEARNING_RATE = (0.02, 0.007)  # as a rule, and for the long run of the adaptive preset
PLANTS = (96, 256)  # that are identified and practised on: as a rule, and for the adaptive preset


class Fdpg:
    """Its counters and parameters have Stable-Baselines3's names, so one checkpoint serves all."""

    logger: Any

    def __init__(self, task: Task, plant: Plant, seed: int) -> None:
        self._task, self._plant, self._seed = task, plant, seed
        self.fleet = identify(task.config, seed, PLANTS[task.preset == "adaptive"])
        self.prior = prior_of(self.fleet, task.config, plant)
        self.layers = first_layers(np.random.default_rng(seed))
        self._optimisers = [Soap(torch.from_numpy(layer)) for layer in self.layers]
        self._practice = Practice(task, plant, self.fleet, self.prior)
        self._twin = Twin(self._on_another_rig()) if plant.name == "rig" else None
        self.num_timesteps = 0

    def update(self, planned_steps: int) -> None:
        """Starts each slot on a new plant, and steps down the gradient of each of the episodes
        that follow each other there. On the rig, a second process runs as many meanwhile."""
        random = np.random.default_rng([self._seed, self.num_timesteps])
        for episode in range(random.choice(self._task.episodes_in_a_row)):
            here, there = random.spawn(2)
            if self._twin:
                self._twin.ask(self.layers, there, episode == 0)
            lessons = [self._practice.episode(self.layers, here, episode == 0)]
            if self._twin:
                lessons.append(self._twin.answer())
            for lesson in lessons:
                self._descend(lesson, max(1 - self.num_timesteps / planned_steps, 0.02))
            if self.num_timesteps >= planned_steps:
                break

    def close(self) -> None:
        if self._twin:
            self._twin.close()

    def graph(self) -> onnx.ModelProto:
        return policy_graph(self.prior, self.layers)

    def decisions_alone(self) -> Policy:
        """Steers as the file does, without the steps that only hold a duty, and so far sooner."""
        graph = policy_graph(dataclasses.replace(self.prior, hold=1), self.layers)
        return Policy(policy_file(graph, 1 / self.prior.period, (-1, 1), {}))

    def set_logger(self, logger: Any) -> None:
        self.logger = logger

    def get_parameters(self) -> list[dict[str, torch.Tensor]]:
        return [{"weights": soap.weights, **soap.state} for soap in self._optimisers]

    def set_parameters(self, parameters: list[dict[str, torch.Tensor]]) -> None:
        for soap, saved in zip(self._optimisers, parameters, strict=True):
            soap.weights.copy_(saved["weights"])
            # Taken as they are, since another layout in memory would round differently.
            soap.state = {name: saved[name] for name in soap.state}

    def _descend(self, lesson: Lesson, share: float) -> None:
        rate = share * LEARNING_RATE[self._task.preset == "adaptive"]
        size = math.hypot(*(float(np.linalg.norm(gradient)) for gradient in lesson.gradients))
        if 0 < size < math.inf:
            for optimiser, gradient in zip(self._optimisers, lesson.gradients, strict=True):
                optimiser.step(torch.from_numpy(gradient) / size, rate)
        self.num_timesteps += lesson.steps
        self.logger.record("train/learning_rate", rate)
        self.logger.record_mean("rollout/mean_error", lesson.mean_error)

    @contextlib.contextmanager
    def _on_another_rig(self) -> Iterator[Callable[..., Lesson]]:
        rig = RigPlant(self._task.config, self._plant.size, threads=1, models=self._plant.models)
        with contextlib.closing(rig):
            yield Practice(self._task, rig, self.fleet, self.prior).episode
