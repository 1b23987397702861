"""The figures and the page of a calibration."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agribot_description.scale import scale_of
from agribot_description.sections.actuator import POSITION
from agribot_tools.calibration.fitting.calibration import Calibration
from agribot_tools.calibration.fitting.effects import DRIFT, KNOTS, table_of
from agribot_tools.calibration.fitting.prediction import Prediction, rmse
from agribot_tools.calibration.fitting.response import DUTIES
from agribot_tools.calibration.summary import Calibrated, distinct
from agribot_tools.reporting.page import render_page, save_figures

_BEFORE, _AFTER, _MEASURED = "#D55E00", "#0072B2", "#999999"
OVERLAY_CAPTION = (
    "Each prediction starts at the measured position and then sees only duty and inputs. Shown are "
    "the median, the one with most motion and the worst."
)


def calibration_figures(calibrated: Calibrated) -> Iterator[tuple[str, str, Figure]]:
    for index, (label, fit) in enumerate(distinct(calibrated.fits).items()):
        runs = {"before": fit.score.before, "after": fit.score.after}
        figure = overlay_figure(runs, fit.model.joint.prismatic)
        mean = ' "After" is the mean of the drift.' if fit.depends_on(DRIFT) else ""
        yield f"overlay{index}", f"Held-out data, {label}. {OVERLAY_CAPTION}{mean}", figure
        if fit.response.after is not None:
            caption = (
                f"Steady speed against duty, {label}. The dots are measured, and the curves are "
                "the model's at mid-travel. The log says nothing of the duty that is shaded grey."
            )
            yield f"speed{index}", caption, _speed_figure(fit)
        if fit.effects_are_chosen and (signals := list(filter(fit.depends_on, fit.inputs))):
            caption = f"How speed and dead band vary, {label}."
            yield f"tables{index}", caption, _table_figure(fit, signals)


def calibration_page(calibrated: Calibrated, config_name: str, command: Sequence[str]) -> str:
    return render_page(
        "calibration/report.html",
        figures=save_figures(lambda: calibration_figures(calibrated)),
        fit=calibrated.summary,
        config_name=config_name,
        config_text=calibrated.config_text,
        command=shlex.join(command),
    )


def overlay_figure(models: Mapping[str, Sequence[Prediction]], prismatic: bool = False) -> Figure:
    """One or two models' predictions, by their labels. The last chooses what is shown."""
    quantity, unit, factor = scale_of(prismatic)
    judged = list(models.values())[-1]
    order = np.argsort([rmse([run]) for run in judged]).tolist()
    busiest = int(np.argmax([np.ptp(run.measured) for run in judged]))
    picks = {order[len(order) // 2]: "median", busiest: "most motion", order[-1]: "worst"}
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    grid = figure.subplots(3, len(picks), sharex="col", squeeze=False, height_ratios=(3, 1.3, 1))
    for (index, why), (position, error, duty) in zip(picks.items(), grid.T, strict=True):
        run = judged[index]
        position.plot(run.time, factor * run.measured, color=_MEASURED, lw=3, label="measured")
        colours = (_BEFORE, _AFTER)[-len(models) :]
        for (label, runs), colour in zip(models.items(), colours, strict=True):
            if runs:
                position.plot(run.time, factor * runs[index].predicted, color=colour, label=label)
        error.plot(run.time, factor * (run.predicted - run.measured), color=_AFTER, lw=0.7)
        duty.step(run.time, run.piece.duty_at_readings, where="post", color="black", lw=0.7)
        position.set_title(f"{Path(run.piece.stretch.source).name}: {why}", fontsize="medium")
        duty.set_xlabel("Time (s)")
    labels = (f"{quantity} ({unit})", f"Error, {list(models)[-1]} ({unit})", "Duty")
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(label)
    grid[0, 0].legend()
    return figure


def _speed_figure(fit: Calibration) -> Figure:
    quantity, unit, factor = scale_of(fit.model.joint.prismatic)
    response, measured = fit.response, fit.measured_speeds
    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplots()
    if response.plants is not None and len(response.plants):
        band = factor * response.plants.min(axis=0), factor * response.plants.max(axis=0)
        axes.fill_between(DUTIES, *band, color=_AFTER, alpha=0.15, lw=0, label="in training")
    dots = axes.scatter(measured.duty, factor * measured.speed, 7, factor * measured.position, lw=0)
    figure.colorbar(dots, label=f"{quantity} ({unit})", pad=0.01)
    axes.plot(DUTIES, factor * np.asarray(response.after), color=_AFTER, label="fitted")
    speeds = axes.get_ylim()  # an unfitted model may be many times faster
    axes.plot(DUTIES, factor * np.asarray(response.before), color=_BEFORE, lw=0.8, label="before")
    for ends in ((-1.0, -fit.reached_duty["negative"]), (fit.reached_duty["positive"], 1.0)):
        axes.axvspan(*ends, color=_MEASURED, alpha=0.2, lw=0)
    axes.set(xlabel="Duty", ylabel=f"Speed ({unit}/s)", xlim=(-1.02, 1.02), ylim=speeds)
    axes.legend(loc="upper left")
    return figure


def _table_figure(fit: Calibration, signals: Sequence[str]) -> Figure:
    quantity, unit, factor = scale_of(fit.model.joint.prismatic)
    figure = Figure(figsize=(10, 4), layout="constrained")
    grid = figure.subplots(2, len(signals), sharex="col", sharey="row", squeeze=False)
    for name, (speed, dead_band) in zip(signals, grid.T, strict=True):
        signal = fit.inputs[name]
        knots = np.linspace(signal.low or 0.0, signal.high or 0.0, KNOTS)
        label = f"{name} ({signal.unit})" if signal.unit not in ("", "1") else name
        if name == POSITION:
            knots, label = factor * (knots + fit.zero), f"{quantity} ({unit})"
        for side, way, style in (("extend", "positive duty", "-"), ("retract", "negative", "--")):
            speed.plot(knots, table_of(fit.values, name, side), style, label=way)
            dead_band.plot(knots, table_of(fit.values, name, f"{side}_dead_band"), style)
        dead_band.set_xlabel("Share of the way through the logs" if name == DRIFT else label)
    grid[0, 0].set_ylabel("Factor on speed")
    grid[1, 0].set_ylabel("Added to dead band")
    grid[0, 0].legend()
    return figure
