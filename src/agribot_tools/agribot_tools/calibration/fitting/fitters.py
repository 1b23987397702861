"""The two kinds of fit: a valve that chooses its effects, and parameters that the user names."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from agribot_description import InputError
from agribot_description.sections.actuator import POSITION, LoggedInput
from agribot_fmi_system.resolve import JointModel
from agribot_tools.calibration.fitting import effects, prediction
from agribot_tools.calibration.fitting.checks import check_signed
from agribot_tools.calibration.fitting.drift import busy_moments, can_show_drift
from agribot_tools.calibration.fitting.effects import DRIFT, Effect
from agribot_tools.calibration.fitting.log import Stretch, extremes
from agribot_tools.calibration.fitting.observations import creeps, travel_each_way
from agribot_tools.calibration.fitting.search import SAMPLE, Search
from agribot_tools.calibration.fitting.selection import (
    LONG_SAMPLE,
    SHORT_SAMPLE,
    SLIGHT,
    Stage,
    choose_effects,
)
from agribot_tools.calibration.fitting.simulator import NO_STOPS, Simulator, with_inputs
from agribot_tools.calibration.fitting.solver import Problem
from agribot_tools.calibration.fitting.stops import clear_of, end_stops, stop_zone
from agribot_tools.calibration.fitting.unknowns import (
    ZERO,
    Bounds,
    Fit,
    Space,
    Unknown,
    named_unknowns,
)
from agribot_tools.calibration.fitting.valve import FITTED, ValveSpace, effects_of, with_effects
from agribot_tools.calibration.fitting.windows import Piece, staggered, whole

_USELESS = 0.8  # share of the motion left unexplained, beyond which a fit is refused
_RINGING = 0.03  # the least of that share for which a heavy load is tried
_NEARLY_EXACT = 0.015
# How often the log must cross its range each way. A table would guess where one way has no data.
_PASSES_FOR_LINKAGE, _PASSES_FOR_MORE = 0.65, 1.8
_HARDLY_SHUT = 0.03  # duty: a valve that closes only so near zero may be off centre
_SLOWEST_CREEP = 0.002  # of full speed


def is_valve(model: JointModel) -> bool:
    return all(name in model.parameters for name in FITTED)


def _is_long(pieces: Sequence[Piece]) -> bool:
    return sum(piece.duration for piece in pieces) > LONG_SAMPLE / 2


class Fitter:
    """Fits the unknowns of a space to some stretches, and finds their end stops on the way."""

    def __init__(
        self,
        simulator: Simulator,
        space: Space,
        parts: Sequence[Stretch],
        tick: Callable[[], object],
    ) -> None:
        self.search, self.space, self.parts = Search(simulator, tick), space, parts
        self.inputs: Mapping[str, LoggedInput] = {}
        # Until a model can tell, either extreme may be an end stop.
        self.stops = extremes(parts)
        self._zone = stop_zone(parts)

    def clear(self, pieces: Sequence[Piece]) -> list[Piece]:
        return clear_of(pieces, self.stops, self._zone)

    def fit(self, pieces: Sequence[Piece], seed: int) -> Fit:
        self._apply_stops()
        fit = self.search.rough(self.clear(pieces), self.space, seed)
        self._find_stops(fit)
        if (
            self.unexplained(self.search.problem(self.clear(pieces), fit, 10 * SAMPLE), fit)
            > _USELESS
        ):
            raise InputError(
                f"{self.parts[0].source}: no values make the model follow this log. Check that "
                "duty and position belong to one joint, their signs and units, and the parameters "
                "named with --fit."
            )
        return self.refit(pieces, fit)

    def refit(self, pieces: Sequence[Piece], fit: Fit) -> Fit:
        return self.search.polish(self.clear(pieces), fit, 15)

    def finished(self, pieces: Sequence[Piece], fit: Fit) -> Fit:
        """The values to predict with. No further search starts from them."""
        return fit

    def doubted(self, fit: Fit, reached: Mapping[str, float]) -> Fit:
        """The fit, with further unknowns for what the log may not have shown."""
        return fit

    def unexplained(self, problem: Problem, fit: Fit) -> float:
        """The error within windows as a share of their motion, less the sensor's noise."""
        noise = np.median([part.noise for part in self.parts])
        return math.sqrt(max(np.var(problem.errors(fit.values)) - noise**2, 0.0)) / problem.motion

    @property
    def unseen(self) -> float:
        """The share of the joint's travel that the log does not cover."""
        (low, high), (lower, upper) = extremes(self.parts), self.limits(self.search.exact.zero)
        return max(0.0, 1 - (high - low) / (upper - lower))

    def predictor(self, fit: Fit, validation: Sequence[Stretch]) -> Simulator:
        """The simulator that predict will make of the fitted config."""
        exact = self.search.exact
        zero, joint = fit.values.get(ZERO, exact.zero), exact.model.joint
        lower, upper = self.limits(zero)
        model = exact.model.varied(joint=dataclasses.replace(joint, lower=lower, upper=upper))
        return prediction.placed(exact.of(model, zero), validation or self.parts)

    def limits(self, zero: float) -> Bounds:
        """The joint's range, with each end stop that the log met in another place."""
        joint = self.search.exact.model.joint
        configured, slack = (joint.lower, joint.upper), 0.005 * (joint.upper - joint.lower)
        lower, upper = (
            found - zero if slack < abs(found - zero - limit) < math.inf else limit
            for found, limit in zip(self.stops, configured, strict=True)
        )
        return (lower, upper) if lower < upper else configured

    def _find_stops(self, fit: Fit) -> None:
        self.stops = end_stops(self.search.coarse, fit.values, self.parts, self.search.lead)
        self._apply_stops()

    def _apply_stops(self) -> None:
        """A fit with a free zero cannot place its stops, and only keeps clear of them."""
        self.search.set_stops(NO_STOPS if ZERO in self.space.names else self.stops)


