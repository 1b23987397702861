"""The config's hardware section, from file to <param>s."""

import subprocess
import sys
from pathlib import Path

import pytest

from agribot_description import InputError, load_config
from agribot_hardware.settings import valve_settings

EXAMPLES = Path(__file__).parents[1] / "config"
FIRST, SECOND = "front_left_steering_joint", "front_right_steering_joint"


def test_each_joint_gets_its_own_values_and_only_its_transports():
    pwm = valve_settings(load_config(EXAMPLES / "pwm.yaml"))[SECOND]
    assert (pwm["pwm.negative_channel"], pwm["reading.sign"], pwm["pwm.chip"]) == ("3", "-1", "0")
    can = valve_settings(load_config(EXAMPLES / "isobus.yaml"))[SECOND]
    assert (can["can.valve_address"], can["reading.span"]) == ("129", "2607.6")
    assert "can.address" not in pwm and "pwm.root" not in can


def test_the_default_config_drives_no_machine():
    with pytest.raises(InputError, match=f"hardware.transport of {FIRST} is not set"):
        valve_settings(load_config())


def own(change):
    return f"joints: {{{SECOND}: {{{change}}}}}"


@pytest.mark.parametrize(
    ("example", "change", "message"),
    [
        ("pwm", "transport: pmw", "transport.*pwm"),
        ("pwm", "pwm: {enable_line: null}", "pwm.enable_line .* is not set"),
        ("pwm", "reading: {min: null}", "reading.min .* is not set"),
        ("pwm", "max_angle: null", "max_angle .* is not set"),
        ("pwm", "min_angle: 2.3", "min_angle .* must be below hardware.max_angle"),
        ("pwm", "valve_sign: 0", "must be 1 or -1"),
        ("pwm", "max_duty: 0.5", "frozen sensor would go unnoticed"),
        ("pwm", "faults: {clear_duty: 0.3}", "dead_band .* must be below"),
        ("pwm", "faults: {sensor_timeout: 0.01}", "under two cycles"),
        ("pwm", "pwm: {dither_amplitude: 0.05, dither_frequency: 80}", "half of"),
        ("pwm", own("pwm: {negative_channel: 2}"), f"{SECOND} is also pwm.positive_channel"),
        ("pwm", own("pwm: {negative_channel: 0}"), f"{SECOND} is also .* of {FIRST}"),
        ("pwm", own("adc: {channel: 0}"), f"adc.channel of {SECOND} is also"),
        ("isobus", "can: {interface: can0}", "one of them to null"),
        ("isobus", "can: {baud: 100000}", "115200"),
        ("isobus", "can: {address: 128}", "valve's address too"),
        ("isobus", own("can: {encoder_node: 1}"), f"{SECOND} is also .* of {FIRST}"),
        ("isobus", own("can: {valve_number: 0}"), f"{SECOND} is also .* of {FIRST}"),
        ("isobus", own("can: {address: 40}"), f"differs from that of {FIRST}"),
    ],
)
def test_a_wrong_config_names_line_joint_and_fix(example, change, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"hardware:\n  {change}\n")
    config = load_config([EXAMPLES / f"{example}.yaml", tmp_path / "mine.yaml"])
    with pytest.raises(InputError, match=message) as refusal:
        valve_settings(config)
    assert "_steering_joint" in str(refusal.value)
    assert "mine.yaml" in str(refusal.value) or "clear_duty" in change


def test_it_needs_no_simulation_packages():
    script = (
        "import sys; sys.modules.update(fmpy=None, torch=None, gz=None, agribot_fmi_system=None)\n"
        "from agribot_description import load_config\n"
        "from agribot_hardware.settings import valve_settings\n"
        "print(len(valve_settings(load_config(sys.argv[1]))))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, EXAMPLES / "pwm.yaml"]) == b"4\n"
