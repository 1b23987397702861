"""Holds the valves of a running system, cycle by cycle, within limits."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from agribot_description import Config
from agribot_fmi_system.plant import Array, Samples
from agribot_hardware.settings import guard_settings
from agribot_rl.live.access import SENDER, LiveError
from agribot_rl.live.handover import Handover
from agribot_rl.live.limits import STALE_DUTY, Limits, guard
from agribot_rl.live.manager import Manager
from agribot_rl.live.system import System
from agribot_rl.progress import say

if TYPE_CHECKING:
    from agribot_rl.live.connection import Connection

SILENCE = 5.0  # s without a sample, after which a machine is lost and a simulation is paused
_FIRST_WORD = 20.0  # s
_DISCOVERY = 10.0  # s
_CAUSE = 1.0  # s for the diagnostics to say why the steering was disarmed
_REPEAT = 0.05  # s after which a duty is sent again, well within the forwarder's timeout
_PROMPT = 0.05  # s within which a sample shows the duty of the moment
_DRIFT = 0.001  # s a second, by which the machine's clock may fall behind ours


class Session:
    """Commands joints, once the operator has agreed. A cycle is one stamp on steering/applied."""

    def __init__(
        self, connection: "Connection", system: System, config: Config, limits: Mapping[str, Limits]
    ) -> None:
        """Only the joints in `limits` move. Where the system has no config, `config` stands in."""
        self.connection, self.system, self.joints = connection, system, list(limits)
        self.stamp = 0  # ns, of the newest sample
        self.missed = 0  # cycles that went by while the caller was busy
        self._config = system.config or config
        self._handover = Handover(Manager(connection), system)
        self._taken_at = math.inf
        self._disarmings = 0  # those that have been dealt with
        self._request: tuple[str, list[float]] | None = None
        self._position = np.full(len(limits), np.nan)
        self._guards: list[Any] = []
        self._clock_offset = math.inf  # s: the least by which our clock was ahead of a stamp
        self._told_late = False
        self._sent = [0.0] * len(limits)
        self._history: list[tuple[int, Array]] | None = None
        self.limit(limits)

    def limit(self, limits: Mapping[str, Limits]) -> None:
        self._guards = [
            guard(limits[joint], Limits.configured(self.system.config, joint), self._config, joint)
            for joint in self.joints
        ]
        for joint_guard, position in zip(self._guards, self._position, strict=True):
            if math.isfinite(position):
                joint_guard.reset(position)

    def listen(self, disarmed_will_do: bool = False) -> Array:
        """Check that the joints are free to move, and give their angles. Changes nothing."""
        connection = self.connection
        connection.wait(lambda: connection.states.keys() >= set(self.joints), _FIRST_WORD)
        self._check_states(disarmed_will_do)
        connection.others.clear()
        if self._taken_at == math.inf and self._handover.is_forwarding():
            # The node or another run may be sending duty, and not have been discovered yet.
            connection.wait(lambda: connection.others, _DISCOVERY)
        self._backlog()
        for _ in range(math.ceil(self.system.update_rate / 2)):
            self._next()
        if rivals := [name for name in connection.others if name.startswith(SENDER)]:
            raise LiveError(f"Another run, {rivals[0]}, is steering. End it first.")
        self._disarmings = connection.disarmings
        return self._position

    def take_over(self) -> None:
        self._handover.take()
        if not self.connection.wait(self.connection.forwarder_listens, _FIRST_WORD):
            raise LiveError(f"{self.system.forwarder} does not listen on steering/duty_command.")
        self._backlog()
        self._next()
        # What the last controller said may be stamped a little after the sample that we have.
        self._taken_at = self.stamp + 5 * 10**8

    def announce(self, label: str, reference: Array) -> None:
        """Name what steers, and where to, for a recording."""
        self._request = label, reference.tolist()

    def hold(self, duty: Array, cycles: int) -> Samples:
        """Apply a duty until `cycles` have passed since the last call, and give their samples.

        Cycles that passed between the calls count. If all have, they are dropped as missed.
        """
        try:
            rows = self._backlog()
            if len(rows) >= cycles:
                self.missed += len(rows)
                rows = []
            sent, due = None, 0.0
            while len(rows) < cycles:
                self._check()
                allowed = [check.apply(d) for check, d in zip(self._guards, duty, strict=True)]
                if any(allowed) and self._samples_are_late():
                    allowed = [0.0] * len(allowed)
                if allowed != sent or len(rows) >= due:
                    self._send(allowed)
                    sent, due = allowed, len(rows) + _REPEAT * self.system.update_rate
                rows += [self._next(), *self._backlog(cycles - len(rows) - 1)]
            return Samples(np.array(rows))
        except BaseException:
            self.close_valves()
            raise

    @contextlib.contextmanager
    def recording(self) -> Iterator[list[tuple[int, Array]]]:
        """Every sample with its stamp, also those that `hold` drops."""
        self._history = []
        try:
            yield self._history
        finally:
            self._history = None

    def close_valves(self) -> None:
        self._sent = [0.0] * len(self.joints)
        self.connection.command(self.joints, self._sent, self.stamp)

    def give_back(self) -> None:
        try:
            if math.isfinite(self._taken_at):
                self.close_valves()
                self._let_coast()
            self._handover.give_back()
        except LiveError as error:
            say(f"The earlier controller was not restored: {error}")

    def _let_coast(self) -> None:
        """Wait for the wheels to stop: the next controller would pull a moving one back."""
        connection = self.connection
        connection.catch_up()
        connection.applied.clear()
        coast = max(float(guard_settings(self._config, j)["coast_time"]) for j in self.joints)
        cycles = min(2 * coast * self.system.update_rate, connection.applied.maxlen or 0)
        connection.wait(lambda: len(connection.applied) >= cycles, SILENCE)

    def _send(self, allowed: list[float]) -> None:
        self._sent = allowed
        self.connection.command(self.joints, allowed, self.stamp)
        label, reference = self._request or ("open loop", [math.nan] * len(allowed))
        self.connection.report(
            label, self.stamp, name=self.joints, position=reference, effort=allowed
        )

    def _clock_gap(self) -> float:
        return (1 - _DRIFT) * time.monotonic() - self.stamp / 1e9

    def _lateness(self) -> float:
        """Of the newest sample, in s. A simulation keeps its own time."""
        return 0.0 if self.system.simulated else self._clock_gap() - self._clock_offset

    def _samples_are_late(self) -> bool:
        """The guards would then judge by where the wheels were, not by where they are."""
        if self._lateness() <= STALE_DUTY:
            return False
        if not self._told_late:
            say(
                f"The samples come over {STALE_DUTY:g} s late, and the valves stay closed while "
                "they do. Is a computer or the network overloaded?"
            )
        self._told_late = True
        return True

    def _check(self) -> None:
        if self.connection.disarmings != self._disarmings:
            self._disarmings = self.connection.disarmings
            self.close_valves()
            self.connection.wait(self._blocked, _CAUSE)
            self._check_states(False)
            raise LiveError("The steering was disarmed and armed again, so this run has stopped.")
        self._check_states(False)
        for name, stamp in self.connection.others.items():
            if stamp > self._taken_at:
                raise LiveError(f"{name} has taken over the steering, so this run has stopped.")
        known = self.system.manifest.get("config")
        if known and self.connection.manifests[-1].get("config") != known:
            raise LiveError("Another system was launched, so this run has stopped.")

    def _blocked(self, disarmed_will_do: bool = False) -> dict[str, tuple[str, str]]:
        """The state and message of each joint that cannot move."""
        free = ("ok", "no_controller", *(["disarmed"] if disarmed_will_do else []))
        return {
            joint: told for joint, told in self.connection.states.items() if told[0] not in free
        }

    def _check_states(self, disarmed_will_do: bool) -> None:
        if states := self._blocked(disarmed_will_do):
            joint = min(states, key=lambda name: states[name][0] == "halted")
            reset = self.connection.resolved("steering/reset")
            raise LiveError(
                f"{joint} cannot move: {states[joint][1]} When it is safe: ros2 service call "
                f"{reset} std_srvs/srv/Trigger"
            )

    def _backlog(self, most: float = math.inf) -> list[Array]:
        self.connection.catch_up()
        rows: list[Array] = []
        while len(rows) < most and self._ready():
            rows.append(self._take())
        return rows

    def _next(self) -> Array:
        told = False
        while not self.connection.wait(self._ready, SILENCE if self.stamp else _FIRST_WORD):
            if not (self.system.simulated and self.connection.publishers("steering/applied")):
                raise LiveError(
                    f"Nothing arrives on {self.connection.resolved('steering/applied')}. The "
                    "system has ended, or the way to it is cut."
                )
            if not told:
                say("The simulation stands still. Waiting for it to go on.")
            told = True
        return self._take()

    def _ready(self) -> bool:
        """Whether a whole new sample is first in the queue."""
        applied, truth = self.connection.applied, self.connection.truth
        while applied:
            stamp = self.connection.stamp_of(applied[0])
            if stamp != self.stamp and set(applied[0].name) >= set(self.joints):
                if not self.system.simulated or stamp in truth:
                    return True
                if not truth or next(reversed(truth)) < stamp:
                    return False  # its true angle is on the way
            applied.popleft()
        return False

    def _take(self) -> Array:
        """[joint, channel]. On a machine, the measured angle stands in for the true one."""
        message = self.connection.applied.popleft()
        self.stamp = self.connection.stamp_of(message)
        self._clock_offset = min(self._clock_offset, self._clock_gap())
        truth = self.connection.truth[self.stamp] if self.system.simulated else message
        signals = message.position, message.velocity, message.effort, truth.position, truth.velocity
        row = np.array(signals).T[[message.name.index(joint) for joint in self.joints]]
        if not np.isfinite(row).all():
            raise LiveError("A value on steering/applied is not finite, so this run has stopped.")
        late = self._lateness() > _PROMPT
        for joint_guard, values, sent in zip(self._guards, row, self._sent, strict=True):
            # A late sample does not yet show the duty that is turning the wheel.
            duty = sent if late and sent else values[2]
            joint_guard.observe(*values[:2], duty, 1 / self.system.update_rate)
        self._position = row[:, 0]
        if self._history is not None:
            self._history.append((self.stamp, row))
        return row