class NamedFitter(Fitter):
    def __init__(
        self,
        model: JointModel,
        parts: Sequence[Stretch],
        wanted: Mapping[str, Bounds | None] | None,
        tick: Callable[[], object],
    ) -> None:
        if not wanted:
            raise InputError(
                f"Say which parameters to fit for {model.fmu.path.name}, with --fit NAME for each. "
                f"It has: {', '.join(list(model.parameters)[::-1][:40])}."
            )
        joint, seen = model.joint, extremes(parts)
        travel = joint.upper - joint.lower
        usual = prediction.configured_simulator(model, parts).zero
        ends = (seen[1] - joint.upper, seen[0] - joint.lower, usual)
        zero = Unknown(
            ZERO, usual, min(ends) - 0.01 * travel, max(ends) + 0.01 * travel, travel / 4
        )
        ranges = effects.signal_ranges(parts)
        inputs = {
            name: dataclasses.replace(model.inputs[name], **logged._asdict())
            for name, logged in ranges.items()
            if name != DRIFT and not effects.has_tables(model.inputs[name])
        }
        space = Space([*named_unknowns(wanted, model.parameters), zero])
        super().__init__(
            Simulator(with_inputs(model, {**model.inputs, **inputs}), usual), space, parts, tick
        )
        self.inputs = inputs


