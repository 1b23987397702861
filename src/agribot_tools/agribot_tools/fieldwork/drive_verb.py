"""Drive the whole vehicle through a field with each controller: a map, path error and bags.

It exits 1 if a controller does not get the vehicle to the end of the path or, with --check, fails.
"""

import argparse
import contextlib
from pathlib import Path

from agribot_description import InputError
from agribot_description.schema import updated
from agribot_description.sections.robot import TERRAIN_FRICTION
from agribot_tools.check_option import add_check, exit_code
from agribot_tools.naming import named_sources
from agribot_tools.output import result_file, result_folder
from agribot_tools.verb import (
    Outcome,
    add_controllers,
    add_out,
    add_simulation,
    config_from,
    number,
    whole_number,
)

_FILES = (
    *("metrics.json", "report.html", "manifest.json", "figures", "bags"),
    *("planned.geojson", "driven.geojson"),
)
_VIDEO_KINDS = (".mp4", ".webm", ".gif")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_controllers(parser)
    add_out(parser, "DIR")
    add = parser.add_argument
    add("--plant", choices=("gazebo", "mujoco"), help="default: gazebo, where it is installed")
    add(
        "--waypoints",
        type=Path,
        metavar="FILE",
        help="a table of x and y, or of latitude and longitude; or lines and a boundary as "
        "GeoJSON, KML, a shapefile, GeoPackage or ISOXML. Default: the generated field",
    )
    add(
        "--pattern",
        choices=("skip", "adjacent"),
        help="the order of the passes; default: skip in the generated field, adjacent in a file",
    )
    add(
        "--width",
        type=number(0.05, 100, "m"),
        metavar="M",
        help="between the passes that fill a boundary; default: the file's, or robot.field's",
    )
    add("--field", metavar="NAME", help="use only this boundary of the file")
    add("--line", metavar="NAME", help="use only this line of the file")
    add("--passes", type=whole_number(1, 10_000), metavar="N", help="drive only the first N")
    add(
        "--speed",
        type=number(0.1, 5, "m/s"),
        metavar="M/S",
        help="default: robot.follower.speed, 1",
    )
    add("--terrain", choices=tuple(TERRAIN_FRICTION), help="default: robot.terrain")
    add("--watch", action="store_true", help="open a live view, and drive in real time")
    add(
        "--video", type=Path, metavar="FILE", help="record an .mp4, .webm or .gif; needs no display"
    )
    add_check(parser)
    add_simulation(parser)


def run(options: argparse.Namespace) -> Outcome:
    config, sources = config_from(options), named_sources(options.controllers)
    if options.terrain:
        config = updated(config, {"robot": {"terrain": options.terrain}})
    video = options.video
    if video and video.suffix.lower() not in _VIDEO_KINDS:
        raise InputError(f"--video {video} must end in {', '.join(_VIDEO_KINDS)}.")
    # Two results cannot claim one folder.
    beside = [video.name] if video and video.parent.resolve() == options.out.resolve() else []
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(result_folder(options.out, [*_FILES, *beside], options.force))
        if video:
            video = (
                folder / video.name
                if beside
                else stack.enter_context(result_file(video, options.force))
            )
        from agribot_fmi_system.gazebo import gazebo_problem
        from agribot_tools.evaluation.comparison import open_controller
        from agribot_tools.evaluation.summary import verdicts
        from agribot_tools.fieldwork.report import drive_text
        from agribot_tools.fieldwork.trial import Request, Trial
        from agribot_tools.fieldwork.views import LiveView, Video

        controllers = {name: open_controller(source, config) for name, source in sources.items()}
        request = Request(**{name: getattr(options, name) for name in Request.__annotations__})
        trial = Trial.planned(config, request, list(controllers.values()))
        views: list[LiveView | Video] = []
        if options.watch:
            views.append(
                stack.enter_context(contextlib.closing(LiveView(trial.config, trial.plan)))
            )
        if video:
            recording = Video(video, trial.config, trial.plan, len(controllers))
            views.append(stack.enter_context(contextlib.closing(recording)))
        plant = options.plant or ("mujoco" if gazebo_problem() else "gazebo")
        summary = trial.write(
            folder, options.command, plant, sources, controllers, options.seed, views
        )
    lines = [drive_text(summary), f"Report: {options.out / 'report.html'}"]
    lines += [f"Video: {options.video}"] if video else []
    completed = all(track["completed"] for track in summary["controllers"].values())
    code = exit_code(options, verdicts(summary).values()) if completed else 1
    return Outcome(summary, "\n".join(lines), code)
