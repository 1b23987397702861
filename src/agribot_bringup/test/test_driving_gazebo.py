"""drive:=true in Gazebo, judged by the robot's true pose."""

import importlib.util
import math
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from agribot_bringup import topics
from agribot_bringup.bags.reading import Bag
from agribot_bringup.cli import main
from agribot_description import load_config
from agribot_description.sensors import sensor_topics

sys.path.insert(0, str(Path(__file__).parent))
from driver import DRIVE, Driver
from driving_trial import MANOEUVRES, launched, manoeuvre
from launched_robot import needs_ros, policy_that_fails_past

pytestmark = needs_ros


@pytest.fixture(scope="class")
def driver(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("gazebo")) as robot:
        driver = Driver(robot)
        robot.wait_long(robot.heard["ground_truth"].__len__)
        driver.stop()
        yield driver


class TestOneLaunch:
    """A class, so that this Gazebo ends before the next: both would publish /clock."""

    @pytest.mark.parametrize("name", MANOEUVRES)
    def test_the_policy_drives_as_commanded_and_odometry_follows(self, driver, name):
        errors, drifts = manoeuvre(driver, MANOEUVRES[name][0], duration=2)
        assert driver.active() == {DRIVE, "policy_controller"}
        assert max(errors.values()) < 0.05 and max(drifts.values()) < 0.03

    @pytest.mark.parametrize(
        ("sim_time", "key", "twist"), [("false", b"i", (0.5, 0, 0)), ("true", b",", (-0.5, 0, 0))]
    )
    def test_a_held_key_drives_and_letting_go_stops(self, driver, sim_time, key, twist):
        module = "teleop_twist_keyboard"
        if not importlib.util.find_spec(module):
            pytest.skip(f"{module} is not installed")
        keyboard, terminal = pty.openpty()
        words = [sys.executable, "-m", module, "--ros-args", "-p", "stamped:=true"]
        words += ["-p", f"use_sim_time:={sim_time}", "-r", f"__ns:={driver.robot.namespace}"]
        teleop = subprocess.Popen(
            words, env=driver.robot.environment, stdin=terminal, stdout=subprocess.DEVNULL
        )
        try:
            driver.repeat(
                lambda: os.write(keyboard, key),
                lambda: np.allclose(driver.twist("ground_truth"), twist, atol=0.02),
            )
            driver.robot.wait_long(driver.stands)
            assert teleop.poll() is None
        finally:
            teleop.kill()
            teleop.wait()
            os.close(keyboard)
            os.close(terminal)


def test_when_the_policy_fails_the_robot_stops_and_can_go_on_with_the_pid(tmp_path):
    policy = policy_that_fails_past(1.7, tmp_path / "bad.onnx")
    sensors = [topic.name for topic in sensor_topics(load_config(), "any")]
    recorded = [topics.CMD_VEL, topics.ODOMETRY, *sensors]
    with launched(tmp_path, policy=policy, record="bag") as robot:
        driver = Driver(robot)
        robot.wait_for_recorder(recorded)
        driver.reach((math.cos(1.5), math.sin(1.5), 0))
        began = driver.now()

        def veer():
            course = min(1.5 + 0.1 * (driver.now() - began), 1.9)
            driver.send((math.cos(course), math.sin(course), 0))

        driver.repeat(veer, lambda: robot.controller() == "pid_controller")
        by_pid = [
            header.frame_id == "pid_controller" for header in robot.series("requested", "header")
        ]
        failed = robot.stamps("requested")[by_pid.index(True)] / 1e9
        driver.repeat(veer, 3)
        assert driver.active() == {"pid_controller"} and driver.stands()

        places, _ = driver.track("ground_truth", failed - 0.5, failed + 2.5)
        speeds = np.abs(np.diff(places)) / 0.1
        held = robot.series("requested", "position")[by_pid.index(True) :]
        drift = np.degrees(np.abs(robot.heard["steering/simulation"][-1].position - held[0]).max())
        way = abs(places[-1] - places[5])
        print(f"\nfailure at {speeds[:5].mean():.2f} m/s: {way:.2f} m to stop, {drift:.2f} deg off")
        assert speeds[:5].min() > 0.9 and speeds[20:].max() < 0.01
        assert (held == held[0]).all() and drift < 1

        before = robot.heard["odom"][-1].pose.pose.position
        count = len(robot.heard["odom"])
        assert driver.configure(steering_controller="pid_controller")
        robot.switch(activate_controllers=[DRIVE])
        driver.reach((0.05, 0.3, 0))
        assert driver.active() == {DRIVE, "pid_controller"}
        after = robot.heard["odom"][count].pose.pose.position
        # The last message before the failure is a few cycles old.
        assert before.y > 1 and (after.x, after.y) == pytest.approx((before.x, before.y), abs=0.2)

        robot.process.send_signal(signal.SIGINT)
        assert robot.process.wait(120) == 0 and robot.processes() == {}
    bag = Bag(tmp_path / "bag", lambda *_: True)
    assert bag.losses == []
    for topic in (*recorded, "tf", "tf_static"):
        assert next(bag.messages(bag.find(topic)))
    assert main(["report", str(tmp_path / "bag"), "--out", str(tmp_path / "report")]) == 0
