"""The tasks beyond the standard step, the robustness map, and the benchmark's rival."""

import csv
import json

import numpy as np
import pytest

from agribot_controllers.pid import Pid, PidSettings
from agribot_description import Config, load_config
from agribot_fmi_system.resolve import resolve
from agribot_fmi_system.rig import RigPlant
from agribot_rl import robustness
from agribot_rl.benchmark import race
from agribot_rl.benchmark.fmpy_plant import FmpyPlant
from agribot_rl.evaluation import evaluate
from agribot_rl.scenarios import Purpose, fixed_scenarios, references, usable_range
from agribot_rl.suites import SUITES, in_suite

PID = "/**:\n  ros__parameters: {format: 1, control_rate: 20.0, kp: 8.0}\n"


class Closed:
    control_rate = 20.0

    def reset(self, size):
        self.references = []

    def step(self, position, velocity, reference, duty):
        self.references.append(reference)
        return np.zeros_like(position)


@pytest.mark.parametrize("limit", [2.3, 0.1])
@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_keeps_the_standard_plants_and_stays_off_the_end_stops(write, suite, limit):
    config = load_config(write(f"robot: {{steering_limit: {limit}}}"))
    models = resolve(config)
    steps = fixed_scenarios(models, config.training, 400, 0, Purpose.EVALUATION)
    scenarios = in_suite(suite, steps, models, config.training)
    assert (
        np.abs(references(scenarios, np.linspace(0, 4, 81))).max()
        <= usable_range(models[0])[1] + 1e-12
    )
    for step, own in zip(steps, scenarios, strict=True):
        assert step.episode.parameters.items() <= own.episode.parameters.items()
    assert (scenarios == steps) == (suite == "steps")


def test_on_a_ramp_a_closed_valve_has_the_error_that_geometry_gives():
    closed = Closed()
    result = evaluate({"closed": closed}, Config(), count=8, suite="ramps")
    course = result.traces["closed"].references
    size, end = np.abs(course[-1] - course[0]), (course != course[-1]).sum(axis=0) / 100
    # Leakage lets the joint creep a little.
    assert result.metrics["closed"]["iae"] == pytest.approx(
        size * (4 - end / 2), rel=0.01, abs=2e-3
    )
    assert np.array_equal(closed.references, course[:-1:5]) and result.bound is None
    assert np.isnan(result.metrics["closed"]["settling_time"]).all()


def test_a_disturbance_turns_the_joint_its_way_once_it_sets_in():
    result = evaluate({"closed": Closed()}, Config(), count=8, suite="disturbances")
    trace = result.traces["closed"]
    for scenario, angle in zip(result.scenarios, trace.samples.true_position.T, strict=True):
        load, moved = scenario.episode.parameters, angle - angle[0]
        assert np.abs(moved[trace.time < load["load.disturbance_start"]]).max() < 5e-4
        assert moved[-1] * np.sign(load["load.disturbance"]) > 1e-3


@pytest.mark.parametrize("suite", ["corrections", "disturbances"])
def test_a_suites_bags_give_its_report_again(cli, write, tmp_path, suite):
    sources = write(PID, "a.yaml"), write(PID.replace("8.0", "12.0"), "b.yaml")
    out = tmp_path / "out"
    first = cli(
        "evaluate", *sources, "--suite", suite, "--scenarios", 5, "--out", out, "--json"
    ).data
    again = cli(
        "report", out / "bags/a", out / "bags/b", "--out", tmp_path / "again", "--json"
    ).data
    assert first["suite"] == again["suite"] == suite
    assert first["bound"]["iae"] is None and first["controllers"]["b"]["ratios"]["iae"]
    for name in "ab":
        for key in ("iae", "valve_travel", "scenarios"):
            assert again["controllers"][name][key] == pytest.approx(
                first["controllers"][name][key], rel=1e-3
            )
    with (out / "scenarios.csv").open() as file:
        errors = [float(row["iae"]) for row in csv.DictReader(file) if row["controller"] == "a"]
    assert first["controllers"]["a"]["worst"]["iae"] == max(errors)


def test_the_map_shows_where_a_controller_stops_being_fit(cli, write, tmp_path):
    tuned = PID.replace("8.0", "3.0, kd: 0.2, dead_band_positive: 0.4, dead_band_negative: 0.4")
    config = write("training: {max_step: 0.3}")
    result = cli(
        "robustness", write(tuned, "pid.yaml"), "--out", tmp_path / "out", "--scenarios", 4,
        "--config", config, "--json",
    )  # fmt: skip
    assert result.data == json.loads((tmp_path / "out/robustness.json").read_text())
    valve, ground = result.data["maps"]
    assert valve["columns"]["trained"] == [False, True, True, True, False, False, False]
    assert [ground[side]["parameter"] for side in ("columns", "rows")] == [
        "supply_pressure",
        "load.scrub_torque",
    ]
    own = {key: np.array(values) for key, values in valve["controllers"]["pid"].items()}
    # The middle is the nominal valve. Row 0 has the least dead band, and column 6 the most delay.
    assert (
        own["unsettled"][3, 2] == 0 and own["unsettled"][0, 6] > 0.5 and own["unsettled"][6, 2] > 0
    )
    assert own["excess"][0, 6] > 5 * own["excess"][3, 2]
    assert 'src="data:image/svg+xml' in (tmp_path / "out/report.html").read_text()


def test_an_fmu_without_the_usual_parameters_is_mapped_through_the_hosts(monkeypatch):
    plant = RigPlant(Config(), 4)
    for model in plant.models:
        for name in ("delay", "dead_band", "supply_pressure"):
            monkeypatch.delitem(model.parameters, name)
    monkeypatch.setattr(robustness, "RigPlant", lambda *_: plant)
    pid = Pid(PidSettings(20.0, kp=8.0))
    (valve, ground), _ = robustness.map_robustness({"pid": pid}, Config(), 2, 0)
    names = [axis.parameter for axis in (valve.columns, valve.rows, ground.columns)]
    assert names == ["command.delay", "command.dead_band", "command.gain"]
    assert len(np.unique(valve.controllers["pid"]["excess"])) == 49


def test_the_benchmarks_fmpy_environment_is_the_rigs_joint(write):
    config = load_config(write("sensor: {noise: 0, bits: 0}"))
    plants = RigPlant(config, 1), FmpyPlant(config)
    duties = np.random.default_rng(0).uniform(-1, 1, (10, 1))
    for scenario in fixed_scenarios(plants[1].models, config.training, 2, 0, Purpose.EVALUATION):
        runs = []
        for plant in plants:
            plant.reset([scenario.episode])
            runs.append(np.concatenate([plant.step(duty, 20).data[..., :5] for duty in duties]))
        assert np.ptp(runs[0][..., 0]) > 0.05 and np.abs(runs[0] - runs[1]).max() < 1e-6
    plants[1].close()


def test_the_benchmark_gives_sac_its_allowance(cli, write, monkeypatch):
    monkeypatch.setattr(race, "ALLOWANCE", 1)
    config = write("training: {tuning_trials: 12, steps: 1000, episode_duration: 1}")
    result = cli("benchmark", "--only", "learning", "--config", config, "--json").data["learning"]
    default, sac = result["default"]["final"], result["stock_sac"]["final"]
    assert sac["seconds"] >= default["seconds"] and sac["steps"] > 0 and default["steps"] >= 1000
    assert (result["default"]["reached"] is None) == (default["cost"] > result["pid_cost"])
