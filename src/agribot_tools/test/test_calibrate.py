"""Calibration, against plants whose parameters the test knows and the fit does not."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from agribot_description import load_config
from agribot_description.schema import updated
from agribot_fmi_system.resolve import resolve
from agribot_tools.calibration.fitting.calibration import calibrate
from agribot_tools.calibration.fitting.prediction import overlay, rmse
from src.agribot_tools.test import made_logs as made
from src.agribot_tools.test.made_machine import Machine

EXAMPLES = Path(__file__).parents[2] / "agribot_bringup/examples"
SAMPLE = EXAMPLES / "valve_log.csv"
CONFIG = load_config()
TWO_JOINTS = """
robot:
  steering_joints: [front_left_steering_joint, front_right_steering_joint]
  steering_limit: 0.611
training: {tuning_trials: 12, steps: 1000}
"""
ENGINE_DRIVE = """model Drive
  input Real pwm(start = 0);
  input Real rpm(start = 1500);
  output Real angle(unit = "rad");
  parameter Real startAngle(unit = "rad") = 0;
  parameter Real full_speed(unit = "rad/s", min = 0.01) = 0.4;
  Real speed(start = 0, fixed = true);
initial equation
  angle = startAngle;
equation
  0.06 * der(speed) = full_speed * pwm - speed;
  der(angle) = speed * rpm / 1500;
end Drive;
"""
ENGINE_DRIVE_CONFIG = """
actuator:
  variables: {input: pwm, own_position: angle, start_position: startAngle}
  inputs: {engine: {low: 1400, high: 1600, variable: rpm}}
