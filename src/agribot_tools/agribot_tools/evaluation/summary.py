"""Means and confidence intervals: the contents of metrics.json, and its tables."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

import numpy as np

from agribot_description.scale import DEGREES, SCALES, Scale
from agribot_rl.metrics import interval
from agribot_rl.verdict.result import Verdict
from agribot_tools.evaluation.results import Array, Results

FORMAT = 1


class Column(NamedTuple):
    title: str
    unit: str
    scale: float
    digits: int

    @property
    def heading(self) -> str:
        return self.title + (f" ({self.unit})" if self.unit else "")

    def shown(self, value: float | None) -> str:
        return "–" if value is None else f"{value * self.scale:.{self.digits}f}"


class Summary(TypedDict):
    """What metrics.json holds. docs/evaluation.md defines each key."""

    format: int
    plant: str | None
    angle: str
    display_unit: str
    suite: str | None
    scenarios: int | None
    baseline: str
    bound: dict[str, float | None]
    controllers: dict[str, dict[str, Any]]
    notes: list[str]


def columns(scale: Scale = DEGREES) -> dict[str, Column]:
    return {
        "iae": Column("Integrated error", f"{scale.unit}·s", scale.factor, 2),
        "excess": Column("Excess error", f"{scale.unit}·s", scale.factor, 3),
        "settling_time": Column("Settling time", "s", 1, 2),
        "overshoot": Column("Overshoot", scale.unit, scale.factor, 2),
        "final_error": Column("Final error", scale.unit, scale.factor, 3),
        "valve_travel": Column("Valve travel", "", 1, 1),
        "duty_at_rest": Column("Duty at rest", "", 1, 2),
        "paper_return": Column("Paper's return", "", 1, 2),
    }


def per_run(results: Results, name: str) -> dict[str, Array]:
    """A controller's metrics and its excess error, by their keys in the files."""
    metrics = results.controllers[name].metrics
    excess = metrics.iae - (np.nan if results.bound is None else results.bound)
    return vars(metrics) | {"excess": excess}


def summarise(results: Results) -> Summary:
    """Means, intervals and worst runs. Paired runs also get ratios to the first controller."""
    baseline = next(iter(results.controllers))
    base = per_run(results, baseline)
    ratios = ("iae" if results.bound is None else "excess", "valve_travel")
    controllers = {}
    for name, controller in results.controllers.items():
        values = per_run(results, name)
        known = {key: values[key][np.isfinite(values[key])] for key in columns()}
        entry: dict[str, Any] = {
            key: float(v.mean()) if len(v) else None for key, v in known.items()
        }
        entry["scenarios"] = len(controller.runs)
        entry["intervals"] = {key: _interval(v) for key, v in known.items()}
        entry["worst"] = {key: _worst(key, v) for key, v in known.items()}
        if results.paired and name != baseline:
            entry["ratios"] = {key: _ratio(values[key], base[key]) for key in ratios}
        if controller.verdict:
            entry |= controller.verdict.as_data()
        controllers[name] = entry
    return {
        "format": FORMAT,
        "plant": results.plant,
        "angle": results.angle,
        "display_unit": results.scale.unit,
        "suite": results.suite,
        "scenarios": len(base["iae"]) if results.paired else None,
        "baseline": baseline,
        "bound": {"iae": None if results.bound is None else float(results.bound.mean())},
        "controllers": controllers,
        "notes": list(results.notes),
    }


def _worst(key: str, values: Array) -> float | None:
    if not len(values):
        return None
    return float(values.min() if key == "paper_return" else values.max())


def _interval(values: Array, over: Array | None = None) -> list[float] | None:
    ends = interval(values, over) if len(values) > 1 else (math.nan,)
    return list(ends) if np.isfinite(ends).all() else None


def _ratio(values: Array, over: Array) -> dict[str, Any] | None:
    if not (np.isfinite(values).all() and over.mean() > 0):
        return None
    return {"mean": float(values.mean() / over.mean()), "interval": _interval(values, over)}


def verdicts(summary: Mapping[str, Any]) -> dict[str, Verdict]:
    entries = summary["controllers"]
    return {name: Verdict.from_data(entry) for name, entry in entries.items() if "verdict" in entry}


def comparisons(summary: Summary) -> list[str]:
    """One sentence for each controller that can be set against the first."""
    sentences = []
    for name, entry in summary["controllers"].items():
        parts = []
        for key, ratio in entry.get("ratios", {}).items():
            if ratio:
                ends = " ({:.2f} to {:.2f})".format(*ratio["interval"]) if ratio["interval"] else ""
                parts.append(f"{ratio['mean']:.2f} times the {columns()[key].title.lower()}{ends}")
        if parts:
            sentences.append(f"Against {summary['baseline']}, {name} has {' and '.join(parts)}.")
    return sentences


def table(shown: Mapping[str, Column], entries: Mapping[str, Any]) -> list[list[str]]:
    """A row of headings, and one for each controller."""
    rows = [[name, *(c.shown(e[key]) for key, c in shown.items())] for name, e in entries.items()]
    return [["", *(column.heading for column in shown.values())], *rows]


def aligned(rows: list[list[str]]) -> list[str]:
    """The lines of a table for the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def summary_text(summary: Summary) -> str:
    shown = columns(SCALES[summary["display_unit"]])
    del shown["paper_return"]
    rows = table(shown, summary["controllers"])
    count = f", {summary['scenarios']} scenarios" if summary["scenarios"] else ""
    count += f" of {summary['suite']}" if summary["suite"] not in (None, "steps") else ""
    title = f"Plant: {summary['plant'] or 'unknown'}{count}"
    judged = [verdict.text(name) for name, verdict in verdicts(summary).items()]
    return "\n".join([*judged, *summary["notes"], title, *aligned(rows), *comparisons(summary)])
