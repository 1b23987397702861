"""Trains a policy, keeping the best one seen and a checkpoint to resume from."""

import contextlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from agribot_controllers.policy import Policy
from agribot_description import Config
from agribot_description.scale import common_scale
from agribot_fmi_system.plant import Plant
from agribot_rl.learning.checkpoint import (
    Progress,
    read_checkpoint,
    restore,
    save_checkpoint,
    write_whole,
)
from agribot_rl.learning.export import actor_graph
from agribot_rl.learning.fdpg.learner import Fdpg
from agribot_rl.learning.identity import check_same_run, identity
from agribot_rl.learning.learners import Recipe, create_learner, recipe
from agribot_rl.learning.policy_file import policy_file, with_training_facts
from agribot_rl.learning.validation import Validation
from agribot_rl.learning.vec_env import TaskVecEnv
from agribot_rl.live import LiveOptions
from agribot_rl.plant_check import require_steerable
from agribot_rl.plants import batch_size, open_plant
from agribot_rl.progress import progress_bar, say
from agribot_rl.task import Task, TaskRun

POLICY, CHECKPOINT, TENSORBOARD = "policy.onnx", "checkpoint.pt", "tensorboard"
VALIDATIONS = 40
# A surrogate that misses more of the speed than this may point the gradient the wrong way.
POOR_FIT = 0.35


@dataclass(frozen=True)
class TrainingOptions:
    """None is the default, or what a resumed run began with."""

    algorithm: str | None = None
    preset: str | None = None
    plant: str | None = None
    steps: int | None = None
    seed: int | None = None
    resume: bool = False
    watch: Callable[[Progress], object] | None = None  # called after each checkpoint
    live: LiveOptions | None = None


