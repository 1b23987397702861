"""The learner: episodes on the plant itself, and their gradient through the surrogate."""

import dataclasses
import math
from typing import Any

import numpy as np
import torch

from agribot_description import Config
from agribot_fmi_system.plant import Plant
from agribot_rl.learning.fdpg.actor import Actor, Scales
from agribot_rl.learning.fdpg.curriculum import exercise
from agribot_rl.learning.fdpg.episodes import policy_gradient, run_episodes
from agribot_rl.learning.fdpg.identification import Fleet, identify
from agribot_rl.learning.fdpg.soap import Soap
from agribot_rl.learning.fdpg.surrogate import Surrogate
from agribot_rl.rollout import cycles_per_control
from agribot_rl.scenarios import Scenario, draw_scenarios
from agribot_rl.task import Task

LEARNING_RATE = 0.025
# This share of the episodes begins with a moment of someone else's duty.
TAKEOVERS = 0.1


class Fdpg:
    """Its counters and parameters have Stable-Baselines3's names, so one checkpoint serves all."""

    logger: Any

    def __init__(self, task: Task, plant: Plant, seed: int) -> None:
        self._task, self._plant, self._seed = task, plant, seed
        self.fleet = identify(task.config, seed)
        self.actor = Actor(_scales(task.config, plant, self.fleet), np.random.default_rng(seed))
        self._optimisers = [Soap(torch.from_numpy(layer)) for layer in self.actor.layers]
        self.num_timesteps = 0

    def update(self, planned_steps: int) -> None:
        """One episode in each slot, and one step down their gradient."""
        plant, training, steps = self._plant, self._task.config.training, self._task.steps
        random = np.random.default_rng([self._seed, self.num_timesteps])
        joints = len(plant.models)
        picks = joints * random.integers(len(self.fleet.episodes) // joints, size=plant.size)
        picks += np.arange(plant.size) % joints
        takeover = random.integers(steps // 8 + 1, size=plant.size)
        takeover *= random.random(plant.size) < TAKEOVERS
        run = run_episodes(
            self.actor,
            plant,
            self._scenarios(picks.tolist(), random),
            (steps, cycles_per_control(training.control_rate, plant.update_rate)),
            takeover,
            random.uniform(-1, 1, plant.size),
        )
        surrogate = Surrogate(*np.array(self.fleet.surrogate)[:, picks])
        gradients = policy_gradient(self.actor, run, surrogate, self._task.config)
        size = math.sqrt(sum(float((gradient**2).sum()) for gradient in gradients))
        rate = LEARNING_RATE * max(1 - self.num_timesteps / planned_steps, 0.02)
        if size > 0:
            for optimiser, gradient in zip(self._optimisers, gradients, strict=True):
                optimiser.step(gradient / size, rate)
        self.num_timesteps += steps * plant.size
        self.logger.record("train/learning_rate", rate)
        self.logger.record_mean("rollout/mean_error", float(np.abs(run.error).mean()))

    def set_logger(self, logger: Any) -> None:
        self.logger = logger

    def get_parameters(self) -> list[dict[str, torch.Tensor]]:
        return [{"weights": own.weights, **own.state} for own in self._optimisers]

    def set_parameters(self, parameters: list[dict[str, torch.Tensor]]) -> None:
        for own, saved in zip(self._optimisers, parameters, strict=True):
            own.weights.copy_(saved["weights"])
            # Taken as they are, since another layout in memory would round differently.
            own.state = {name: saved[name] for name in own.state}

    def _scenarios(self, picks: list[int], random: np.random.Generator) -> list[Scenario]:
        """New tasks and noise, on plants whose surrogates are known."""
        models, training = self._plant.models, self._task.config.training
        scenarios = []
        for pick, step in zip(
            picks, draw_scenarios(models, training, len(picks), random), strict=True
        ):
            known = self.fleet.episodes[pick]
            episode = dataclasses.replace(
                step.episode, terrain=known.terrain, parameters=known.parameters
            )
            step = dataclasses.replace(step, episode=episode)
            scenarios.append(exercise(step, models[pick % len(models)], training, random))
        return scenarios


def _scales(config: Config, plant: Plant, fleet: Fleet) -> Scales:
    model, training = fleet.surrogate, config.training
    # A policy that cannot see back past the delay does not know what is still on its way.
    history = max(training.history, float(np.quantile(model.delay + 2 * model.spool_lag, 0.9)))
    return Scales(
        speed=float(np.median(model.speed_positive + model.speed_negative) / 2),
        response_time=max(float(np.median(model.response_time)), 1 / training.control_rate),
        dead_band=float(np.median(model.dead_band_positive + model.dead_band_negative) / 2),
        angle=max(max(-own.joint.lower, own.joint.upper) for own in plant.models),
        control_rate=training.control_rate,
        history=max(2, round(min(history, 3.0) * training.control_rate)),
    )
