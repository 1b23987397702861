"""The choice of effects and the doubt, on machines that share no code with the model."""

import dataclasses

import numpy as np
import pytest

from agribot_description import load_config
from agribot_description.valve_parameters import metering
from agribot_fmi_system.resolve import resolve
from agribot_tools.calibration.changes import calibrated_config
from agribot_tools.calibration.fitting.calibration import calibrate
from agribot_tools.calibration.fitting.simulator import Simulator
from agribot_tools.calibration.remarks import remarks
from agribot_tools.calibration.summary import summarise
from src.agribot_tools.test.made_machine import Machine

pytestmark = pytest.mark.slow
CONFIG = load_config()


def fitted(log):
    """The fit, and the model of the config that it gives."""
    model = resolve(CONFIG)[0]
    fit = calibrate(model, [log])
    return fit, resolve(calibrated_config(CONFIG, {model.joint.name: fit}))[0]


@pytest.mark.parametrize(
    ("machine", "effects"),
    [
        (Machine(), []),
        (Machine(dead_band=(0.2, 0.42)), ["unequal dead bands"]),
        (Machine(backlash=0.02), ["backlash"]),
        (Machine(start_delay=0.15), ["start slower than stop"]),
        (Machine(engine=0.4), ["speed by engine"]),
    ],
)
def test_it_names_the_effect_and_hides_it_in_no_other_parameter(machine, effects):
    fit, model = fitted(machine.record(60))
    assert fit.quality == model.config.calibration.quality == "good"
    sides = [metering(model.values, sign) for sign in (1, -1)]
    assert [side.dead_band for side in sides] == pytest.approx(machine.dead_band, abs=0.02)
    assert [side.delay for side in sides] == pytest.approx(machine.delay, abs=0.015)
    assert model.values["spool_lag"] == pytest.approx(machine.lag, abs=0.015)
    assert model.config.actuator.linkage.backlash == pytest.approx(machine.backlash, abs=0.006)
    assert model.values["leakage"] == 0
    assert all(each.low < each.high for each in fit.parameters.values() if each.determined)
    if machine.engine:
        low, high = model.ranges["inputs.engine.value"]
        assert low < 1200 and high > 1800
    assert fit.effects == effects


def test_single_steps_into_the_end_stops_give_the_stops_and_the_linkage():
    machine = Machine(stops=(-0.6, 0.7), speed=(0.5, 0.4), linkage=0.4)
    fit, model = fitted(machine.record(90, "steps"))
    assert (model.joint.lower, model.joint.upper) == pytest.approx(machine.stops, abs=0.003)
    assert "linkage" in fit.effects
    assert model.ranges["delay"][0] < 0.15 < model.ranges["delay"][1]


def test_a_drift_is_named_and_trained_across():
    fit, model = fitted(Machine(dead_band=(0.4, 0.4), warming=0.15).record(70))
    assert any("drifts" in remark for remark in model.config.calibration.remarks)
    dead_bands = [plant["dead_band"] for plant in model.plants]
    assert min(dead_bands) < 0.3 and max(dead_bands) > 0.39
    assert not model.inputs and "drift of dead band" in fit.effects
    # The written model is the mean, so the headline must not pass its error off as a good fit's.
    summary = summarise(CONFIG, CONFIG, {model.joint.name: fit}, [])
    errors = summary["validation"]
    assert errors["rmse_following_drift"] < 0.5 * errors["rmse_after"]
    assert "to a machine that drifts" in summary["joints"][model.joint.name]["headline"]


def test_no_range_collapses_at_zero_and_duty_that_was_not_logged_widens_the_speeds():
    machine = Machine(delay=(0.0, 0.0), dead_band=(0.0, 0.0), power=1.5)
    fit, model = fitted(machine.record(40, limit=0.6))
    assert np.ptp(model.ranges["delay"]) >= 0.02
    assert np.ptp([plant["dead_band"] for plant in model.plants]) >= 0.01
    seen, unseen = (Simulator(model).speeds(model.plants, duty) for duty in (0.5, 1.0))
    assert unseen.min() < 0.7 < unseen.max()
    rise = unseen / seen  # without the margin that scales all of a plant's speeds
    assert rise.max() > 1.3 * rise.min()
    assert any("Full speed is undetermined" in remark for remark in remarks(fit))


def test_an_unlogged_cause_makes_a_poor_fit_that_says_so_first():
    log = Machine(engine=0.9).record(40)
    fit, model = fitted(dataclasses.replace(log, inputs={}))
    first, why, *_ = model.config.calibration.remarks
    assert fit.quality == "poor" and first.startswith("The fit is poor") and "--input" in why
