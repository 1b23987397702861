import math
from pathlib import Path

import numpy as np
import pytest

from agribot_description import Config, InputError, load_config
from agribot_fmi_system import _core
from agribot_fmi_system.plant import Episode
from agribot_fmi_system.resolve import resolve
from agribot_fmi_system.rig import RigPlant

TERRAINS = ["concrete", "loose_dirt", "gravel", "wet_grass"]


def wiggle(rig, episodes, periods=20):
    rig.reset(episodes)
    return np.concatenate(
        [rig.step(np.full(rig.size, math.cos(k / 2)), 5).data for k in range(periods)]
    )


def test_full_speed_is_near_50_degrees_a_second_and_falls_with_grip():
    rig = RigPlant(Config(), 4)
    speeds = []
    for duty in (1.0, -1.0):
        rig.reset([Episode(0.0, terrain) for terrain in TERRAINS])
        speeds.append(np.degrees(abs(rig.step(np.full(4, duty), 100).true_velocity[-1])))
    assert np.mean(speeds) == pytest.approx(50, rel=0.05)
    assert (np.diff(speeds, axis=1) > 0).all() and (speeds[0] > speeds[1]).all()


def test_the_wheel_stops_at_full_lock_and_comes_back():
    rig = RigPlant(Config(), 1)
    rig.reset([Episode(0.0, "gravel")])
    for duty in (1.0, -1.0, 1.0):
        angle = rig.step(np.array([duty]), 800).true_position
        assert np.degrees((duty * angle).max()) == pytest.approx(133, abs=1e-3)


@pytest.mark.parametrize("text", ["true", "True", "1", "false", "False", "0", "yes"])
def test_a_switch_is_read_as_xacro_writes_it_or_is_refused(text):
    settings = resolve(Config())[0].host_settings() | {"reverse_output": text}
    if text == "yes":
        with pytest.raises(ValueError, match=r"reverse_output.*true or false"):
            _core.RigAxis(settings)
        return
    axis = _core.RigAxis(settings)
    axis.reset(0.0, 0.0, 0, {})
    assert (axis.follow(np.ones(1), 150)[0] < 0) == (text in ("true", "True", "1"))


def test_the_sensor_is_noisy_and_quantised():
    rig = RigPlant(Config(), 1)
    rig.reset([Episode(0.3, "gravel")])
    samples = rig.step(np.zeros(1), 5000)
    count = math.radians(266) / 4096
    expected = math.hypot(math.radians(0.05), count / math.sqrt(12))
    assert (samples.position - samples.true_position).std() == pytest.approx(expected, rel=0.05)
    assert samples.position / count == pytest.approx(np.round(samples.position / count), abs=1e-3)


def test_a_command_that_is_no_number_closes_the_valve():
    rig = RigPlant(Config(), 4)
    rig.reset([Episode(0.0, "gravel")] * 4)
    assert rig.step(np.array([math.nan, math.inf, 7, -7]), 1).applied_duty.tolist() == [
        [0, 0, 1, -1]
    ]


@pytest.fixture(params=["built in", pytest.param("openmodelica", marks=pytest.mark.slow)])
def either_fmu(request):
    return (
        Config()
        if request.param == "built in"
        else load_config(fmu=request.getfixturevalue("openmodelica_fmu"))
    )


def test_each_slot_has_its_own_parameters(either_fmu):
    episodes = [Episode(0.1, "gravel", seed, {"delay": 0.05 * seed}) for seed in (1, 2, 3)]
    together = wiggle(RigPlant(either_fmu, 3), episodes)
    for slot, episode in enumerate(episodes):
        assert np.array_equal(wiggle(RigPlant(either_fmu, 1), [episode])[:, 0], together[:, slot])
    assert not np.allclose(together[:, 0, 3], together[:, 1, 3], atol=1e-3)


def test_threads_change_nothing():
    episodes = [Episode(0.01 * slot, "gravel", slot) for slot in range(201)]
    assert np.array_equal(
        *(wiggle(RigPlant(Config(), 201, threads), episodes) for threads in (1, 3))
    )


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


@pytest.mark.slow
def test_episode_10000_equals_a_fresh_one_and_nothing_leaks(either_fmu):
    episode = Episode(0.2, "concrete", 7, {"dead_band": 0.35})
    fresh = wiggle(RigPlant(either_fmu, 1), [episode])
    rig = RigPlant(either_fmu, 1)
    for number in range(9999):
        if number == 1000:
            before = resident_bytes()
        # Each ends with the valve open and commands on their way.
        wiggle(
            rig, [Episode(-1.0, "gravel", number, {"delay": 0.02 + number % 7 / 100})], periods=3
        )
    growth = resident_bytes() - before
    print(f"memory grew by {growth} bytes")
    assert np.array_equal(wiggle(rig, [episode]), fresh)
    assert growth < 1 << 20


@pytest.mark.slow
def test_the_export_moves_like_the_built_in_fmu(openmodelica_fmu):
    episodes = [Episode(0.5, terrain) for terrain in TERRAINS]
    ours, theirs = (
        wiggle(RigPlant(load_config(fmu=fmu), 4), episodes, 80) for fmu in (None, openmodelica_fmu)
    )
    assert np.degrees(np.abs(ours - theirs)[..., 3].max()) < 0.2


def test_joints_may_differ(write):
    text = "actuator: {joints: {front_right_steering_joint: {parameters: {rated_flow: 0.95e-4}}}}"
    rig = RigPlant(load_config(write(text)), 6)
    rig.reset([Episode(0.0, "gravel")] * 6)
    speed = rig.step(np.ones(6), 100).true_velocity[-1]
    assert speed / speed[0] == pytest.approx([1, 0.5, 1, 1, 1, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("kind", "words"), [("nan", "NaN for jointTorque at 1.0"), ("error", "pump has seized")]
)
def test_an_fmu_that_fails_is_named(failing_fmu, kind, words):
    rig = RigPlant(load_config(fmu=failing_fmu(kind)), 200, threads=2)
    with pytest.raises(InputError, match=f"{kind}.fmu.*{words}"):
        wiggle(rig, [Episode(0.0, "gravel")] * 200, 30)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("actuator: {parameters: {deadband: 0.3}}", 'config.yaml:1.*Did you mean "dead_band"'),
        ("actuator: {parameters: {delay: 100}}", "config.yaml:1.*at most 2 s"),
        ("actuator: {parameters: {delay: 100 ms}}", "config.yaml:1.*plain number"),
        ("actuator: {parameters: {rod_diameter: 0.1}}", "less than bore_diameter"),
        ("actuator: {variables: {torque: jointTorq}}", 'Did you mean "jointTorque"'),
        ("actuator: {record: [pressureC]}", "no variable"),
        ("randomisation: {parameters: {delay: [0, 5]}}", "at most 2 s"),
    ],
)
def test_config_and_fmu_must_agree(write, text, words):
    with pytest.raises(InputError, match=words):
        wiggle(RigPlant(load_config(write(text)), 1), [Episode(0.0, "gravel")])
