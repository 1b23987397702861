"""The plant that is whatever was launched: the rig, Gazebo or a machine."""

import atexit
import contextlib
import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from agribot_controllers.pid import Pid, read_pid
from agribot_description import Config, InputError
from agribot_description.errors import suggest
from agribot_description.files import file_hash
from agribot_description.scale import scale_of
from agribot_description.tolerance import usual_tolerance
from agribot_fmi_system.plant import Array, Episode, Samples
from agribot_fmi_system.resolve import JointModel, resolve
from agribot_rl.live.access import LiveError, LiveOptions, connect, require_confirmation
from agribot_rl.live.limits import Limits
from agribot_rl.live.session import Session
from agribot_rl.live.system import System, find_system
from agribot_rl.rollout import controller_inputs, cycles_per_control

# In degrees, or in per cent of a stroke. The second will do where the PID gets no nearer.
AT_START, NEAR_START = 0.25, 2.0
STEADY = 0.3  # s at the start angle, and then as long with the valves closed
STUCK = 5.0  # s without getting nearer


class LivePlant:
    """Its slots are the first `size` steering joints, or all if there are fewer.

    Terrain, noise and parameters are what they are, so an episode sets only the start.
    """

    name = "live"

    def __init__(self, config: Config, size: int, options: LiveOptions) -> None:
        with contextlib.ExitStack() as stack:
            connection = stack.enter_context(contextlib.closing(connect(options.namespace)))
            self.system = system = find_system(connection)
            limits = {
                joint: _limits(system, config, joint) for joint in _joints(system, config)[:size]
            }
            self.models = _models(system, config, limits)
            self._tolerance = np.array([usual_tolerance(model.joint) for model in self.models])
            self.size, self.update_rate = len(limits), system.update_rate
            self._pid = _reset_pid(system, options)
            self._pid_cycles = cycles_per_control(
                self._pid.control_rate, self.update_rate, "The PID for resets"
            )
            self._session = Session(connection, system, config, limits)
            self._session.listen()
            if not system.simulated:
                lines = "".join(
                    f"\n  {joint.name}: {limits[joint.name].text(scale_of(joint.prismatic))}"
                    for joint in (model.joint for model in self.models)
                )
                require_confirmation(
                    f"This steers {system.kind}, {connection.where}, by itself, in sudden moves "
                    f"anywhere within:{lines}",
                    options.confirm_motion,
                )
            stack.callback(self._session.give_back)
            self._session.take_over()
            self._stack: contextlib.ExitStack | None = stack.pop_all()
        atexit.register(self.close)

    @property
    def missed(self) -> float:
        """s that passed within episodes while the caller was busy, and are in no sample."""
        return self._session.missed / self.update_rate

    def notes(self) -> list[str]:
        """What a reader of results from this plant must know."""
        notes = [
            f"These runs were on {self.system.kind}, as launched, so nothing was randomised and "
            "the bound is unknown."
        ]
        if self.missed:
            notes.append(
                f"The controllers did not keep up: {self.missed:.2f} s are missing from the runs."
            )
        return notes

    def reset(self, episodes: Sequence[Episode]) -> Samples:
        start = np.array([episode.start for episode in episodes])
        for model, episode in zip(self.models, episodes, strict=True):
            if episode.parameters:
                raise LiveError(
                    f"A running system cannot be given {', '.join(episode.parameters)}. Run these "
                    "scenarios on the rig or in Gazebo."
                )
            if not model.joint.lower <= episode.start <= model.joint.upper:
                raise LiveError(f"{model.joint.name} cannot start at {episode.start:g} rad.")
        session, missed = self._open_session(), self._session.missed
        session.announce("reset", start)
        self._steer_to(start)
        rest = session.hold(np.zeros(self.size), math.ceil(STEADY * self.update_rate))
        session.missed = missed
        session.announce("episode", np.full(self.size, np.nan))
        return Samples(rest.data[-1:])

    def announce(self, name: str, reference: Array) -> None:
        self._session.announce(name, reference)

    def step(self, duty: Array, cycles: int) -> Samples:
        return self._open_session().hold(duty, cycles)

    def close(self) -> None:
        atexit.unregister(self.close)
        stack, self._stack = self._stack, None
        if stack:
            stack.close()

    def _open_session(self) -> Session:
        if not self._stack:
            raise LiveError("The live plant is closed. Make a new one.")
        return self._session

    def _steer_to(self, start: Array) -> None:
        """Steer to the start with a PID, which runs here so that it stops if this process does."""
        period = self._pid_cycles / self.update_rate
        self._pid.reset(self.size)
        last = self._session.hold(np.zeros(self.size), 1)
        nearest = np.full(self.size, np.inf)
        steady = stuck = 0.0
        while steady < STEADY and stuck < STUCK:
            duty = self._pid.step(*controller_inputs(last, start))
            last = self._session.hold(duty, self._pid_cycles)
            error = np.abs(last.position.mean(axis=0) - start) / self._tolerance
            steady = steady + period if (error < AT_START).all() else 0.0
            nearer = error < nearest - AT_START
            stuck = 0.0 if nearer.any() else stuck + period
            nearest = np.where(nearer, error, nearest)
        if error.max() > NEAR_START:
            self._session.close_valves()
            joint = self.models[error.argmax()].joint
            away = scale_of(joint.prismatic).text((error * self._tolerance)[error.argmax()], ".1f")
            raise LiveError(
                f"The PID does not bring {joint.name} to its start: it stays {away} away. "
                "Check the oil supply and hardware.max_duty, or give a PID that suits the machine "
                "with --pid."
            )


