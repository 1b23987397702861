"""The PID's tuning."""

import math

import numpy as np
import pytest

from agribot_controllers.pid import Pid
from agribot_description import InputError, load_config
from agribot_fmi_system.resolve import resolve
from agribot_rl.evaluation import evaluate
from agribot_rl.tuning import tune_pid
from agribot_rl.tuning.probe import probe
from agribot_rl.tuning.rehearsal import Rehearsal

LINEAR = "hysteresis: 0, flow_25: 0.25, flow_50: 0.5, flow_75: 0.75"


@pytest.mark.parametrize(("dead_band", "delay", "lag"), [(0.0, 0.5, 0.05), (0.57, 0.02, 0.2)])
def test_the_probe_finds_a_known_valve(write, dead_band, delay, lag):
    parameters = f"{LINEAR}, dead_band: {dead_band}, delay: {delay}, spool_lag: {lag}"
    valve = probe(load_config(write(f"actuator: {{parameters: {{{parameters}}}}}")))
    for direction in (valve.positive, valve.negative):
        assert direction.dead_band == pytest.approx(dead_band, abs=0.02)
    assert valve.lag == pytest.approx(lag, rel=0.35)
    assert valve.negative.gain == pytest.approx(valve.speed / (0.95 - dead_band), rel=0.15)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("actuator: {command: {gain: -1}}", "is reversed"),
        ("actuator: {load: {scrub_torque: 1e5}}", "is stalled"),
    ],
)
def test_a_plant_that_cannot_be_steered_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        tune_pid(load_config(write(text)))


def test_a_slow_joints_long_episode_does_not_lengthen_the_search():
    def steps(duration):
        slow = {"parameters": {"rated_flow": 2e-5}}
        config = load_config({"actuator": slow, "training": {"episode_duration": duration}})
        rehearsal = Rehearsal(config, resolve(config), probe(config), 1, 0)
        return [step.target - step.episode.start for step in rehearsal.scenarios(0)]

    assert steps(60) == steps(10) != steps(4)


@pytest.mark.slow
def test_each_part_of_the_law_lowers_the_cost_and_a_seed_repeats(write):
    config = load_config(write("training: {tuning_trials: 48, episode_duration: 3}"))
    whole, compensated = tune_pid(config), tune_pid(config, predictive=False)
    plain = tune_pid(config, plain=True)
    assert whole.bound < whole.cost < compensated.cost < plain.cost
    assert 0.35 < compensated.settings.dead_band_positive < 0.55
    assert compensated.settings.predictor_gain == plain.settings.dead_band_positive == 0
    assert tune_pid(config) == whole


@pytest.mark.slow
@pytest.mark.parametrize(
    "parameters",
    [
        "dead_band: 0.0, delay: 0.3, retract_flow_ratio: 2.5",
        "dead_band: 0.6, delay: 0.8",
        "rated_flow: 2e-5, spool_lag: 0.3",
    ],
)
def test_even_a_short_search_settles_an_unusual_valve(write, parameters):
    text = f"actuator: {{parameters: {{{parameters}}}}}\nrandomisation: {{enabled: false}}\n"
    law = Pid(tune_pid(load_config(write(text + "training: {tuning_trials: 36}"))).settings)
    held = load_config(write(text + "training: {episode_duration: 15, max_step: 0.3}"))
    metrics = evaluate({"pid": law}, held, count=8).metrics["pid"]
    assert np.max(metrics["final_error"]) < math.radians(1)
    assert np.max(metrics["overshoot"]) < math.radians(5)
