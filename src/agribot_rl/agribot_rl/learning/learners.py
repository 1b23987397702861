"""Chooses the learner and its budget, and sets Stable-Baselines3's up for the steering task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from stable_baselines3 import DDPG, PPO, SAC, TD3
from stable_baselines3.common.noise import NormalActionNoise

from agribot_description import InputError
from agribot_rl import paper
from agribot_rl.task import Task

FDPG_STEPS, ADAPTIVE_STEPS, FDPG_UPDATES = 500_000, 6_000_000, 60
FDPG_DECISIONS = 80  # in a usual episode
HORIZON = 0.7  # s over which rewards count: a few delays of the valve


@dataclass(frozen=True)
class Recipe:
    algorithm: str
    steps: int
    envs: int


def recipe(task: Task, algorithm: str | None, steps: int | None, plant: str = "rig") -> Recipe:
    """Arguments come before the config, and the config before the learner's own defaults."""
    training = task.config.training
    algorithm, steps = algorithm or training.algorithm, steps or training.steps
    if task.preset == "paper":
        algorithm = algorithm or "ddpg"
        if algorithm not in paper.ALGORITHMS:
            raise InputError(f"The paper did not use {algorithm}. Choose --algo ddpg, sac or td3.")
        return Recipe(algorithm, steps or paper.STEPS, 1)
    # Steps are dear on the other plants, and SAC uses each many times.
    algorithm = algorithm or ("fdpg" if plant == "rig" else "sac")
    if task.preset == "adaptive" and (algorithm, plant) != ("fdpg", "rig"):
        raise InputError(
            "The adaptive preset is for fdpg on the rig. Leave out --algo and --plant."
        )
    if algorithm == "fdpg":
        if plant not in ("rig", "gazebo", "mujoco"):
            raise InputError(
                f"fdpg sets the FMU's parameters for each episode, which the {plant} plant cannot "
                "do. Choose --algo sac, or calibrate and train on the rig."
            )
        steps = steps or (ADAPTIVE_STEPS if task.preset == "adaptive" else FDPG_STEPS)
        # A short run gains more from many small updates than from a few exact ones.
        return Recipe(algorithm, steps, min(max(steps // FDPG_DECISIONS // FDPG_UPDATES, 16), 64))
    if algorithm == "ppo":
        return Recipe(algorithm, steps or 3_000_000, 256)
    return Recipe(algorithm, steps or 400_000, 16)


def create_learner(task: Task, chosen: Recipe, env: Any, seed: int) -> Any:
    if task.preset == "paper":
        from agribot_rl.paper.learner import PaperLearner  # only this needs Numba

        return PaperLearner(chosen.algorithm, env, seed)
    discount = float(np.exp(-1 / (HORIZON * task.config.training.control_rate)))
    shared = {
        "policy": "MlpPolicy",
        "env": env,
        "seed": seed,
        "device": "cpu",
        "gamma": discount,
    }
    if chosen.algorithm == "ppo":
        # PPO learns only from whole rollouts, so a short run gets short ones.
        rollout = max(2, min(10_240, chosen.steps // 4) // env.num_envs)
        return PPO(
            learning_rate=lambda remaining: 2e-3 * max(remaining, 0.02),
            n_steps=rollout,
            batch_size=max(2, rollout * env.num_envs // 10)
            if rollout % 10 == 0
            else rollout * env.num_envs,
            n_epochs=5,
            gae_lambda=0.9,
            policy_kwargs={"net_arch": [64, 64], "log_std_init": -1.0},
            **shared,
        )
    shared |= {
        "learning_rate": 1e-3,
        "buffer_size": 400_000,
        "learning_starts": min(5000, chosen.steps // 4),
        "gradient_steps": 2,
        "policy_kwargs": {"net_arch": [64, 64]},
    }
    if chosen.algorithm == "sac":
        return SAC(**shared)
    # Stable-Baselines3 gives these two no exploration unless asked.
    noise = NormalActionNoise(np.zeros(1), np.full(1, 0.1))
    if chosen.algorithm == "td3":
        return TD3(action_noise=noise, target_policy_noise=0.05, target_noise_clip=0.1, **shared)
    return DDPG(action_noise=noise, **shared)
