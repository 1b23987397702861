"""Let another PID or policy file steer a running robot, or change nothing.

The running controller checks the file before it takes it, so a refused file leaves the wheels with
whatever steered them. The reference stays. Run it on the robot's computer, which reads the file.
"""

import argparse
import contextlib
from pathlib import Path

from agribot_bringup.shipped import resolved_source
from agribot_tools.live_arguments import add_namespace
from agribot_tools.verb import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a PID file, a policy file or adaptive")
    parser.add_argument(
        "--controller",
        metavar="NAME",
        help="the controller that takes the file, where several of its kind are loaded",
    )
    add_namespace(parser)


def run(options: argparse.Namespace) -> Outcome:
    from agribot_rl.live.access import connect
    from agribot_tools.deployment.swap import plugin_for, swap

    file = Path(resolved_source(options.file)).absolute()
    plugin_for(file)
    with contextlib.closing(connect(options.namespace)) as connection:
        done = swap(connection, file, options.controller)
    instead = f", in place of {', '.join(done.stopped)}" if done.stopped else ""
    return Outcome(
        {"controller": done.controller, "file": file, "stopped": done.stopped},
        f"{done.controller} steers with {file}{instead}.",
    )
