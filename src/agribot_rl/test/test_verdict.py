"""Pass and fail, and the plants and figures that are refused."""

import math

import numpy as np
import pytest

from agribot_controllers import ControllerError
from agribot_controllers.pid import Pid, PidSettings
from agribot_description import Config, InputError, load_config
from agribot_description.scale import DEGREES
from agribot_fmi_system.resolve import resolve
from agribot_rl.evaluation import evaluate
from agribot_rl.metrics import require_above_bound
from agribot_rl.plant_check import require_steerable
from agribot_rl.scenarios import Purpose, fixed_scenarios, references
from agribot_rl.suites import SUITES
from agribot_rl.verdict import Verdict, judge, judge_steps
from agribot_rl.verdict.steadiness import JointLimits, Steadiness

GENTLE = PidSettings(
    kp=2.0, kd=0.15, dead_band_positive=0.42, dead_band_negative=0.42, dead_band_ramp=0.016
)
TIME = np.linspace(0, 10, 1001)


@pytest.mark.parametrize(
    ("error", "found"),
    [
        (20 * np.exp(-TIME), []),
        (np.full_like(TIME, 3.0), ["do not settle"]),
        (np.interp(TIME, [0, 7, 10], [9, 0.9, -0.9]), []),
        (20 * np.exp(-2 * TIME) + 0.8 * np.sin(5 * TIME), ["oscillation"]),
        (3 * np.cos(5 * TIME), ["do not settle", "oscillation"]),
        (np.interp(TIME, [0, 1, 2], [20, -6, 0]), ["overshoot"]),
    ],
)
def test_each_fault_is_found_in_a_made_up_step(error, found):
    limits = JointLimits(*np.radians([1, 1, 5]), DEGREES)
    faults = Steadiness(np.radians(error)[:, None], 300, [limits]).verdict(Config().verdict).faults
    assert len(faults) == len(found)
    assert all(word in fault for word, fault in zip(found, faults, strict=True))


@pytest.mark.parametrize("word", ["do not settle", "oscillation", "overshoot"])
@pytest.mark.parametrize(("times_the_limit", "passed"), [(1.5, True), (3.5, False)])
def test_one_bad_step_in_many_is_named_and_fails_if_it_is_far_out(word, times_the_limit, passed):
    at_the_limit = {
        "do not settle": np.ones_like(TIME),
        "oscillation": 0.5 * np.cos(5 * TIME),
        "overshoot": np.interp(TIME, [0, 1, 2], [20, -5, 0]),
    }[word]
    errors = np.column_stack([*[20 * np.exp(-TIME)] * 63, times_the_limit * at_the_limit])
    limits = [JointLimits(*np.radians([1, 1, 5]), DEGREES)] * 64
    verdict = Steadiness(np.radians(errors), 300, limits).verdict(Config().verdict)
    assert verdict.passed == passed
    assert "1 of 64" in verdict.reasons[0] and word in verdict.reasons[0]


@pytest.mark.slow
def test_margins_stay_inside_those_of_an_integrator_with_delay(write):
    """Under gain k, an integrator with delay T is stable while k T < pi / 2.

    A loop near that limit rings for longer than the trial, so the margins fall somewhat short.
    """
    config = load_config(
        write(
            "randomisation: {enabled: false}\nsensor: {noise: 0, bits: 0}\n"
            "actuator: {parameters: {dead_band: 0, saturation: 1, hysteresis: 0, delay: 0.2,"
            " spool_lag: 0.002, flow_25: 0.25, flow_50: 0.5, flow_75: 0.75}}"
        )
    )
    speed, delay = math.radians((53.4 + 40.4) / 2), 0.2 + 0.025  # half a control period more
    margins = judge({"p": Pid(PidSettings(kp=3.0))}, config, count=8)["p"].margins
    limit = math.pi / 2 / (3.0 * speed)
    assert 0.4 * (limit - delay) < margins["delay"] <= limit - delay
    assert 0.6 * limit / delay < margins["gain"] <= limit / delay


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "settings", "passed", "reason"),
    [
        ("{}", GENTLE, True, None),
        ("{}", PidSettings(kp=0.01), False, "do not settle"),
        (
            "training: {max_step: 0.01, min_step: 0.01}",
            PidSettings(kp=0.01),
            False,
            "do not settle",
        ),
        ("actuator: {parameters: {rated_flow: 2e-5}}", GENTLE, True, None),
        ("verdict: {delay_margin: 0.9}", GENTLE, False, "verdict.delay_margin"),
        ("verdict: {gain_margin: 8}", GENTLE, False, "verdict.gain_margin"),
        ("calibration: {quality: poor}", GENTLE, False, "poor fit"),
        (
            "{calibration: {quality: poor}, verdict: {accept_poor_fit: true}}",
            GENTLE,
            True,
            "poor fit",
        ),
    ],
)
def test_the_config_decides_the_verdict(write, text, settings, passed, reason):
    verdict = judge({"pid": Pid(settings)}, load_config(write(text)), count=8)["pid"]
    assert verdict.passed == passed, verdict.text()
    assert reason in verdict.text() if reason else not verdict.reasons
    assert Verdict.from_data(verdict.as_data()).text() == verdict.text()


