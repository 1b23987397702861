"""What the live plant asks of its operator and its computer. These need no ROS."""

import os
import subprocess
import sys

import gymnasium
import pytest

from agribot_description import InputError
from agribot_rl.live.access import LiveError, require_confirmation


@pytest.fixture
def terminal(monkeypatch):
    keyboard, line = os.openpty()
    with os.fdopen(line) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield lambda text: os.write(keyboard, text.encode())
    os.close(keyboard)


def test_a_typed_yes_confirms_the_plan_that_was_shown(terminal, capsys):
    terminal(" Yes \n")
    require_confirmation("It moves.", False)
    assert capsys.readouterr().err.startswith("It moves.")


@pytest.mark.parametrize("typed", ["\n", "y\n", "no\n", "yes?\n", "\x04"])
def test_nothing_else_typed_confirms(typed, terminal):
    terminal(typed)
    with pytest.raises(LiveError):
        require_confirmation("It moves.", False)


@pytest.mark.parametrize("flag", [False, None, "false", "no", 1])
def test_neither_a_pipe_nor_a_value_that_is_merely_truthy_confirms(flag, monkeypatch, write):
    with write("yes\n", "answers").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(LiveError, match="--confirm-motion"):
            require_confirmation("It moves.", flag)


def test_the_live_plants_options_are_refused_on_another():
    with pytest.raises(InputError, match="for the live plant"):
        gymnasium.make("AgribotSteering-v0", namespace="robot")


def test_only_the_live_plant_needs_ros_and_it_says_so():
    program = (
        "import sys; sys.modules['rclpy'] = None; import gymnasium, agribot_rl\n"
        "gymnasium.make('AgribotSteering-v0').reset(); print('the rig runs')\n"
        "gymnasium.make('AgribotSteering-v0', plant='live')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "the rig runs" in done.stdout and "Source ROS 2 Jazzy" in done.stderr
