"""The report of agribot drive."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib.figure import Figure

from agribot_controllers.guidance.curve import Points, distances
from agribot_controllers.guidance.track_file import SPACING, write_tracks
from agribot_description import Config
from agribot_description.geodesy import LocalFrame
from agribot_description.ground import Ground
from agribot_tools.evaluation.figures import add_legend
from agribot_tools.evaluation.summary import Column, aligned, table, verdicts
from agribot_tools.fieldwork.journey import Journey
from agribot_tools.fieldwork.metrics import DriveSummary
from agribot_tools.fieldwork.plan import Plan
from agribot_tools.reporting.page import write_json, write_page
from agribot_tools.reporting.style import COLOURS

Journeys = Mapping[str, Journey]

_COLUMNS = {
    "cross_track_rms": Column("Cross-track RMS", "cm", 100, 2),
    "cross_track_p95": Column("95 %", "cm", 100, 2),
    "cross_track_max": Column("Largest", "cm", 100, 1),
    "turn_cross_track_rms": Column("RMS in turns", "cm", 100, 1),
    "crop_clearance": Column("Tyre to crop", "cm", 100, 1),
    "steering_error_rms": Column("Steering RMS", "°", 180 / np.pi, 2),
    "valve_travel": Column("Valve travel", "", 1, 0),
    "duration": Column("Time", "s", 1, 1),
}
_MOST_POINTS = 4000  # in a line of a figure
_MAP_MARGIN = 3.0  # m


def write_drive_report(
    folder: Path,
    config: Config,
    plan: Plan,
    journeys: Journeys,
    summary: DriveSummary,
    manifest: Mapping[str, Any],
) -> None:
    def draw() -> Iterator[tuple[str, str, Figure]]:
        caption = "The path, where the robot and its wheels went, and the height of the ground."
        yield "map", caption, _map(config, plan, journeys)
        caption = "Along the path; rows are shaded. Angle and duty are the first steering joint's."
        yield "cross_track", caption, _along(plan, journeys)

    write_page(
        folder,
        "fieldwork/report.html",
        draw,
        manifest,
        summary=summary,
        setting=_setting(summary),
        verdicts=verdicts(summary),
        notes=_notes(summary),
        table=table(_COLUMNS, summary["controllers"]),
    )
    write_json(folder / "metrics.json", summary)
    frame = LocalFrame.of(config.sensor.gnss)
    driven = {name: _thinned(journey.position) for name, journey in journeys.items()}
    write_tracks(folder / "planned.geojson", frame, {"planned": _thinned(plan.curve.points)})
    write_tracks(folder / "driven.geojson", frame, driven)


def _thinned(points: Points) -> Points:
    firsts = np.unique(distances(points) // SPACING, return_index=True)[1]
    return np.append(points[firsts[: max(len(firsts) - 1, 1)]], points[-1])


def drive_text(summary: DriveSummary) -> str:
    judged = [verdict.text(name) for name, verdict in verdicts(summary).items()]
    return "\n".join(
        [
            _setting(summary),
            *aligned(table(_COLUMNS, summary["controllers"])),
            *_notes(summary),
            *judged,
        ]
    )


def _setting(summary: DriveSummary) -> str:
    path, vehicle = summary["path"], summary["vehicle"]
    plant = "MuJoCo" if summary["plant"] == "mujoco" else f"Gazebo with {summary['engine']}"
    return (
        f"{path['source']}: {path['length']:.0f} m with {path['rows']} "
        f"row{'s' * (path['rows'] != 1)}, at up to {path['speed']:.2g} m/s on "
        f"{summary['terrain']}, in {plant}. The vehicle turns on a radius of "
        f"{vehicle['least_radius']:.2f} m; its steering is {vehicle['steering_delay']:.2f} s "
        f"late, and moves at {np.degrees(vehicle['steering_rate']):.0f}°/s."
    )


def _notes(summary: DriveSummary) -> list[str]:
    failures = [
        f"With {name}, the vehicle did not reach the end. Its figures cover only the way it went."
        for name, track in summary["controllers"].items()
        if track["failure"]
    ]
    return [*failures, *summary["notes"]]


def _lines(journeys: Journeys) -> Iterator[tuple[Journey, slice, dict[str, Any]]]:
    """Each journey, the rows to draw of it, and its style."""
    for (name, journey), colour in zip(journeys.items(), itertools.cycle(COLOURS)):
        rows = slice(None, None, 1 + len(journey.near) // _MOST_POINTS)
        yield journey, rows, {"color": colour, "label": name, "lw": 1}


def _map(config: Config, plan: Plan, journeys: Journeys) -> Figure:
    points = plan.curve.points
    x, y = (
        np.linspace(part.min() - _MAP_MARGIN, part.max() + _MAP_MARGIN, 200)
        for part in (points.real, points.imag)
    )
    height = float(np.clip(1.2 + 8.3 * np.ptp(y) / np.ptp(x), 3, 9))
    figure = Figure(figsize=(10, height), layout="constrained")
    panel = figure.subplots()
    heights = Ground(config.robot.field).height(*np.meshgrid(x, y))
    if np.ptp(heights) > 0:
        extent = x[0], x[-1], y[0], y[-1]
        ground = panel.imshow(heights, "YlOrBr", origin="lower", extent=extent, alpha=0.35)
        figure.colorbar(ground, label="Height (m)", shrink=0.7)
    if crop := plan.route.crop:
        panel.hlines(crop.crop_rows, 0, crop.length, "#4c8c34", lw=2.5, alpha=0.6, label="crop")
    for ring in shapely.get_rings(plan.route.boundary) if plan.route.boundary else ():
        panel.plot(*ring.xy, color="#4c8c34", lw=1.5)
    for journey, rows, style in _lines(journeys):
        position, tracks = journey.position[rows], journey.wheel_tracks(plan)[rows]
        panel.plot(tracks.real, tracks.imag, color=style["color"], lw=0.4, alpha=0.5)
        panel.plot(position.real, position.imag, **style | {"lw": 1.6})
        if journey.failure:
            panel.plot(position[-1].real, position[-1].imag, "X", color=style["color"], ms=9)
    panel.plot(points.real, points.imag, "--", color="0.15", lw=0.7, label="path")
    panel.plot(points[0].real, points[0].imag, "o", color="0.15", label="start")
    panel.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    panel.set(aspect="equal", xlabel="x, east (m)", ylabel="y, north (m)")
    panel.grid(False)
    add_legend(figure, panel)
    return figure


def _along(plan: Plan, journeys: Journeys) -> Figure:
    figure = Figure(figsize=(10, 8), layout="constrained")
    panels = figure.subplots(5, sharex=True, height_ratios=(2, 1, 1, 1, 1))
    labels = "Cross-track, left (cm)", "Speed (m/s)", "Angle (°)", "Applied duty", "Valve travel"
    for journey, rows, style in _lines(journeys):
        samples = journey.steering.samples
        duty = samples.applied_duty
        signals = (
            100 * journey.offset,
            np.array([np.hypot(*reading.truth[8:10]) for reading in journey.readings]),
            np.degrees(samples.true_position[:, 0]),
            duty[:, 0],
            np.abs(np.diff(duty, axis=0, prepend=duty[:1])).mean(axis=1).cumsum(),
        )
        for panel, signal in zip(panels, signals, strict=True):
            panel.plot(journey.near[rows] * plan.curve.spacing, signal[rows], **style)
    edges = np.flatnonzero(np.diff(np.pad(plan.row > 0, 1))) * plan.curve.spacing
    for panel, label in zip(panels, labels, strict=True):
        panel.set_ylabel(label)
        for start, end in edges.reshape(-1, 2):
            panel.axvspan(start, end, color="#4c8c34", alpha=0.1, lw=0)
    panels[-1].set_xlabel("Distance along the path (m)")
    add_legend(figure, panels[0])
    return figure