def test_an_evaluations_steps_are_judged_unless_they_had_no_time(write):
    config = load_config(write("actuator: {parameters: {delay: 0.5}}"))
    result = evaluate({"pid": Pid(PidSettings(kp=20.0))}, config, count=8)
    assert "do not settle" in judge_steps(result.traces["pid"], result.models, config).faults[0]
    config = load_config(write("training: {min_step: 1.5, episode_duration: 1}"))
    result = evaluate({"pid": Pid(GENTLE)}, config, count=4)
    assert "episode_duration" in judge_steps(result.traces["pid"], result.models, config).faults[0]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("actuator: {command: {gain: -1}}", "reversed"),
        ("actuator: {command: {gain: 0.1}}", "stalled"),
        ("actuator: {load: {scrub_torque: 4000}}", "stalled"),
        ("actuator: {joints: {rear_left_steering_joint: {command: {gain: -1}}}}", "rear_left.*rev"),
    ],
)
def test_a_plant_that_cannot_be_steered_is_not_scored(write, text, word):
    with pytest.raises(InputError, match=word):
        evaluate({"pid": Pid(GENTLE)}, load_config(write(text)), count=2)


def test_the_response_is_the_slower_directions(write):
    config = load_config(write("actuator: {command: {delay: 0.5}}"))
    for response in require_steerable(config).values():
        assert response.speed == pytest.approx(math.radians(40.4), rel=0.02)
        assert 0.6 < response.latency < 0.75


@pytest.mark.parametrize("iae", [0.5, math.nan])
def test_an_error_below_the_physical_bound_is_refused(iae):
    with pytest.raises(InputError, match="cannot be true"):
        require_above_bound(np.full(3, iae), np.ones(3), "pid")


@pytest.mark.parametrize("suite", SUITES)
def test_no_reference_is_outside_the_range_of_any_controller(suite):
    narrow = Pid(GENTLE)
    narrow.angle_range = (-0.2, 0.5)
    result = evaluate({"pid": Pid(GENTLE), "narrow": narrow}, Config(), count=24, suite=suite)
    asked = references(result.scenarios, TIME[:401])
    assert asked.min() >= -0.2 - 1e-9 and asked.max() <= 0.5 + 1e-9
    assert len(result.notes) == 1 and "narrow" in result.notes[0]
    narrow.angle_range = (3.0, 4.0)
    with pytest.raises(ControllerError, match="narrow takes references"):
        evaluate({"narrow": narrow}, Config(), count=2, suite=suite)


@pytest.mark.parametrize("spreads", ["{bulk_modulus: 0.2}", "{stroke: 0.01}", "{dead_band: 0}"])
def test_runs_stay_paired_whatever_is_randomised(write, spreads):
    changed = load_config(write(f"randomisation: {{parameters: {spreads}}}"))
    first, second = (
        fixed_scenarios(resolve(config), config.training, 20, 0, Purpose.EVALUATION)
        for config in (Config(), changed)
    )
    for one, other in zip(first, second, strict=True):
        assert one != other
        assert (one.target, one.episode.start) == (other.target, other.episode.start)
        for name in one.episode.parameters.keys() & other.episode.parameters.keys():
            assert one.episode.parameters[name] == other.episode.parameters[name]


def test_scenarios_take_whole_plants_and_meet_them_all(write):
    plants = "{delay: [0.05, 0.2, 0.4], spool_lag: [0.3, 0.1, 0.02]}"
    config = load_config(write(f"randomisation: {{plants: {plants}}}"))
    drawn = fixed_scenarios(resolve(config), config.training, 16, 0, Purpose.VERDICT)
    met = {(s.episode.parameters["delay"], s.episode.parameters["spool_lag"]) for s in drawn}
    assert met == {(0.05, 0.3), (0.2, 0.1), (0.4, 0.02)}