def _joints(system: System, config: Config) -> Sequence[str]:
    if "robot.steering_joints" not in config.origins:
        return system.joints
    for joint in config.robot.steering_joints:
        if joint not in system.joints:
            raise LiveError(
                f'{config.where("robot.steering_joints")}: the running system has no "{joint}". '
                f"{suggest(joint, system.joints, 'steering joints')}"
            )
    return config.robot.steering_joints


def _limits(system: System, config: Config, joint: str) -> Limits:
    limits = Limits.configured(system.config, joint) & Limits.configured(config, joint)
    if not (system.simulated or math.isfinite(limits.upper - limits.lower)):
        raise LiveError(
            f"This is {system.kind}, and {joint} has no angle limits. Set hardware.min_angle and "
            "hardware.max_angle in a config."
        )
    return limits


def _models(system: System, config: Config, limits: dict[str, Limits]) -> list[JointModel]:
    try:
        models = resolve(system.config or config)
    except InputError:
        # The launch's URDF and FMU may be on another computer.
        models = resolve(config)
    known = {model.joint.name: model for model in models}
    terrain = (system.config or config).robot.terrain
    result = []
    for name, span in limits.items():
        if name not in known:
            raise LiveError(
                f"The running system steers {name}, which this config does not describe. Give "
                "the robot's config."
            )
        joint = known[name].joint
        span &= Limits(joint.lower, joint.upper)
        if span.lower >= span.upper:
            raise LiveError(
                f"hardware.min_angle and max_angle leave {name} no room within the launch's limits."
            )
        joint = dataclasses.replace(joint, lower=span.lower, upper=span.upper)
        result.append(
            dataclasses.replace(
                known[name], joint=joint, recorded=(), ranges={}, terrains=(terrain,)
            )
        )
    return result


def _reset_pid(system: System, options: LiveOptions) -> Pid:
    if options.pid is not None:
        return Pid(read_pid(Path(options.pid)))
    launched = system.manifest.get("controllers", {}).get("pid_controller")
    path = Path(launched["source"]) if launched else None
    if path and path.is_file() and file_hash(path) == launched["sha256"]:
        return Pid(read_pid(path))
    why = f"{path} has changed or is on another computer" if path else "the system names none"
    raise LiveError(
        f"A PID steers to each start, and {why}. Give one with --pid FILE (pid=FILE in Python)."
    )
