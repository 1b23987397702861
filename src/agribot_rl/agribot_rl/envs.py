"""The Gymnasium environments."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from agribot_description import Config, InputError, load_config
from agribot_description.loader import PathLike, with_fmu
from agribot_description.scale import common_scale
from agribot_rl.live import LiveOptions
from agribot_rl.observation import LIMIT
from agribot_rl.plants import open_plant
from agribot_rl.scenarios import Scenario, draw_scenarios
from agribot_rl.suites import in_suite, require_suite
from agribot_rl.task import Observation, Task, TaskRun

ConfigLike = Config | PathLike | Mapping[str, Any] | Iterable[PathLike | Mapping[str, Any]]
_DRAWN = ("reference", "true_position", "applied_duty_cycle")


def spaces(run: TaskRun) -> "tuple[Box[Any], Box[Any]]":
    """The observation and action spaces of one joint. The action is the duty cycle."""
    return Box(-LIMIT, LIMIT, (run.observation_size,), np.float32), Box(-1, 1, (1,), np.float32)


def random_steps(run: TaskRun, random: np.random.Generator) -> list[Scenario]:
    return draw_scenarios(run.plant.models, run.task.step_sizes, run.plant.size, random)


class _Joints:
    """What the single and the vector environment share.

    docs/training.md gives the observation and the options. `namespace`, `confirm_motion` and `pid`
    are for plant="live"; see docs/live.md.
    """

    metadata: dict[str, Any]
    observation_space: Any
    action_space: Any
    num_envs = 1

    def __init__(
        self,
        plant: str = "rig",
        fmu: PathLike | None = None,
        config: ConfigLike = (),
        preset: str = "standard",
        *,
        suite: str = "steps",
        render_mode: str | None = None,
        namespace: str = "",
        confirm_motion: bool = False,
        pid: PathLike | None = None,
    ) -> None:
        require_suite(suite, plant)
        if render_mode not in (None, "rgb_array"):
            raise InputError(f'There is no render_mode "{render_mode}". Choose "rgb_array".')
        config = config if isinstance(config, Config) else load_config(config)
        self.task = Task.create(preset, config if fmu is None else with_fmu(config, fmu))
        self.render_mode, self._suite = render_mode, suite
        self.metadata = self.metadata | {"render_fps": self.task.config.training.control_rate}
        size, live = self.num_envs, LiveOptions(namespace, confirm_motion, pid)
        opened = open_plant(plant, self.task.config, size, live)
        try:
            if opened.size < size:
                raise InputError(
                    f"num_envs is {size}, and there are only {opened.size} steering joints."
                )
            self._run = TaskRun(self.task, opened)
        except BaseException:
            opened.close()
            raise
        self.observation_space, self.action_space = spaces(self._run)
        self._history: list[dict[str, Any]] = []

    def _start(self, random: np.random.Generator, options: Mapping[str, Any] | None) -> Observation:
        steps = self._placed(random_steps(self._run, random), options or {})
        models, training = self._run.plant.models, self.task.config.training
        self._history = []
        return self._run.reset(in_suite(self._suite, steps, models, training))

    def _placed(self, steps: list[Scenario], options: Mapping[str, Any]) -> list[Scenario]:
        """The steps with the start and target that `options` give."""
        angles = {
            "start": [step.episode.start for step in steps],
            "target": [step.target for step in steps],
        }
        models = self._run.plant.models
        for name in angles.keys() & options.keys():
            try:
                angles[name] = np.broadcast_to(np.array(options[name], float), len(steps)).tolist()
            except (TypeError, ValueError):
                raise InputError(f'options["{name}"] must be an angle, or one for each.') from None
            for slot, angle in enumerate(angles[name]):
                joint = models[slot % len(models)].joint
                if not joint.lower <= angle <= joint.upper:
                    raise InputError(
                        f'options["{name}"] is {angle:g}, and {joint.name} goes from '
                        f"{joint.lower:g} to {joint.upper:g}. Angles are in radians."
                    )
        return [
            Scenario(step.joint, dataclasses.replace(step.episode, start=start), target)
            for step, start, target in zip(steps, *angles.values(), strict=True)
        ]

    def _info(self) -> dict[str, Any]:
        last = self._run.last
        info = {
            "position": last.position[-1],
            "velocity": last.velocity[-1],
            "reference": self._run.reference.copy(),
            "applied_duty_cycle": last.applied_duty.mean(axis=0),
            "true_position": last.true_position[-1],
        }
        if self.render_mode:
            self._history.append(info)
        return info

    def _frame(self, slot: int) -> Any:
        """A plot of the episode so far, as [row, column, RGB]."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        training = self.task.config.training
        scale = common_scale(model.joint.prismatic for model in self._run.plant.models)
        reference, angle, duty = (
            np.array([info[name][slot] for info in self._history]) for name in _DRAWN
        )
        time = np.arange(len(angle)) / training.control_rate
        figure = Figure(figsize=(6.4, 4), dpi=100)
        upper, lower = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        upper.plot(time, scale.factor * reference, "--", color="grey", label="reference")
        upper.plot(time, scale.factor * angle, label="joint")
        upper.set(ylabel=f"Position ({scale.unit})", xlim=(0, training.episode_duration))
        upper.legend(loc="center right")
        lower.step(time, duty, color="black")
        lower.set(xlabel="Time (s)", ylabel="Duty", ylim=(-1.1, 1.1))
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba())[..., :3]


class SteeringEnv(_Joints, gymnasium.Env[Observation, Observation]):
    """One steering joint. Episodes are only ever truncated, by time."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self._start(self.np_random, options)[0], self._single_info()

    def step(self, action: Observation) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, reward = self._run.step(np.asarray(action, float).reshape(1))
        return observation[0], float(reward[0]), False, self._run.finished, self._single_info()

    def render(self) -> Any:
        return self._frame(0) if self.render_mode else None

    def close(self) -> None:
        self._run.plant.close()

    def _single_info(self) -> dict[str, Any]:
        return {name: float(values[0]) for name, values in self._info().items()}


class SteeringVectorEnv(_Joints, VectorEnv[Any, Any, Any]):
    """Many joints in one plant, each with its own scenario."""

    metadata = SteeringEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, *arguments: Any, **options: Any) -> None:
        """The other arguments are SteeringEnv's."""
        self.num_envs = num_envs
        super().__init__(*arguments, **options)
        self.single_observation_space, self.single_action_space = spaces(self._run)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("The joints of one plant reset together; reset_mask is not supported.")
        super().reset(seed=seed)
        return self._start(self.np_random, options), self._masked_info()

    def step(self, actions: Observation) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._run.finished:
            observation, reward = self._start(self.np_random, None), np.zeros(self.num_envs)
        else:
            observation, reward = self._run.step(np.asarray(actions, float).reshape(self.num_envs))
        truncated = np.full(self.num_envs, self._run.finished)
        return observation, reward, np.zeros(self.num_envs, bool), truncated, self._masked_info()

    def render(self) -> Any:
        return tuple(map(self._frame, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._run.plant.close()

    def _masked_info(self) -> dict[str, Any]:
        info = self._info()
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}
