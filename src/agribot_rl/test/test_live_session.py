"""A session's guards, on a machine whose messages come late. These need no ROS."""

import collections
from types import SimpleNamespace

import numpy as np
import pytest

from agribot_description import Config
from agribot_rl.live import session as module
from agribot_rl.live.access import SENDER, LiveError
from agribot_rl.live.limits import Limits

JOINT = "front_left_steering_joint"


class Machine:
    """Stands in for the connection. Its wheel turns at 1 rad/s under full duty."""

    def __init__(self):
        self.applied, self.truth, self.states, self.others = collections.deque(), {}, {}, {}
        self.disarmings, self.now, self.lag, self.duty, self.angle = 0, 0.0, 0, 0.0, 0.0
        self._under_way = collections.deque()
        self.rival_found_at = np.inf

    def wait(self, condition, seconds):
        deadline = self.now + seconds
        while not condition():
            if self.now > deadline:
                return False
            if self.now >= self.rival_found_at:
                self.others[f"{SENDER}_1"] = 0
            self.now, self.angle = self.now + 0.01, self.angle + 0.01 * self.duty
            signals = {"position": [self.angle], "velocity": [self.duty], "effort": [self.duty]}
            # Another clock, which runs slow.
            stamp = round(1e9 * (5000 + 0.9995 * self.now))
            self._under_way.append(SimpleNamespace(name=[JOINT], stamp=stamp, **signals))
            while len(self._under_way) > self.lag:
                self.applied.append(self._under_way.popleft())
        return True

    def command(self, _joints, duty, _stamp):
        (self.duty,) = duty

    def stamp_of(self, message):
        return message.stamp

    def catch_up(self):
        pass

    def report(self, *_, **__):
        pass


def session_on(machine, monkeypatch):
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: machine.now))
    system = SimpleNamespace(config=None, simulated=False, update_rate=100, manifest={})
    system.forwarder, system.joints = "duty_forwarder", [JOINT]
    return module.Session(machine, system, Config(), {JOINT: Limits(-1, 1)})


@pytest.mark.parametrize("found_at", [0, 0.4, 3, 9, np.inf])
def test_a_run_that_is_slow_to_be_discovered_still_bars_a_second(found_at, monkeypatch):
    machine = Machine()
    machine.states, machine.rival_found_at = {JOINT: ("ok", "")}, found_at
    forwarder = SimpleNamespace(name="duty_forwarder", state="active")
    machine.call = lambda _: SimpleNamespace(controller=[forwarder])
    session = session_on(machine, monkeypatch)
    if found_at == np.inf:
        assert session.listen() == [0]
    else:
        with pytest.raises(LiveError, match="Another run"):
            session.listen()


@pytest.mark.parametrize("lag", [0, 10, 20, 60, 150])
def test_late_samples_never_carry_a_wheel_past_its_limit(lag, monkeypatch, capsys):
    machine = Machine()
    session = session_on(machine, monkeypatch)
    session.hold(np.zeros(1), 10)
    machine.lag = lag
    session.hold(np.zeros(1), 10)
    session.hold(np.ones(1), 600)
    assert machine.angle <= 1.01 and (machine.angle > 0.2) == (lag < 25)
    assert ("late" in capsys.readouterr().err) == (lag > 25)
    machine.lag = 0
    session.hold(-np.ones(1), 600)
    assert -1.01 <= machine.angle < -0.2
