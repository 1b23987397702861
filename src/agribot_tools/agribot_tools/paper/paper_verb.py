"""Run the paper's six configurations, and the same comparison on the full actuator.

The 18 runs of 5,000 episodes take 40 to 80 minutes of one core, and share all cores. Until the
end, they are kept in DIR/unfinished, and --resume carries on from there. --config and --fmu
describe the full actuator.
"""

import argparse

from agribot_tools.output import resumable_folder
from agribot_tools.verb import (
    Outcome,
    add_count,
    add_out,
    add_simulation,
    config_from,
)

_RESULTS = ("paper.json", "report.html", "manifest.json", "figures", "runs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_out(parser, "DIR")
    add_count(parser, "--steps", (1, 10**10), text="in each run; default: 500000")
    add_count(parser, "--seeds", (1, 100), 3, "from --seed")
    add_count(parser, "--scenarios", (3, 10_000), 200)
    parser.add_argument("--resume", action="store_true", help="carry on with the runs in DIR")
    add_simulation(parser)


def run(options: argparse.Namespace) -> Outcome:
    config, out = config_from(options), options.out
    with resumable_folder(
        out, _RESULTS, "runs/*/*/checkpoint.pt", force=options.force, resume=options.resume
    ) as work:
        from agribot_bringup.manifest import create_manifest
        from agribot_fmi_system.resolve import resolve
        from agribot_rl.paper.experiments import run_experiments
        from agribot_tools.paper.report import paper_text, write_paper_report

        fmus = [model.fmu.path for model in resolve(config)]
        seeds = [(options.seed + index) % 2**32 for index in range(options.seeds)]
        findings = run_experiments(config, work / "runs", options.steps, seeds, options.scenarios)
        manifest = create_manifest(options.command, config, "rig", {}, fmus)
        summary = write_paper_report(findings, seeds, manifest, work)
    return Outcome(summary, f"{paper_text(summary)}\nReport: {out / 'report.html'}")
