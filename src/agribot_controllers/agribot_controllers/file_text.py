"""What the PID and policy readers share. src/files/file_text.cpp is the plugins' twin."""

import math
import re
from pathlib import Path

from agribot_controllers.controller import ControllerError

# No leading zero: ROS reads 010 as eight.
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def read_file(path: Path, max_bytes: int, kind: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise ControllerError(f"{path}: {error.strerror}. Give the path of {kind}.") from None
    if len(data) > max_bytes:
        limit = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
        raise ControllerError(f"{path} is over the limit of {limit} for {kind}.")
    return data


def plain_number(text: str) -> float:
    """A finite decimal number, or else NaN."""
    number = float(text) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else math.nan
