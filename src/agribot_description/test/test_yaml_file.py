import pytest

from agribot_description import InputError, load_config

CLEAN = "actuator:\n  parameters:\n    offset: -0.5\n"


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-16-le", "utf-16-be", "utf-32")),
        f"```yaml\n{CLEAN}```\n",
        CLEAN.replace("-", "−"),
    ],
)
def test_a_pasted_or_oddly_encoded_file_reads_like_a_clean_one(write, data):
    assert load_config(write(data)).actuator.parameters == {"offset": -0.5}


def test_a_whole_number_may_be_hexadecimal(write):
    assert load_config(write("sensor: {bits: 0x0A}")).sensor.bits == 10
    with pytest.raises(InputError, match="from 0 to 32"):
        load_config(write("sensor: {bits: 0xFF}"))


def test_a_path_that_is_a_link_stays_one(write, tmp_path):
    (tmp_path / "link").symlink_to(write("", "target"))
    assert load_config(write("actuator: {fmu: link}")).actuator.fmu == tmp_path / "link"
