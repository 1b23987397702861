"""Train algorithms × settings × seeds on Ray, and compare all the policies in one report.

Every policy is judged on the config without the --vary settings. Finished runs stay in DIR/runs,
and --resume trains only those that are missing. With --force they go to DIR/unfinished until the
end, so that an interruption leaves the earlier sweep whole.
"""

import argparse
import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agribot_description import InputError
from agribot_description.scale import SCALES
from agribot_description.sections.training import ALGORITHMS
from agribot_tools.evaluation import REPORT_FILES
from agribot_tools.naming import named_sources
from agribot_tools.output import result_folder, resumable_folder
from agribot_tools.verb import Outcome, add_count, add_out, add_simulation, config_from

if TYPE_CHECKING:
    from agribot_rl.sweep.plan import Run

_RESULTS = (*REPORT_FILES, "bags", "sweep.json")
_COMPARED = ("excess", "valve_travel", "final_error")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_out(parser, "DIR")
    add(
        "--algo",
        type=str.lower,
        choices=ALGORITHMS,
        nargs="+",
        action="extend",
        default=[],
        help="default: the config's",
    )
    add(
        "--vary",
        nargs="+",
        action="append",
        default=[],
        metavar=("KEY", "VALUE"),
        help="a config key and the values to try; several keys give every combination",
    )
    add_count(parser, "--seeds", (1, 100), 3, "from --seed")
    add_count(parser, "--steps", (1, 10**10), text="control steps in each run")
    add(
        "--against",
        action="append",
        default=[],
        metavar="[NAME=]CONTROLLER",
        help="also evaluate this one; ratios are to the first",
    )
    add_count(parser, "--scenarios", (1, 10_000), 200)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--address", metavar="HOST:PORT", help="a Ray cluster; default: a local Ray")
    add_count(where, "--jobs", (1, 1024), text="default: one for each core")
    add("--resume", action="store_true", help="keep the finished runs in DIR")
    add_simulation(parser)


def run(options: argparse.Namespace) -> Outcome:
    from agribot_rl.sweep.cluster import require_ray
    from agribot_rl.sweep.plan import plan_runs
    from agribot_rl.sweep.runs import is_done, policy_path
    from agribot_tools.evaluation.comparison import Comparison, open_controller
    from agribot_tools.reporting.page import write_json

    config, out = config_from(options), options.out
    seeds = [(options.seed + index) % 2**32 for index in range(options.seeds)]
    runs = plan_runs(options.config, options.fmu, options.algo, options.vary, seeds, options.steps)

    def sources(folder: Path) -> dict[str, str]:
        policies = (f"{run.name}={policy_path(folder / 'runs', run)}" for run in runs)
        return named_sources([*options.against, *policies])

    for source in list(sources(out).values())[: len(options.against)]:
        open_controller(source, config)  # a bad file should not wait for the end
    flags = {"force": options.force, "resume": options.resume}
    with (
        resumable_folder(out, ["runs"], "runs/*/run.json", in_place=True, **flags) as work,
        result_folder(out, _RESULTS, options.force or options.resume) as folder,
    ):
        due = [run for run in runs if not (options.resume and is_done(work / "runs", run))]
        if due:
            require_ray()
            _train(due, work / "runs", options)
        comparison = Comparison(
            options.command, config, sources(work), "rig", options.scenarios, options.seed
        )
        summary = comparison.write(folder, shown_as=sources(out))
        groups = _groups(runs, summary)
        data = {"format": 1, "groups": groups}
        write_json(folder / "sweep.json", data)
    text = f"{_table(groups, summary['display_unit'])}\nReport: {out / 'report.html'}"
    return Outcome(data | {"trained": [run.name for run in due]}, text)


def _train(runs: Sequence["Run"], kept: Path, options: argparse.Namespace) -> None:
    from agribot_rl.progress import say
    from agribot_rl.sweep.cluster import train_runs
    from agribot_rl.sweep.runs import keep

    say(f"Training {len(runs)} runs on {options.address or 'this machine'}")
    failures = []
    with contextlib.closing(train_runs(runs, options.address, options.jobs)) as results:
        for number, (run, result) in enumerate(results, 1):
            if isinstance(result, str):
                failures.append(f"{run.name}: {result}")
                say(f"{number}/{len(runs)} failed, {failures[-1]}")
                continue
            keep(kept, run, result)
            say(f"{number}/{len(runs)} done, {run.name}")
    if failures:
        others = " The others are kept: carry on with --resume." if runs[len(failures) :] else ""
        raise InputError(f"{len(failures)} of {len(runs)} runs failed.{others} {failures[0]}")


def _groups(runs: Sequence["Run"], summary: Mapping[str, Any]) -> dict[str, Any]:
    """For runs that differ only in seed: the median, least and most of their means."""
    import statistics

    groups: dict[str, Any] = {}
    for run in runs:
        facts: dict[str, Any] = {"algorithm": run.algorithm, "settings": run.settings, "runs": []}
        groups.setdefault(run.group, facts)["runs"].append(run.name)
    for group in groups.values():
        for key in _COMPARED:
            means = [summary["controllers"][name][key] for name in group["runs"]]
            group[key] = {"median": statistics.median(means), "min": min(means), "max": max(means)}
    return dict(sorted(groups.items(), key=lambda item: item[1]["excess"]["median"]))


def _table(groups: Mapping[str, Any], unit: str) -> str:
    from agribot_tools.evaluation.summary import columns

    lines = ["Medians over the seeds, with their ranges, least excess error first:"]
    for name, group in groups.items():
        lines.append(" ".join([name, *(f"{k}={v}" for k, v in group["settings"].items())]))
        for key in _COMPARED:
            column = columns(SCALES[unit])[key]
            middle, low, high = map(column.shown, group[key].values())
            lines.append(f"  {column.heading:<20} {middle} ({low} to {high})")
    return "\n".join(lines)
