"""The Gymnasium environments."""

from collections.abc import Iterable
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from agribot_description import Config, InputError, load_config
from agribot_description.loader import PathLike, with_fmu
from agribot_rl.live import LiveOptions
from agribot_rl.observation import LIMIT
from agribot_rl.plants import open_plant
from agribot_rl.scenarios import draw_scenarios
from agribot_rl.task import Observation, Task, TaskRun

ConfigLike = Config | PathLike | Iterable[PathLike]


def spaces(run: TaskRun) -> "tuple[Box[Any], Box[Any]]":
    """The observation and action spaces of one joint. The action is the duty cycle."""
    return Box(-LIMIT, LIMIT, (run.observation_size,), np.float32), Box(-1, 1, (1,), np.float32)


def start_random_episodes(run: TaskRun, random: np.random.Generator) -> Observation:
    return run.reset(draw_scenarios(run.plant.models, run.task.step_sizes, run.plant.size, random))


def _open(
    preset: str, plant: str, config: ConfigLike, fmu: PathLike | None, size: int, live: LiveOptions
) -> TaskRun:
    config = config if isinstance(config, Config) else load_config(config)
    task = Task.create(preset, config if fmu is None else with_fmu(config, fmu))
    opened = open_plant(plant, task.config, size, live)
    try:
        if opened.size < size:
            raise InputError(
                f"num_envs is {size}, and there are only {opened.size} steering joints."
            )
        return TaskRun(task, opened)
    except BaseException:
        opened.close()
        raise


def _info(run: TaskRun) -> dict[str, Any]:
    return {
        "position": run.last.position[-1],
        "velocity": run.last.velocity[-1],
        "reference": run.reference.copy(),
        "applied_duty_cycle": run.last.applied_duty.mean(axis=0),
        "true_position": run.last.true_position[-1],
    }


class SteeringEnv(gymnasium.Env[Observation, Observation]):
    """One steering joint. Episodes are only ever truncated, by time.

    `namespace`, `confirm_motion` and `pid` are for plant="live"; see docs/live.md.
    """

    def __init__(
        self,
        plant: str = "rig",
        fmu: PathLike | None = None,
        config: ConfigLike = (),
        preset: str = "standard",
        *,
        namespace: str = "",
        confirm_motion: bool = False,
        pid: PathLike | None = None,
    ) -> None:
        self._run = _open(
            preset, plant, config, fmu, 1, LiveOptions(namespace, confirm_motion, pid)
        )
        self.observation_space, self.action_space = spaces(self._run)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return start_random_episodes(self._run, self.np_random)[0], self._info()

    def step(self, action: Observation) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, reward = self._run.step(np.asarray(action, float).reshape(1))
        return observation[0], float(reward[0]), False, self._run.finished, self._info()

    def close(self) -> None:
        self._run.plant.close()

    def _info(self) -> dict[str, Any]:
        return {name: float(values[0]) for name, values in _info(self._run).items()}


class SteeringVectorEnv(VectorEnv[Any, Any, Any]):
    """Many joints in one plant, each with its own scenario."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        plant: str = "rig",
        fmu: PathLike | None = None,
        config: ConfigLike = (),
        preset: str = "standard",
        *,
        namespace: str = "",
        confirm_motion: bool = False,
        pid: PathLike | None = None,
    ) -> None:
        self._run = _open(
            preset, plant, config, fmu, num_envs, LiveOptions(namespace, confirm_motion, pid)
        )
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = spaces(self._run)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("The joints of one plant reset together; reset_mask is not supported.")
        super().reset(seed=seed)
        return start_random_episodes(self._run, self.np_random), self._info()

    def step(self, actions: Observation) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._run.finished:
            observation, reward = self.reset()[0], np.zeros(self.num_envs)
        else:
            observation, reward = self._run.step(np.asarray(actions, float).reshape(self.num_envs))
        truncated = np.full(self.num_envs, self._run.finished)
        return observation, reward, np.zeros(self.num_envs, bool), truncated, self._info()

    def close_extras(self, **kwargs: Any) -> None:
        self._run.plant.close()

    def _info(self) -> dict[str, Any]:
        info = _info(self._run)
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}
