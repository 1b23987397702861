"""Measures recordings as an evaluation measures its scenarios."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from agribot_bringup import topics
from agribot_description.scale import common_scale
from agribot_rl.metrics import SETTLED_WITHIN, Metrics, measure_signals
from agribot_rl.verdict.result import Verdict
from agribot_tools.bags.reading import Bag
from agribot_tools.evaluation.recorded_runs import Timeline, cut, only_holds, read_timelines
from agribot_tools.evaluation.results import ControllerResults, Results, Run


def results_from_bags(paths: Mapping[str, str]) -> Results:
    """A bag in which several controllers steered gives a row for each."""
    controllers: dict[str, ControllerResults] = {}
    manifests, timelines, angles, notes = {}, {}, set(), []
    prismatic, widest = [], 0.0
    for name, path in paths.items():
        bag = Bag(
            Path(path), lambda topic, _: topic.endswith((*topics.JOINT_TOPICS, topics.MANIFEST))
        )
        angle, lines = read_timelines(bag)
        manifests[name] = manifest = bag.manifest()
        runs = sorted(
            (item for line in lines for item in _runs(line, manifest)),
            key=lambda item: item[1].time[0],
        )
        tolerances = defaultdict(lambda: SETTLED_WITHIN, manifest.get("tolerances", {}))
        if "scenarios" not in manifest:
            timelines[name] = [line.run for line in lines]
            runs = [(by, r) for by, r in runs if not only_holds(r, tolerances[r.joint])] or runs
        for joint in {line.run.joint for line in lines}:
            prismatic.append(joint in manifest.get("prismatic_joints", ()))
            widest = max(widest, tolerances[joint])
        grouped = defaultdict(list)
        for controller, run in runs:
            grouped[controller].append(dataclasses.replace(run, time=run.time - run.time[0]))
        for controller, its_runs in grouped.items():
            facts = manifest.get("controllers", {}).get(controller, {})
            label = name if len(grouped) == 1 else f"{name}: {controller}"
            controllers[label] = _measured(its_runs, facts, tolerances)
        angles.add(angle)
        notes += [f"{name}: {loss}" for loss in dict.fromkeys(bag.losses)]
    if len(angles) > 1:
        notes.append(
            "Some of these recordings hold the true angle, and others only the measured one."
        )
    plants = {manifest.get("plant") for manifest in manifests.values()}
    scenarios = _shared_scenarios(list(manifests.values()), list(controllers.values()))
    bound = scenarios.get("bound_iae")
    return Results(
        plants.pop() if len(plants) == 1 else None,
        angles.pop() if len(angles) == 1 else "measured",
        controllers,
        paired=bool(scenarios),
        bound=None if bound is None else np.array(bound),
        conditions=scenarios.get("conditions", ()),
        manifest={
            "bags": {
                name: {key: value for key, value in manifest.items() if key != "scenarios"}
                for name, manifest in manifests.items()
            }
        },
        notes=notes,
        timelines=timelines,
        suite=scenarios.get("suite"),
        scale=common_scale(prismatic),
        tolerance=widest,
    )


def _runs(line: Timeline, manifest: Mapping[str, Any]) -> Iterator[tuple[str, Run]]:
    """Cut by steps, or by scenario in an evaluation whose references move."""
    scenarios = manifest.get("scenarios", {})
    if scenarios.get("suite", "steps") == "steps":
        yield from cut(line)
        return
    rows = scenarios["rows"]
    for first in range(0, len(line.run.time) - 1, rows):
        yield str(line.controller[first]), line.run.part(slice(first, first + rows))


def _shared_scenarios(
    manifests: Sequence[Mapping[str, Any]], controllers: Sequence[ControllerResults]
) -> dict[str, Any]:
    """The scenarios of an evaluation, if every bag holds all of the same one."""
    scenarios = manifests[0].get("scenarios", {})
    same = all(manifest.get("scenarios") == scenarios for manifest in manifests)
    lengths = {len(run.time) for results in controllers for run in results.runs}
    whole = (
        same
        and len(lengths) == 1
        and all(len(results.runs) == len(scenarios["conditions"]) for results in controllers)
    )
    return dict(scenarios) if whole else {}


def _measured(
    runs: list[Run], facts: Mapping[str, Any], tolerances: Mapping[str, float]
) -> ControllerResults:
    rows = []
    for run in runs:
        rate = facts.get("control_rate")
        stride = max(1, round(1 / rate / np.median(np.diff(run.time)))) if rate else None
        signals = (run.reference, run.angle, run.velocity, run.applied_duty)
        tolerance = tolerances[run.joint]
        rows.append(measure_signals(run.time, np.array(signals)[..., None], stride, tolerance))
    metrics = Metrics(*np.hstack([dataclasses.astuple(row) for row in rows]))
    verdict = Verdict.from_data(facts["verdict"]) if "verdict" in facts else None
    return ControllerResults(runs, metrics, facts.get("training", {}), verdict=verdict)
