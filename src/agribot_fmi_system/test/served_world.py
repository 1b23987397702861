"""A world in a `gz sim` process of its own, read through its topics."""

import base64
import contextlib
import json
import os
import shutil
import signal
import subprocess
import uuid

import numpy as np

from agribot_description.robot import robot_urdf
from agribot_fmi_system.gazebo_world import add_fmu_plugin, write_world
from agribot_fmi_system.resolve import resolve

WORLD = "served"
_PATIENCE = 300  # s; software rendering compiles its shaders first


def write_watched(config, folder, angles=(0, 0, 0, 0), start=None):
    robot = robot_urdf(config)
    settings = {
        model.joint.name: model.host_settings() | {"initial_position": repr(angle)}
        for model, angle in zip(resolve(config), angles, strict=True)
    }
    add_fmu_plugin(robot, settings)
    return write_world(config, robot, folder, WORLD, True, start=start)


def can_render():
    return bool(os.environ.get("DISPLAY") or shutil.which("Xvfb"))


@contextlib.contextmanager
def _running(command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(subprocess.TimeoutExpired, ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)
                process.wait(20)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def served(world, renders=False):
    """Gives hear(topic, skip), which waits for a message and gives it as plain data."""
    environment = os.environ | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": uuid.uuid4().hex}

    def hear(topic, skip=0):
        words = ["gz", "topic", "-e", "-n", str(skip + 1), "--json-output", "-t", topic]
        output = subprocess.check_output(words, env=environment, timeout=_PATIENCE)
        return json.loads(output.splitlines()[skip])

    with contextlib.ExitStack() as stack:
        if renders and not environment.get("DISPLAY"):
            words = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
            screen = stack.enter_context(_running(words, stdout=subprocess.PIPE))
            environment["DISPLAY"] = f":{int(screen.stdout.readline())}"
        stack.enter_context(_running(["gz", "sim", "-s", "-r", str(world)], env=environment))
        yield hear


def pixels(image):
    data = np.frombuffer(base64.b64decode(image["data"]), np.uint8)
    return data.reshape(image["height"], image["width"], 3)
