"""The robustness maps as data, figures and a page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from agribot_bringup.manifest import Manifest
from agribot_description.scale import Scale
from agribot_rl.robustness import SCRUB, Axis, RobustnessMap
from agribot_tools.reporting.page import write_json, write_page

FORMAT = 1
# A controller is unfit for a plant on which more than this share of its runs do not settle.
UNFIT = 0.1
_SMALLEST_SHOWN = 0.01  # °·s or mm·s; the colours are logarithmic


def write_robustness(
    maps: Sequence[RobustnessMap],
    scenarios: int,
    manifest: Manifest,
    notes: Sequence[str],
    scale: Scale,
    folder: Path,
) -> dict[str, Any]:
    """Write the report, and return the contents of robustness.json."""
    data = {
        "format": FORMAT,
        "scenarios": scenarios,
        "maps": [_map_data(chart) for chart in maps],
        "notes": list(notes),
    }
    write_page(
        folder,
        "evaluation/robustness_report.html",
        lambda: _figures(maps, scale),
        manifest,
        names=list(maps[0].controllers),
        scenarios=scenarios,
        findings=findings(maps),
        notes=notes,
    )
    write_json(folder / "robustness.json", data)
    return data


def findings(maps: Sequence[RobustnessMap]) -> list[str]:
    def cells(name: str, key: str) -> Any:
        return np.concatenate([chart.controllers[name][key].ravel() for chart in maps])

    baseline, sentences = next(iter(maps[0].controllers)), []
    for name in maps[0].controllers:
        fit = cells(name, "unsettled") <= UNFIT
        text = f"{name} settles nine runs in ten on {fit.sum()} of {len(fit)} plants"
        if name != baseline:
            ahead = (cells(name, "excess") < cells(baseline, "excess")).sum()
            text += f", and has less excess error than {baseline} on {ahead}"
        sentences.append(f"{text}.")
    return sentences


def _map_data(chart: RobustnessMap) -> dict[str, Any]:
    def axis_data(axis: Axis) -> dict[str, Any]:
        values = axis.values[:, 0].tolist()
        return {"parameter": axis.parameter, "values": values, "trained": list(axis.trained)}

    controllers = {
        name: {key: values.tolist() for key, values in means.items()}
        for name, means in chart.controllers.items()
    }
    return {
        "columns": axis_data(chart.columns),
        "rows": axis_data(chart.rows),
        "controllers": controllers,
    }


def _title(axis: Axis) -> str:
    name = "terrain" if axis.parameter == SCRUB else axis.parameter
    return name + (f" ({axis.unit})" if axis.unit not in ("", "1") else "")


def _figures(maps: Sequence[RobustnessMap], scale: Scale) -> Iterator[tuple[str, str, Figure]]:
    names = list(maps[0].controllers)
    figure = Figure(figsize=(10, 0.2 + 3.1 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), len(maps), squeeze=False)
    errors = (
        scale.factor
        * np.concatenate(
            [m["excess"].ravel() for chart in maps for m in chart.controllers.values()]
        )
    ).clip(min=_SMALLEST_SHOWN)
    colours = LogNorm(errors.min(), 1.01 * errors.max(), clip=True)
    for name, row in zip(names, panels, strict=True):
        for chart, panel in zip(maps, row, strict=True):
            _draw(panel, chart, name, colours, scale)
    caption = (
        f"Mean excess error in {scale.unit}·s. The frame holds the ranges of the config's "
        "randomisation. A † marks a plant on which more than one run in ten has not settled."
    )
    yield "robustness", caption, figure


def _draw(panel: Any, chart: RobustnessMap, name: str, colours: LogNorm, scale: Scale) -> None:
    means = chart.controllers[name]
    excess = scale.factor * means["excess"]
    shown = excess.clip(min=_SMALLEST_SHOWN)
    places = [np.arange(count) for count in excess.shape[::-1]]
    panel.pcolormesh(*places, shown, norm=colours, cmap="YlOrRd")
    for row, column in np.ndindex(excess.shape):
        value = excess[row, column]
        mark = "†" if means["unsettled"][row, column] > UNFIT else ""
        colour = "white" if colours(shown[row, column]) > 0.6 else "black"
        text = f"{value:.{2 if value < 1 else 1}f}{mark}"
        panel.text(column, row, text, ha="center", va="center", size=8, color=colour)
    columns, rows = np.flatnonzero(chart.columns.trained), np.flatnonzero(chart.rows.trained)
    if len(columns) and len(rows):
        corner, size = (columns[0] - 0.5, rows[0] - 0.5), (np.ptp(columns) + 1, np.ptp(rows) + 1)
        panel.add_patch(Rectangle(corner, *size, fill=False, lw=1.8, color="#0072B2"))
    panel.set_xticks(places[0], chart.columns.labels)
    panel.set_yticks(places[1], chart.rows.labels)
    panel.set(xlabel=_title(chart.columns), ylabel=_title(chart.rows))
    panel.set_title(f"{name}: excess error ({scale.unit}·s)", loc="left", size=9)
    panel.grid(False)
