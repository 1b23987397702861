"""Measure the plants' speed against a plain FMPy loop, on one core."""

import argparse

from agribot_bringup.verb import Outcome, add_simulation, config_from

_LINES = {
    "rig_over_fmpy": "The rig, on the FMU that FMPy steps: {:.1f} times the plain FMPy loop",
    "built_in_over_fmpy": "The rig, on the built-in FMU: {:.0f} times that loop",
    "fmu_share_of_gazebo_step": "The FMU plugin while all wheels steer: {:.1%} of Gazebo's step",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_simulation(parser)


def run(options: argparse.Namespace) -> Outcome:
    from agribot_fmi_system.benchmark import benchmark_plants

    result = benchmark_plants(config_from(options), options.seed)
    lines = [f"FMPy steps {result['reference_fmu']}."]
    lines += [
        line.format(result["ratios"][key]) for key, line in _LINES.items() if result["ratios"][key]
    ]
    return Outcome(result, "\n".join([*lines, *result["notes"]]))
