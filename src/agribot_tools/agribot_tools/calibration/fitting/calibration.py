"""Calibrates one joint: fits its model to logs, and judges it on data that the fit never saw."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agribot_description import InputError
from agribot_description.sections.actuator import LoggedInput
from agribot_fmi_system.resolve import JointModel
from agribot_tools.calibration.fitting import checks, doubt, drift, prediction, windows
from agribot_tools.calibration.fitting.effects import DRIFT, RIGID, without_tables
from agribot_tools.calibration.fitting.estimates import Estimate, full_speeds, parameter_estimates
from agribot_tools.calibration.fitting.fitters import NamedFitter, ValveFitter, is_valve
from agribot_tools.calibration.fitting.log import extremes
from agribot_tools.calibration.fitting.misfit import Strides
from agribot_tools.calibration.fitting.observations import SteadySpeeds, reached_duty, steady_speeds
from agribot_tools.calibration.fitting.prediction import Prediction
from agribot_tools.calibration.fitting.response import Response, response_of
from agribot_tools.calibration.fitting.search import SAMPLE
from agribot_tools.calibration.fitting.simulator import Simulator
from agribot_tools.calibration.fitting.unknowns import ZERO, Bounds, Fit, Values
from agribot_tools.calibration.fitting.valve import effect_names, effects_of
from agribot_tools.calibration.logs.log import Log

# A fit is poor if it leaves more than this share of the motion unexplained.
POOR = 0.2


@dataclass(frozen=True)
class Score:
    """Predictions of held-out data."""

    before: Sequence[Prediction]  # empty if the configured model cannot run
    after: Sequence[Prediction]  # by the model as it is written, which is the mean of any drift
    followed: Sequence[Prediction]  # with the drift's value at the time; else the same as `after`
    # The error of `followed` over that of standing still, less the sensor's noise
    unexplained: float
    duration: float


@dataclass(frozen=True)
class Calibration:
    model: JointModel  # as it was configured before
    values: Values  # with the tables of any drift
    inputs: Mapping[str, LoggedInput]  # the range of each signal that `values` has tables for
    logged_inputs: Sequence[str]
    effects_are_chosen: bool
    effects: Sequence[str]
    is_rigid: bool  # it lacks the tyre and the give of the oil that the config assumed
    zero: float  # what the sensor reads at the model's zero
    seen: Bounds  # the extreme readings
    stops: Bounds  # as the sensor reads them; infinite where the log met none
    limits: Bounds  # the fitted joint's range
    parameters: Mapping[str, Estimate]
    full_speed: Mapping[str, Estimate]  # by direction
    reached_duty: Mapping[str, float]
    doubt: doubt.Doubt
    response: Response
    measured_speeds: SteadySpeeds
    noise: float
    fitted_duration: float
    score: Score
    unexplained: float  # the larger of the held-out share and that within the fitted windows
    causes: Sequence[str]  # of what is unexplained
    notes: Sequence[str]

    @property
    def quality(self) -> str:
        return "poor" if self.unexplained > POOR else "good"

    def depends_on(self, signal: str) -> bool:
        return len(without_tables(self.values, signal)) < len(self.values)


def calibrate(
    model: JointModel,
    logs: Sequence[Log],
    validation: Sequence[Log] = (),
    wanted: Mapping[str, Bounds | None] | None = None,
    seed: int = 0,
    tick: Callable[[], object] = lambda: None,
) -> Calibration:
    """`wanted` names the parameters to fit; the built-in valve needs none. `tick` marks each step.

    Without `validation`, a quarter of the logs is held out for the score, and fitted afterwards.
    """
    parts, notes = prediction.log_stretches(model, logs)
    others, other_notes = prediction.log_stretches(model, validation)
    noise = float(np.median([part.noise for part in parts]))
    checks.check_motion(model, parts, noise)
    valve = not wanted and is_valve(model)
    units = {name: signal.unit for name, signal in logs[0].inputs.items()}
    checks.check_inputs(model, list(units), must_be_declared=not valve)
    parts = drift.with_clock(parts)
    fitter = ValveFitter(model, parts, tick) if valve else NamedFitter(model, parts, wanted, tick)
    search, everything = fitter.search, windows.whole(parts)

    fitted, held = (everything, windows.whole(others)) if others else windows.hold_out(parts)
    fit = fitter.fit(fitted, seed)
    judged = fitter.finished(fitted, fit)
    score = _score(model, fitter.predictor(judged, others), judged, held, noise)
    fit = judged if others else fitter.finished(everything, fitter.refit(everything, fit))

    clear = fitter.clear(everything)
    problem = search.exact_problem(clear, fit)
    error = float(np.std(problem.errors(fit.values)))
    reached = reached_duty(clear)
    slopes = problem.linearise(fitter.doubted(fit, reached), problem.weights(fit.values))
    uncertainty = slopes.restricted_to(fit).uncertainty()
    estimates = parameter_estimates(search.exact.model, fit, uncertainty, reached)
    strides = Strides.of(problem, fit.values)
    draws = doubt.equally_good(search.exact_problem(clear, fit, SAMPLE), slopes, seed)
    if valve:
        coverage = doubt.Coverage(reached, fitter.unseen, max(part.interval for part in parts))
        plants = doubt.valve_doubt(draws, strides.speed_scatter(), coverage, seed)
    else:
        plants = doubt.named_doubt(model, draws, estimates, seed)
    before, zero = search.exact.of(model, 0.0), fit.values.get(ZERO, search.exact.zero)
    response = response_of(before, search.coarse, fit.values, plants.plants if valve else ())
    return Calibration(
        model=model,
        values={name: value for name, value in fit.values.items() if name != ZERO},
        inputs={
            name: dataclasses.replace(signal, unit=units.get(name) or signal.unit)
            for name, signal in fitter.inputs.items()
        },
        logged_inputs=list(units),
        effects_are_chosen=valve and model.fmu.built_in,
        effects=effect_names(fit),
        is_rigid=RIGID in effects_of(fit),
        zero=zero,
        seen=extremes(parts),
        stops=fitter.stops,
        limits=fitter.limits(zero),
        parameters=estimates,
        full_speed=full_speeds(before, search.exact, fit, uncertainty, reached),
        reached_duty=reached,
        doubt=plants,
        response=response,
        measured_speeds=steady_speeds(clear, response.reaction_time),
        noise=min(noise, error),
        fitted_duration=sum(piece.duration for piece in clear),
        score=score,
        unexplained=max(score.unexplained, fitter.unexplained(problem, fit)),
        causes=strides.causes(list(units)),
        notes=notes + other_notes,
    )


def _score(
    model: JointModel, simulator: Simulator, fit: Fit, held: Sequence[windows.Piece], noise: float
) -> Score:
    spans = prediction.prediction_spans(held)
    values = {name: value for name, value in fit.values.items() if name != ZERO}
    steady = without_tables(values, DRIFT)
    after = followed = prediction.predict(simulator, steady, spans)
    if steady != values and DRIFT in held[0].stretch.inputs:
        followed = prediction.predict(simulator, values, spans)
    before: list[Prediction] = []
    with contextlib.suppress(InputError):
        configured = simulator.of(model, model.config.calibration.sensor_zero)
        configured = prediction.placed(configured, [piece.stretch for piece in held])
        before = prediction.predict(configured, {}, spans)
    # Both ends of a prediction carry the noise. Held-out data with little motion says little.
    error = math.sqrt(max(prediction.rmse(followed) ** 2 - 2 * noise**2, 0.0))
    low, high = extremes([piece.stretch for piece in held])
    motion = max(prediction.rmse_standing_still(after), 0.02 * (high - low), 10 * noise, 1e-9)
    return Score(before, after, followed, error / motion, sum(piece.duration for piece in held))
