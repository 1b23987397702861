"""A calibration as data, for --json, and as text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agribot_description import Config
from agribot_description.scale import DEGREES, MILLIMETRES, scale_of
from agribot_tools.calibration.fitting.calibration import Calibration
from agribot_tools.calibration.fitting.estimates import Estimate
from agribot_tools.calibration.fitting.prediction import HORIZON, rmse, rmse_standing_still
from agribot_tools.calibration.remarks import notes, remarks

FORMAT = 1
_HEADINGS = ("before", "fitted", "95 % interval", "in training")


@dataclass(frozen=True)
class Calibrated:
    """What calibrate found."""

    config: Config
    config_text: str
    summary: Mapping[str, Any]  # as --json prints it
    fits: Mapping[str, Calibration]  # by joint

    @property
    def text(self) -> str:
        said = {remark for joint in self.summary["joints"].values() for remark in joint["remarks"]}
        others = [
            f"Note: {note}" for note in self.summary["notes"] if not note.endswith(tuple(said))
        ]
        return "\n".join([*_tables(self.summary), *others])


def summarise(
    before: Config, after: Config, fits: Mapping[str, Calibration], log_notes: Sequence[str]
) -> dict[str, Any]:
    labelled = distinct(fits)
    training = {
        name: value
        for name, value in vars(after.training).items()
        if value != getattr(before.training, name)
    }
    lines = [
        f"{label}: {line}" if len(labelled) > 1 else line
        for lines_of in (remarks, notes)
        for label, fit in labelled.items()
        for line in lines_of(fit)
    ]
    lines += log_notes
    lines += [
        f"training.{name} is lengthened from {getattr(before.training, name):g} s to {value:g} s, "
        "to suit this delay and speed."
        for name, value in training.items()
    ]
    joints = {name: _joint(fit) for name, fit in fits.items()}
    return {
        "format": FORMAT,
        "quality": "poor" if any(fit.quality == "poor" for fit in fits.values()) else "good",
        "effects": list(dict.fromkeys(name for fit in fits.values() for name in fit.effects)),
        "validation": _validation(list(labelled.values())),
        "undetermined": sorted({name for each in joints.values() for name in each["undetermined"]}),
        "joints": joints,
        "fits": {label: fit.model.joint.name for label, fit in labelled.items()},
        "training": training,
        "notes": list(dict.fromkeys(lines)),
    }


def distinct(fits: Mapping[str, Calibration]) -> dict[str, Calibration]:
    """Each fit once, by a label for the joints that it serves."""
    first, *others = fits.values()
    shared = others and all(fit is first for fit in others)
    return {"every joint": first} if shared else dict(fits)


def _validation(fits: Sequence[Calibration]) -> dict[str, Any]:
    before = [run for fit in fits for run in fit.score.before]
    after = [run for fit in fits for run in fit.score.after]
    return {
        "rmse_before": rmse(before) if len(before) == len(after) else None,
        "rmse_after": rmse(after),
        "rmse_following_drift": rmse([run for fit in fits for run in fit.score.followed]),
        "rmse_standing_still": rmse_standing_still(after),
        "unit": "m" if fits[0].model.joint.prismatic else "rad",
        "duration": sum(fit.score.duration for fit in fits),
        "horizon": HORIZON,
    }


def _estimate(estimate: Estimate) -> dict[str, Any]:
    return {
        "value": estimate.value,
        "interval": [estimate.low, estimate.high] if estimate.determined else None,
        "before": estimate.before,
        "unit": estimate.unit,
        "determined": estimate.determined,
        "reason": estimate.doubt or None,
    }


def _joint(fit: Calibration) -> dict[str, Any]:
    speeds = {f"full_speed.{name}": speed for name, speed in fit.full_speed.items()}
    named = {**speeds, **fit.parameters}
    return {
        "quality": fit.quality,
        "remarks": list(remarks(fit)),
        "effects": list(fit.effects),
        "parameters": {name: _estimate(each) for name, each in fit.parameters.items()},
        "full_speed": {name: _estimate(each) for name, each in fit.full_speed.items()},
        "undetermined": [name for name, each in named.items() if not each.determined],
        "reached_duty": dict(fit.reached_duty),
        "randomisation": fit.doubt.extremes(),
        "fitted_duration": fit.fitted_duration,
        "validation": _validation([fit]),
        "headline": _headline(fit),
        "table": list(_rows(fit)),
    }


def _headline(fit: Calibration) -> str:
    text, score = scale_of(fit.model.joint.prismatic).text, fit.score
    drifts = score.followed is not score.after
    line = (
        f"A {fit.quality} fit{' to a machine that drifts' * drifts}. Free-running error on "
        f"{score.duration:.0f} s of held-out data: "
        f"{text(rmse(score.before)) if score.before else 'unknown'} before, "
        f"{text(rmse(score.after))} after, and {text(rmse_standing_still(score.after))} for "
        "standing still (RMS)."
    )
    if drifts:
        line += (
            f" That is for the drift's mean. Following the drift gives {text(rmse(score.followed))}"
            ", by which the fit is judged."
        )
    if not fit.effects_are_chosen:
        return line
    return f"{line} Effects kept: {'; '.join(fit.effects) or 'none, a plain valve'}."


def _rows(fit: Calibration) -> Iterator[tuple[str, ...]]:
    """A name, and a cell under each of the headings."""
    speeds = {f"full speed, {name}": speed for name, speed in fit.full_speed.items()}
    trained = fit.doubt.extremes()
    if (plants := fit.response.plants) is not None and len(plants):
        for name, column in zip(speeds, (plants[:, -1], -plants[:, 0]), strict=False):
            trained[name] = (column.min(), column.max())
    for name, estimate in {**speeds, **fit.parameters}.items():
        quantity, slash, per = estimate.unit.partition("/")
        scale = {"rad": DEGREES, "m": MILLIMETRES}.get(quantity)
        factor = scale.factor if scale else 1.0
        unit = f" {scale.unit}{slash}{per}" if scale else f" {estimate.unit}"
        unit = unit.replace(" °", "°").removesuffix(" 1").rstrip()
        before, value = (f"{factor * x:.4g}{unit}" for x in (estimate.before, estimate.value))
        interval, in_training = (
            " to ".join(f"{factor * end:.4g}" for end in ends)
            for ends in ((estimate.low, estimate.high), trained.get(name, ()))
        )
        doubt = f"undetermined: {estimate.doubt}"
        yield name, before, value, interval if estimate.determined else doubt, in_training


def _tables(summary: Mapping[str, Any]) -> Iterator[str]:
    for label, name in summary["fits"].items():
        joint = summary["joints"][name]
        yield from (joint["headline"], *joint["remarks"], "")
        rows = [(label, *_HEADINGS), *joint["table"]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        yield ""


def file_comment(summary: Mapping[str, Any], logs: Sequence[Path]) -> list[str]:
    names = ", ".join(path.name for path in logs)
    return [
        f"Fitted by agribot calibrate to {names}. The values below are SI.",
        "",
        *_tables(summary),
    ]