class _Keeper(BaseCallback):
    """Validates at even intervals, between updates, and saves what a kill must not lose."""

    def __init__(
        self,
        folder: Path,
        progress: Progress,
        validation: Validation,
        bar: Any,
        watch: Any,
        plant: Plant,
    ) -> None:
        super().__init__()
        self._folder, self._progress, self._validation = folder, progress, validation
        self._bar, self._watch = bar, watch
        self._angle_range = validation.task.angle_range(plant.models)

    def train(self, learner: Any) -> None:
        planned = self._progress.planned_steps
        if isinstance(learner, Fdpg):
            if not self._progress.curve:
                self.keep(learner)  # it steers before it has learnt anything
            while learner.num_timesteps < planned:
                # Its steps cost little more than those of a validation.
                self._keep_if_due(learner, least=max(100_000, planned // 6))
                learner.update(planned)
                self._show(learner.num_timesteps)
        else:
            learner.learn(planned - self._progress.steps, self, reset_num_timesteps=False)
        self.keep(learner)

    def _on_step(self) -> bool:
        self._show(self.num_timesteps)
        return True

    def _on_rollout_start(self) -> None:
        self._keep_if_due(self.model, least=500)

    def _show(self, steps: int) -> None:
        self._bar.update(min(steps, self._bar.total) - self._bar.n)

    def _keep_if_due(self, learner: Any, least: int) -> None:
        interval = max(min(self._progress.planned_steps // VALIDATIONS, 200_000), least)
        if learner.num_timesteps >= self._progress.steps + interval:
            self.keep(learner)

    def keep(self, learner: Any) -> None:
        progress, task = self._progress, self._validation.task
        progress.steps = learner.num_timesteps
        facts = {**progress.identity, "steps": progress.steps, "fit_quality": task.fit_quality}
        graph = learner.graph() if isinstance(learner, Fdpg) else actor_graph(learner, task)
        model = policy_file(graph, task.config.training.control_rate, self._angle_range, facts)
        holds = isinstance(learner, Fdpg) and learner.prior.hold > 1
        score = self._validation.cost(learner.decisions_alone() if holds else Policy(model))
        if all(score < earlier * (1 + self._validation.scatter) for _, earlier in progress.curve):
            progress.best_policy = model
            self._bar.set_postfix_str(f"best {self._validation.label} {score:.4g}", refresh=False)
        progress.curve.append([progress.steps, score])
        learner.logger.record(f"validation/{self._validation.label.replace(' ', '_')}", score)
        learner.logger.dump(progress.steps)
        save_checkpoint(self._folder / CHECKPOINT, learner, progress)
        self.write_policy()
        if self._watch:
            self._watch(progress)

    def write_policy(self) -> None:
        curve = {"curve": self._progress.curve, "curve_label": self._validation.label}
        write_whole(self._folder / POLICY, with_training_facts(self._progress.best_policy, curve))


def train(config: Config, folder: Path, options: TrainingOptions) -> Progress:
    """Train in a folder, which ends with the policy, a checkpoint and a TensorBoard log."""
    # Networks this small only lose time to more threads, and one thread repeats exactly.
    torch.set_num_threads(1)
    saved, state = read_checkpoint(folder / CHECKPOINT) if options.resume else (None, {})
    began: dict[str, Any] = (
        saved.identity
        if saved
        else {"algorithm": None, "preset": "standard", "plant": "rig", "seed": 0}
    )
    task = Task.create(options.preset or began["preset"], config)
    plant_name = options.plant or began["plant"]
    seed = began["seed"] if options.seed is None else options.seed
    steps = options.steps or (saved.planned_steps if saved else None)
    chosen = recipe(task, options.algorithm or began["algorithm"], steps, plant_name)
    size = 1 if chosen.envs == 1 else batch_size(plant_name, task.config, chosen.envs)
    with contextlib.ExitStack() as stack:
        plant = open_plant(plant_name, task.config, size, options.live)
        stack.callback(plant.close)
        this_run = identity(task, chosen.algorithm, seed, plant)
        progress = saved or Progress(this_run, chosen.steps)
        check_same_run(folder, progress.identity, this_run)
        progress.planned_steps = chosen.steps
        responses = require_steerable(task.config)
        if chosen.algorithm == "fdpg":
            task = task.paced(responses.values())
        _say_what_varies(plant)

        learner = _learner(task, chosen, plant, seed, progress.steps)
        if isinstance(learner, Fdpg):
            stack.callback(learner.close)
        if saved:
            restore(learner, progress, state)
        validation = Validation(task, seed)
        if not saved:
            shutil.rmtree(folder / TENSORBOARD, ignore_errors=True)
        learner.set_logger(configure(str(folder / TENSORBOARD), ["tensorboard"]))
        stack.callback(learner.logger.close)
        title = f"Training {chosen.algorithm.upper()}"
        with progress_bar(title, chosen.steps, "step", progress.steps) as bar:
            keeper = _Keeper(folder, progress, validation, bar, options.watch, plant)
            if progress.steps < chosen.steps:
                keeper.train(learner)
            keeper.write_policy()
    return progress


def _learner(task: Task, chosen: Recipe, plant: Plant, seed: int, steps_done: int) -> Any:
    if chosen.algorithm != "fdpg":
        # A resumed run must not meet the same episodes again.
        random = np.random.default_rng([seed, steps_done])
        return create_learner(task, chosen, TaskVecEnv(TaskRun(task, plant), random), seed)
    learner = Fdpg(task, plant, seed)
    model, miss = learner.fleet.surrogate, float(np.median(learner.fleet.miss))
    speed = common_scale(joint.joint.prismatic for joint in plant.models).text(learner.prior.speed)
    say(
        f"Surrogate: dead band {np.median(model.dead_band_positive):.2f}, response time "
        f"{np.median(model.response_time):.2f} s, full speed {speed}/s. It misses {miss:.0%} of "
        "the FMU's speed."
    )
    if miss > POOR_FIT:
        say("That is a poor fit. Compare the result with --algo ppo, which needs no surrogate.")
    return learner


def _say_what_varies(plant: Plant) -> None:
    joints: dict[str, list[str]] = {}
    for model in plant.models:
        ranges = [f"{name} {low:.3g} to {high:.3g}" for name, (low, high) in model.ranges.items()]
        if model.plants:
            ranges.insert(0, f"{len(model.plants)} whole plants")
        text = "; ".join(
            [*(ranges or ["no FMU parameter"]), f"terrain {', '.join(model.terrains)}"]
        )
        joints.setdefault(text, []).append(model.joint.name)
    for text, names in joints.items():
        say(f"Varying{' on ' + ', '.join(names) if len(joints) > 1 else ''}: {text}")