class ValveFitter(Fitter):
    def __init__(
        self, model: JointModel, parts: Sequence[Stretch], tick: Callable[[], object]
    ) -> None:
        check_signed(parts)
        zero, (low, high) = prediction.configured_simulator(model, parts).zero, extremes(parts)
        inputs, self._candidates = {}, list[Effect]()
        if model.fmu.built_in:  # a slower FMU with the same parameters gets the plain fit
            inputs = {POSITION: LoggedInput(low=low - zero, high=high - zero, **effects.TABLES)}
            self._candidates = effects.common_effects(high - low)
            for name, logged in effects.signal_ranges(parts).items():
                if name == DRIFT and not can_show_drift(parts):
                    continue
                inputs[name] = LoggedInput(**logged._asdict(), **effects.TABLES)
                usual = np.array([(logged.usual - logged.low) / (logged.high - logged.low)])
                self._candidates += effects.signal_effects(
                    name, busy_moments(parts) if name == DRIFT else usual
                )
        model = with_inputs(model, {**model.inputs, **inputs})
        super().__init__(Simulator(model, zero), ValveSpace(model.parameters), parts, tick)
        self.inputs = inputs
        self._creep: Effect | None = None
        self._leakage: Effect | None = None
        self._has_chosen = False
        self._by_position = list(effects.signal_effects(POSITION, np.array([0.5])))

    def refit(self, pieces: Sequence[Piece], fit: Fit) -> Fit:
        """The quarter that was held out adds little to a long log, so less is chosen anew."""
        duration = sum(piece.duration for piece in pieces)
        if not self._candidates:
            return super().refit(pieces, fit)
        is_long = _is_long(pieces)
        stages = {
            Stage.THOROUGH: not self._has_chosen or duration < SHORT_SAMPLE,
            Stage.BY_SLOPES: duration >= SHORT_SAMPLE and not (is_long and self._has_chosen),
            Stage.SLOW_ERRORS: not is_long,
        }
        for stage in filter(stages.get, stages):
            clear = self.clear(pieces)
            if stage is not Stage.SLOW_ERRORS or self._left(clear, fit) > _NEARLY_EXACT:
                fit = choose_effects(self.search, clear, fit, self._offered, stage)
                self._find_stops(fit)
        self._has_chosen = True
        clear = self.clear(pieces)
        if self._left(clear, fit) < _NEARLY_EXACT and effects.RIGID not in effects_of(fit):
            return self._finished_exactly(clear, fit)
        if is_long:  # the sample that chose its effects has given the timing
            return self.search.polish_speeds(clear, fit, 2)
        return self.search.polish_speeds(clear, self.search.polish(clear, fit, 8), 8)

    def finished(self, pieces: Sequence[Piece], fit: Fit) -> Fit:
        """With every move weighed alike. That matters only where moves are few, and scatter."""
        clear = self.clear(pieces)
        if not self._candidates or _is_long(pieces) or self._left(clear, fit) < _NEARLY_EXACT:
            return fit
        return self.search.polish_speeds(staggered(clear), fit, 4)

    def _finished_exactly(self, pieces: Sequence[Piece], fit: Fit) -> Fit:
        """Without unequal directions, if those only made up for the coarse steps."""
        leakage = self._slight_leakage(fit)
        fit = self.search.polish_exactly(pieces, fit, leakage)
        others = [effect for effect in effects_of(fit) if effect not in effects.BY_DIRECTION]
        if len(others) == len(effects_of(fit)):
            return fit
        equal = self.search.polish_exactly(pieces, with_effects(fit, others), leakage)
        loss = self._left(pieces, equal) ** 2 - self._left(pieces, fit) ** 2
        return equal if loss < SLIGHT**2 else fit

    def _left(self, pieces: Sequence[Piece], fit: Fit) -> float:
        """What is unexplained in a sample of the pieces."""
        return self.unexplained(self.search.exact_problem(pieces, fit, SAMPLE), fit)

    def _all_values(self, fit: Fit) -> dict[str, float]:
        parameters = self.search.exact.model.parameters
        return {name: each.value for name, each in parameters.items()} | fit.values

    def _slight_leakage(self, fit: Fit) -> Effect:
        """Always the same one, since effects are told apart by identity."""
        self._leakage = self._leakage or effects.leakage(self._all_values(fit))
        return self._leakage

    def _offered(self, pieces: Sequence[Piece], fit: Fit) -> list[Effect]:
        """The candidates, and those of which the log gives a sign."""
        values, offered = fit.values, list(self._candidates)
        forward = values["dead_band"]
        backward = forward + values.get("retract_dead_band_shift", 0.0)
        if min(forward, backward) - values["hysteresis"] / 2 < _HARDLY_SHUT:
            offered.append(effects.OFFSET)
        passes = min(travel_each_way(pieces)) / np.ptp(extremes(self.parts))
        if passes > _PASSES_FOR_LINKAGE:
            offered += self._by_position[: None if passes > _PASSES_FOR_MORE else 1]
        unexplained = self._left(pieces, fit)
        if not self._has_chosen and unexplained > _RINGING:
            offered.append(effects.HEAVY_LOAD)
        # Where more is unexplained, a leak could stand in for anything.
        if unexplained < _NEARLY_EXACT and effects.RIGID not in effects_of(fit):
            offered.append(self._slight_leakage(fit))
        if unexplained < SLIGHT:
            return [effect for effect in offered if effect.subtle]
        centre = -values.get("command.offset", 0.0)
        shut = (centre - backward / 2, centre + forward / 2)
        least = _SLOWEST_CREEP * abs(self.search.coarse.speeds([values], 1.0)[0])
        wait = (
            values["delay"]
            + max(values.get("retract_delay_shift", 0.0), 0.0)
            + 3 * values["spool_lag"]
        )
        if self._creep is None and creeps(pieces, shut, wait + 0.1, least):
            self._creep = effects.creep(self._all_values(fit))
        return offered + ([self._creep] if self._creep else [])

    def doubted(self, fit: Fit, reached: Mapping[str, float]) -> Fit:
        """A direction that the log covers less need not be like the other."""
        travel = travel_each_way(whole(self.parts))
        alike = min(travel) > 0.25 * max(travel) and np.ptp(list(reached.values())) < 0.2
        if alike or not self._candidates:
            return fit
        return with_effects(fit, list(dict.fromkeys([*effects_of(fit), *effects.BY_DIRECTION])))
