"""Finds a joint's signs, sensor zero and span, and dead band, with the operator's help.

Software sees only a reading. Which way is positive, where straight ahead is and how far the wheel
turned must come from someone who looks at the wheel.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from agribot_description.schema import FORMAT
from agribot_rl.live import LiveError
from agribot_rl.live.limits import Limits
from agribot_rl.progress import say
from agribot_tools.commissioning.pulses import PULSE, STEP, FirstMotion, Wheel

LEAST_TRAVEL = math.radians(8)
_LEAST_NUDGE = math.radians(2)  # that an operator can measure well enough for a rough scale
_LEAST_MOTION = math.radians(0.1)  # that counts as flow
_ATTEMPTS = 3

Ask = Callable[[str], str]
Points = list[tuple[float, float]]  # the driver's angle, and the operator's


@dataclass(frozen=True)
class Wiring:
    valve_sign: int
    sign: int
    zero: float
    span: float
    dead_band_positive: float
    dead_band_negative: float
    misfit: float  # rad, of the operator's angles from the fitted line
    measured_range: float  # rad between the outermost of them


class _MisfitError(LiveError):
    pass


def degrees_in(text: str) -> float | None:
    """An angle as people type it."""
    text = text.replace("\N{MINUS SIGN}", "-").replace(",", ".").lower()
    match = re.fullmatch(r"\s*([-+]?)\s*(\d{1,3}(?:\.\d*)?|\.\d+)\s*(?:°|deg|degrees?)?\s*", text)
    return float(match[1] + match[2]) if match else None


def find_wiring(wheel: Wheel, limits: Limits, travel: float, ask: Ask) -> Wiring:
    """The wheel ends near where it began. `limits` and `travel` are true angles."""
    start = _ask_angle(wheel, ask)
    travel = min(travel, start[1] - limits.lower, limits.upper - start[1])
    if travel < LEAST_TRAVEL - 1e-9:
        raise LiveError(
            f"{wheel.joint} needs {math.degrees(LEAST_TRAVEL):g}° of room each way within its "
            f"limits ({limits}), as its direction is not yet known. Turn it nearer the middle."
        )
    say(f"{wheel.joint}: raising the duty until the wheel moves.")
    motion = wheel.find_motion()
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            points = _measure(wheel, motion, start, travel, ask)
            break
        except _MisfitError as error:
            wheel.go_to(start[0], motion)
            if attempt == _ATTEMPTS:
                raise
            say(f"{error} Once more.")
            start = _ask_angle(wheel, ask)
    wheel.go_to(start[0], motion)
    scale, offset, misfit = _fit(wheel, points)
    say(f"{wheel.joint}: finding the dead band.")
    # The duty's sign under which the true angle grows
    forward = motion.polarity * int(np.sign(scale))
    least = max(wheel.least_motion, _LEAST_MOTION / abs(scale))
    positive, negative = (wheel.dead_band(way, motion, least) for way in (forward, -forward))
    wheel.go_to(start[0], motion)
    reading = wheel.hardware.reading
    return Wiring(
        wheel.hardware.valve_sign * forward,
        reading.sign * int(np.sign(scale)),
        wheel.reading(-offset / scale),
        (reading.span or 1.0) / abs(scale),
        positive,
        negative,
        misfit,
        float(np.ptp([angle for _, angle in points])),
    )


def _ask_angle(wheel: Wheel, ask: Ask) -> tuple[float, float]:
    while (degrees := degrees_in(ask(f"Angle of {wheel.joint} now, in degrees: "))) is None:
        say("Type a number, such as 0 or -12.5. Ctrl-C stops.")
    return wheel.look(), math.radians(degrees)


def _measure(
    wheel: Wheel, motion: FirstMotion, start: tuple[float, float], travel: float, ask: Ask
) -> Points:
    """A nudge gives a rough scale, which is then good enough for a move to each side."""
    points = [start]
    while (turned := abs(points[-1][1] - start[1])) < _LEAST_NUDGE:
        if len(points) > 3:
            raise _MisfitError(f"By these angles {wheel.joint} hardly turns, but its reading does.")
        _nudge(wheel, motion, 0.6 * (travel - turned))
        points.append(_ask_angle(wheel, ask))
    for side, share in ((1, 0.6), (-1, 0.75)):
        _fit(wheel, points)
        # The steepest, so that one angle that was given too small cannot lengthen the move.
        scale = max(
            abs(true - start[1]) / max(abs(driver - start[0]), wheel.least_motion)
            for driver, true in points
        )
        wheel.go_to(start[0] + side * motion.polarity * share * travel / scale, motion)
        points.append(_ask_angle(wheel, ask))
    _fit(wheel, points)
    return points


def _nudge(wheel: Wheel, motion: FirstMotion, most: float) -> None:
    """With no scale yet, only the configured speed bounds the move."""
    hardware = wheel.hardware
    duty, still = min(motion.duty + STEP, wheel.highest), max(motion.duty - 2 * STEP, 0.0)
    opening = (duty - still) / max(hardware.saturation - still, duty - still)
    seconds = most / (hardware.full_speed * opening)
    count = math.ceil(seconds / (2 * PULSE))
    for _ in range(count):
        wheel.pulse(duty, seconds / count)


def _fit(wheel: Wheel, points: Points) -> tuple[float, float, float]:
    """true angle = scale * the driver's + offset, and the worst miss."""
    driver, true = np.array(points).T
    if np.ptp(driver) < wheel.least_motion:
        raise _MisfitError(f"By these angles {wheel.joint} turns, but its reading does not.")
    scale, offset = np.polyfit(driver, true, 1)
    misfit = float(np.abs(scale * driver + offset - true).max())
    if misfit > max(math.radians(1), 0.03 * np.ptp(true)):
        typed = ", ".join(f"{math.degrees(angle):g}" for angle in true)
        raise _MisfitError(
            f"The angles {typed} miss a straight line through the readings of {wheel.joint} by "
            f"{math.degrees(misfit):.1f}°. Check their signs, and the sensor's coupling."
        )
    return float(scale), float(offset), misfit


def wiring_yaml(found: Mapping[str, Wiring], transports: Mapping[str, str | None]) -> str:
    lines = [
        "# Measured by agribot commission. Name it after the machine's own config.",
        f"format: {FORMAT}",
        "hardware:",
        "  joints:",
    ]
    for joint, wiring in found.items():
        # With a decimal point and no exponent, which every YAML reader takes for a number
        zero, span = (
            np.format_float_positional(value, max(3, 6 - int(math.log10(wiring.span))), trim="0")
            for value in (wiring.zero, wiring.span)
        )
        bands = wiring.dead_band_positive, wiring.dead_band_negative
        # The driver turns duty into a CAN valve's flow with this key, so the figure includes it.
        unset = "# " if transports[joint] == "isobus" else ""
        lines += [
            f"    {json.dumps(joint, ensure_ascii=False)}:",
            f"      valve_sign: {wiring.valve_sign}",
            f"      # From angles over {math.degrees(wiring.measured_range):.0f} degrees, which "
            f"fit within {math.degrees(wiring.misfit):.1f}.",
            f"      reading: {{zero: {zero}, span: {span}, sign: {wiring.sign}}}",
            f"      # Flow starts at a duty of +{bands[0]:.3f} and -{bands[1]:.3f}.",
            f"      {unset}dead_band: {min(bands):.3f}",
        ]
    return "\n".join(lines) + "\n"