"""


def fit(log, **options):
    return calibrate(resolve(CONFIG)[0], [log], **options)


@pytest.mark.parametrize(
    ("truth", "how"),
    [
        (made.valve(0.1, 0.6, 90, "linear", 0.7, spool_lag=0.03), {}),  # it hits the end stops
        (made.valve(0.6, 0.03, 15, "quick", 1.8, hysteresis=0.1, bore_diameter=0.066), {}),
        (made.valve(0.25, 0.1, 50, "progressive", saturation=0.8), {"closed_loop": True}),
    ],
)
@pytest.mark.slow
def test_it_recovers_a_hidden_valve_with_the_sensor_zero_anywhere(truth, how):
    log = made.record(CONFIG, truth, 90, **how)
    found = fit(dataclasses.replace(log, position=log.position + 4.0))
    assert found.parameters["dead_band"].value == pytest.approx(truth["dead_band"], abs=0.02)
    assert found.parameters["delay"].value == pytest.approx(truth["delay"], abs=0.015)
    speeds = list(found.full_speed.values())
    assert [speed.value for speed in speeds] == pytest.approx(
        made.full_speeds(CONFIG, truth), rel=0.05
    )
    assert all(speed.determined for speed in speeds)
    assert rmse(found.score.after) < 0.1 * rmse(found.score.before)


@pytest.mark.slow
def test_a_log_of_limited_duty_leaves_full_speed_undetermined(cli, tmp_path):
    # The dead band shows only in duties just above it, and this seed holds several.
    log = made.record(CONFIG, made.valve(0.3, 0.2, 50), 60, seed=1, limit=0.7)
    path = made.write_csv(tmp_path / "<b>.csv", log)
    result = cli("calibrate", path, "--out", tmp_path / "fit.yaml", "--json")
    assert {"full_speed.positive", "full_speed.negative"} <= set(result.data["undetermined"])
    assert not {"dead_band", "delay"} & set(result.data["undetermined"])
    page = (tmp_path / "fit.html").read_text()
    assert "at most 70 % of positive duty" in page and "<b>" not in page


@pytest.mark.slow
def test_a_log_of_only_full_duty_leaves_the_flow_curve_undetermined():
    log = made.record(CONFIG, made.valve(0.3, 0.2, 30), 40, levels=(0.0, 1.0))
    found = fit(log)
    assert found.full_speed["positive"].determined and not found.parameters["dead_band"].determined


@pytest.mark.slow
def test_uneven_sampling_and_gaps_do_not_bias_the_fit():
    log = made.record(CONFIG, made.valve(0.2, 0.25, 30), 60)
    kept = (np.random.default_rng(0).random(len(log.time)) < 0.5) & (log.time % 20 < 18)
    found = fit(dataclasses.replace(log, time=log.time[kept], position=log.position[kept]))
    assert found.parameters["dead_band"].value == pytest.approx(0.2, abs=0.02)
    assert found.parameters["delay"].value == pytest.approx(0.25, abs=0.015)


@pytest.mark.slow
def test_named_parameters_are_fitted_within_bounds_and_the_others_held():
    slow = updated(CONFIG, {"actuator": {"command": {"delay": 0.7}}})
    log = made.record(slow, {"dead_band": 0.3}, 30, turn=0.2)
    found = fit(log, wanted={"command.delay": None, "dead_band": (0.31, 0.5), "stroke": None})
    assert found.parameters["command.delay"].value == pytest.approx(0.7, abs=0.015)
    assert found.parameters["dead_band"].value == pytest.approx(0.31, abs=1e-3)
    assert "bound" in found.parameters["dead_band"].doubt
    assert set(found.parameters) == {"command.delay", "dead_band", "stroke"}


def test_the_overlay_follows_the_right_model_and_not_a_wrong_one():
    log = made.record(CONFIG, {}, 30)
    wrong = updated(CONFIG, {"actuator": {"parameters": {"delay": 0.15}}})
    right_error, wrong_error = (rmse(overlay(resolve(each)[0], log)) for each in (CONFIG, wrong))
    assert right_error < 2 * CONFIG.sensor.noise < 0.1 * wrong_error


def test_a_replay_is_not_limited_a_second_time_by_the_guard():
    log = made.record(CONFIG, {}, 10)
    limited = updated(CONFIG, {"hardware": {"max_duty": 0.5, "min_angle": -0.1, "max_angle": 0.1}})
    assert rmse(overlay(resolve(limited)[0], log)) < 2 * CONFIG.sensor.noise


@pytest.mark.slow
def test_the_sample_log_gives_the_valve_that_made_it(cli, tmp_path):
    result = cli("calibrate", SAMPLE, "--out", tmp_path / "fit.yaml", "--json")
    values = load_config(tmp_path / "fit.yaml").actuator.parameters
    assert values["dead_band"] == pytest.approx(0.3, abs=0.02)
    assert values["delay"] == pytest.approx(0.16, abs=0.005)
    assert result.data["validation"]["rmse_after"] < 0.05 * result.data["validation"]["rmse_before"]
    again = cli("calibrate", SAMPLE, "--out", tmp_path / "fit.yaml")
    assert again.code == 2 and "--force" in again.err


@pytest.mark.slow
def test_tune_and_train_take_the_config_of_a_slow_two_joint_robot_as_it_is(cli, write, tmp_path):
    robot = write(TWO_JOINTS, "robot.yaml")
    truth = made.valve(0.55, 0.5, 15, saturation=0.8)
    logs = [
        made.write_csv(
            tmp_path / f"{seed}.csv", made.record(load_config(robot), truth, length, seed)
        )
        for seed, length in enumerate((60, 15))
    ]
    out, joint = tmp_path / "new" / "fit.yaml", "front_right_steering_joint"
    options = ("--validate", logs[1], "--joint", joint, "--config", robot, "--out", out)
    assert cli("calibrate", logs[0], *options).code == 0
    config = load_config(out)
    left, right = resolve(config)
    assert left.parameters["delay"].value == 0.1 and right.joint.upper == 0.611
    assert 0.4 < right.ranges["delay"][0] < 0.5 < right.ranges["delay"][1] < config.training.history
    slowest = made.full_speeds(CONFIG, truth).min()
    assert config.training.episode_duration > np.radians(0.675 * 70) / slowest + 0.5
    assert cli("tune", "--config", out, "--out", tmp_path / "pid.yaml").code == 0
    assert cli("train", "--config", out, "--out", tmp_path / "policy").code == 0


@pytest.mark.slow
def test_a_bag_is_fitted_joint_by_joint(cli, write, tmp_path):
    from rosbags.rosbag2 import Writer
    from rosbags.typesys import Stores, get_typestore

    names = list(CONFIG.robot.steering_joints[:3])
    logs = [made.record(CONFIG, {"delay": delay}, 16, turn=0.2) for delay in (0.05, 0.3)]
    store, kind = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/JointState"
    with Writer(tmp_path / "bag", version=8) as writer:
        link = writer.add_connection("/steering/applied", kind, typestore=store)
        for row in range(1, 1600):
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(row * 10**7, 10**9))
            position = np.array([*(log.position[row] for log in logs), 0.0])
            effort = np.array([*(log.duty[row - 1] for log in logs), 0.0])
            header = store.types["std_msgs/msg/Header"](stamp, "")
            message = store.types[kind](header, names, position, np.zeros(0), effort)
            writer.write(link, row * 10**7, store.serialize_cdr(message, kind))
    out = tmp_path / "fit.yaml"
    result = cli("calibrate", tmp_path / "bag", "--fit", "delay", "--out", out)
    delays = [model.parameters["delay"].value for model in resolve(load_config(out))]
    assert delays == pytest.approx([0.05, 0.3, 0.1, 0.1], abs=0.002)
    assert f"{names[2]} does not move" in result.out


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda log: {"position": -log.position}, (), "positive duty lowers the position"),
        (lambda log: {"position": np.degrees(log.position)}, (), "COLUMN:deg"),
        (lambda log: {"position": 0 * log.position}, (), "does not move"),
        (lambda log: {"position": np.sin(log.time)}, (), "no values make the model follow"),
        (lambda log: {"duty": (log.duty + 1) / 2}, (), "never negative"),
        (lambda log: {"time": log.time / 10}, (), "at least 5 s"),
        (lambda log: {}, ("--fit", "deadband"), 'Did you mean "dead_band"'),
        (lambda log: {}, ("--fit", "delay=1..0"), "must rise"),
        (lambda log: {}, ("--joint", "left"), "not a steering joint"),
    ],
)
@pytest.mark.slow
def test_a_log_that_cannot_be_fitted_is_refused(cli, tmp_path, change, options, words):
    log = made.record(CONFIG, {}, 20)
    path = made.write_csv(tmp_path / "log.csv", dataclasses.replace(log, **change(log)))
    result = cli("calibrate", path, *options, "--out", tmp_path / "fit.yaml")
    assert result.code == 2 and words in result.err, result
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_the_real_emps_drive_gives_its_published_values(cli, shared_data, openmodelica, tmp_path):
    folder = shutil.copytree(EXAMPLES / "emps", tmp_path / "before")
    assert cli("fmu", "build", folder / "Drive.mo", "--out", folder / "drive.fmu").code == 0
    command = ["calibrate", shared_data / "emps" / "emps.csv", "--out", folder / "fit.yaml"]
    command += ["--config", folder / "emps.yaml", "--fmu", folder / "drive.fmu"]
    command += ["--position", "qm:m", "--duty", "vir:1/10"]
    assert "Say which parameters" in cli(*command).err
    published = {"load.inertia": 95.11, "viscous_friction": 203.5, "coulomb_friction": 20.39}
    assert cli(*command, *(f"--fit={name}" for name in (*published, "force_offset"))).code == 0
    (model,) = resolve(load_config(folder.rename(tmp_path / "moved") / "fit.yaml"))
    for (name, value), share in zip(published.items(), (0.05, 0.1, 0.1), strict=True):
        assert model.parameters[name].value == pytest.approx(value, rel=share)


@pytest.mark.slow
def test_a_logged_input_reaches_the_users_fmu(cli, write, openmodelica, tmp_path):
    fmu, path, out = (tmp_path / name for name in ("drive.fmu", "log.csv", "fit.yaml"))
    assert cli("fmu", "build", write(ENGINE_DRIVE, "Drive.mo"), "--out", fmu).code == 0
    log = Machine(dead_band=(0.0, 0.0), engine=0.4).record(30)
    engine = log.inputs["engine"].values
    rows = np.column_stack([log.time, log.duty, log.position, engine])
    np.savetxt(path, rows, delimiter=",", header="time,duty,position,rpm", comments="")
    command = ["calibrate", path, "--config", write(ENGINE_DRIVE_CONFIG), "--fmu", fmu]
    command += ["--fit", "full_speed", "--fit", "command.delay", "--out", out]
    assert "actuator.inputs" in cli(*command, "--input", "oil=rpm").err
    assert (result := cli(*command, "--input", "engine=rpm")).code == 0, result.err
    model = resolve(load_config(out))[0]
    assert model.parameters["full_speed"].value == pytest.approx(0.7, rel=0.02)
    assert model.parameters["command.delay"].value == pytest.approx(0.15, abs=0.015)
    assert model.ranges["inputs.engine.value"] == pytest.approx((engine.min(), engine.max()))

    def error(name, *options):
        assert cli("predict", path, "--config", out, "--out", tmp_path / name, *options).code == 0
        return json.loads((tmp_path / name / "metrics.json").read_text())["rmse"]

    assert error("with", "--input", "engine=rpm") < 0.2 * error("without")
