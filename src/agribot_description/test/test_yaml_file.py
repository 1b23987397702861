import pytest

from agribot_description import load_config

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
