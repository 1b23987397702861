"""Turns a fit into values with intervals, and says which of them the log does not determine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agribot_description import InputError
from agribot_description.sections.actuator import POSITION
from agribot_fmi_system.resolve import JointModel
from agribot_tools.calibration.fitting.effects import DRIFT, without_tables
from agribot_tools.calibration.fitting.linearisation import Uncertainty
from agribot_tools.calibration.fitting.observations import DIRECTIONS
from agribot_tools.calibration.fitting.simulator import Simulator
from agribot_tools.calibration.fitting.solver import neighbours
from agribot_tools.calibration.fitting.unknowns import ZERO, Fit
from agribot_tools.calibration.fitting.valve import NEED_FULL_DUTY, ValveSpace

FULL_DUTY = 0.97
# A value is determined if its interval reaches no further than this share of it either way,
_SHARE, _SPEED_SHARE = 0.25, 0.1
# or than this, for those whose natural scale is not their size.
_WIDTHS = {"dead_band": 0.04, "offset": 0.04, "saturation": 0.08, "hysteresis": 0.025}
_WIDTHS |= dict.fromkeys(("flow_25", "flow_50", "flow_75"), 0.1)
_SHORT_TIME = 0.02  # s
_TOO_WIDE = "the log fits about as well with other values"
_ON_BOUND = "it ended on its bound"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # the 95 % interval
    high: float
    before: float
    unit: str
    doubt: str = ""  # why the log does not determine it

    @property
    def determined(self) -> bool:
        return not self.doubt


def parameter_estimates(
    model: JointModel, fit: Fit, uncertainty: Uncertainty, reached: Mapping[str, float]
) -> dict[str, Estimate]:
    """For each fitted parameter of the model as it was configured, but not for tables."""
    sets, steps = neighbours(fit.space, fit.point)
    valve = isinstance(fit.space, ValveSpace)
    unknowns = dict(zip(fit.space.names, enumerate(fit.space.unknowns), strict=True))
    found = {}
    for name, value in sets[0].items():
        if name == ZERO or (valve and name.startswith("inputs.")):
            continue
        parameter = model.parameters[name]
        slopes = (np.array([each.get(name, value) for each in sets[1:]]) - value) / steps
        if name not in unknowns and not slopes.any():  # an effect that the fit set to nothing
            continue
        width = uncertainty.half_width(slopes)
        index, unknown = unknowns.get(name, (0, None))
        low, high = value - width, value + width
        if unknown and unknown.logarithmic:
            low, high = value * math.exp(-width / value), value * math.exp(width / value)
        kind = name.removeprefix("command.").removeprefix("retract_").removesuffix("_shift")
        allowed = _WIDTHS.get(kind, _SHARE * abs(value))
        if parameter.unit == "s":
            allowed = max(allowed, _SHORT_TIME)
        doubt = "" if width <= allowed else _TOO_WIDE
        least, most = parameter.low, parameter.high
        if valve and kind in NEED_FULL_DUTY and max(reached.values()) < FULL_DUTY:
            doubt = "the log never holds full duty"
        if unknown and not valve:
            least, most = unknown.low, unknown.high
            # A value near zero has no size to compare with. Then the log must far beat the prior.
            if not unknown.logarithmic and uncertainty.half_width(np.eye(len(steps))[index]) < 0.02:
                doubt = ""
            if any(end and math.isclose(value, end, rel_tol=1e-3) for end in (least, most)):
                doubt = _ON_BOUND
        elif not slopes.any():  # clipped to the parameter's range, so its interval has no width
            doubt = _ON_BOUND
        found[name] = Estimate(
            value, max(low, least), min(high, most), parameter.value, parameter.unit, doubt
        )
    return found


def full_speeds(
    before: Simulator,
    simulator: Simulator,
    fit: Fit,
    uncertainty: Uncertainty,
    reached: Mapping[str, float],
) -> dict[str, Estimate]:
    """The steady speed at full duty each way, at mid-travel. Empty for a model that has none."""
    sets, steps = neighbours(fit.space, fit.point)
    sets = [without_tables(values, POSITION, DRIFT) for values in sets]
    unit = "m/s" if simulator.model.joint.prismatic else "rad/s"
    found = {}
    for name, sign in DIRECTIONS.items():
        try:
            configured = sign * before.speeds([{}], sign)[0]
            speed, *beside = (sign * simulator.speeds(sets, sign)).tolist()
        except InputError:  # it runs away without its end stops
            return {}
        width = uncertainty.half_width((np.array(beside) - speed) / steps)
        doubt = "" if width <= _SPEED_SHARE * speed else _TOO_WIDE
        if reached[name] < FULL_DUTY:
            doubt = f"the log holds at most {100 * reached[name]:.0f} % of {name} duty"
        found[name] = Estimate(
            speed, max(speed - width, 0.0), speed + width, configured, unit, doubt
        )
    return found
