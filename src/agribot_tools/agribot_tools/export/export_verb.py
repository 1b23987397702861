"""Write a controller's whole steering loop as C for a microcontroller, or as an FMU."""

import argparse
from pathlib import Path

from agribot_description import InputError
from agribot_tools.output import result_file, result_folder
from agribot_tools.verb import Outcome, add_config, add_out, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "controller", metavar="CONTROLLER", help="a PID file, a policy file or adaptive"
    )
    parser.add_argument(
        "--format", choices=("c", "fmu"), required=True, help="a folder of C99, or an FMI 2.0 FMU"
    )
    add_out(parser, "PATH")
    parser.add_argument(
        "--fallback",
        type=Path,
        metavar="FILE",
        help="the PID that takes over if a policy fails; without --config, the shipped one",
    )
    parser.add_argument("--joint", metavar="NAME", help="whose limits to use; default: the first")
    add_config(parser)


def run(options: argparse.Namespace) -> Outcome:
    from agribot_bringup.shipped import SHIPPED_PID, resolved_source
    from agribot_fmi_system.resolve import resolve_joint
    from agribot_tools.export.design import design_of
    from agribot_tools.export.fmu import write_fmu
    from agribot_tools.export.sources import c_folder
    from agribot_tools.export.vectors import record_vectors

    config, fallback = config_from(options), options.fallback
    source = Path(resolved_source(options.controller))
    # The shipped PID is tuned for the default robot, and could oscillate on any other.
    if not (fallback or options.config) and source.suffix.lower() == ".onnx":
        fallback = SHIPPED_PID
    design = design_of(source, fallback, config, resolve_joint(config, options.joint))
    notes = design.notes
    if options.format == "c":
        files = c_folder(design, record_vectors(design))
        with result_folder(options.out, files, options.force) as folder:
            for name, text in files.items():
                (folder / name).write_text(text, "utf-8")
        advice = "Check it there with: make test"
    else:
        if options.out.suffix.lower() != ".fmu":
            raise InputError(f"--out {options.out}: an FMU is known by its ending. End it in .fmu")
        with result_file(options.out, options.force) as path:
            write_fmu(design, path)
        advice = f"Step it every {1 / design.update_rate:g} s."
    data = {
        "out": options.out,
        "format": options.format,
        "joint": design.model.joint.name,
        "update_rate": design.update_rate,
        "control_rate": design.control_rate,
        "fallback": fallback,
        "notes": notes,
    }
    return Outcome(data, "\n".join([f"Wrote {options.out}. {advice}", *notes]))
