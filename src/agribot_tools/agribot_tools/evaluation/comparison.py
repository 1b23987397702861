"""Evaluates controllers and writes everything that an evaluation leaves behind."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from agribot_bringup.manifest import Manifest, create_manifest
from agribot_bringup.shipped import resolved_source
from agribot_controllers import Controller, load_controller
from agribot_controllers.policy import Policy
from agribot_description import Config
from agribot_description.scale import common_scale
from agribot_fmi_system.plant import fmu_warnings
from agribot_rl.evaluation import Evaluation, evaluate, judge_evaluation
from agribot_rl.live import LiveOptions
from agribot_rl.mpc import Mpc
from agribot_rl.verdict import Verdict
from agribot_tools.bags.writing import write_bag
from agribot_tools.evaluation.report import write_report
from agribot_tools.evaluation.results import ControllerResults, Results, Run
from agribot_tools.evaluation.summary import Summary
from agribot_tools.reporting.fit import fit_notes


@dataclasses.dataclass(frozen=True)
class Comparison:
    command: Sequence[str]
    config: Config
    sources: Mapping[str, str]  # name -> file or module:Class
    plant: str
    scenarios: int
    seed: int
    live: LiveOptions | None = None
    suite: str = "steps"

    def write(self, folder: Path, shown_as: Mapping[str, str] | None = None) -> Summary:
        """Evaluate, and write report and bags. `shown_as` gives the controllers' final paths."""
        evaluation, results = self._run(shown_as)
        manifest, measured = cast(Manifest, results.manifest), results.angle == "measured"
        for name in self.sources:
            # With these, a bag alone gives the same report again.
            bag_manifest: Manifest = {
                **manifest,
                "controllers": {name: manifest["controllers"][name]},
                "scenarios": {
                    "bound_iae": None if evaluation.bound is None else evaluation.bound.tolist(),
                    "conditions": results.conditions,
                    "suite": self.suite,
                    "rows": len(evaluation.traces[name].time),
                },
            }
            write_bag(
                folder / "bags" / name,
                name,
                evaluation.traces[name],
                evaluation.models,
                bag_manifest,
                measured,
            )
        return write_report(results, folder)

    def results(self, shown_as: Mapping[str, str] | None = None) -> Results:
        """Evaluate and judge, and write nothing."""
        return self._run(shown_as)[1]

    def _run(self, shown_as: Mapping[str, str] | None) -> tuple[Evaluation, Results]:
        controllers = {
            name: open_controller(source, self.config) for name, source in self.sources.items()
        }
        evaluation = evaluate(
            controllers, self.config, self.plant, self.scenarios, self.seed, self.live, self.suite
        )
        verdicts = judge_evaluation(evaluation, controllers, self.config, self.seed)
        live = evaluation.live
        measured = bool(live and not live.system.simulated)
        fmus = [] if live else [model.fmu.path for model in evaluation.models]
        manifest = create_manifest(self.command, self.config, self.plant, self.sources, fmus)
        manifest["seed"] = self.seed
        if live:
            manifest["launch"] = live.system.manifest
        for name, controller in controllers.items():
            facts = manifest["controllers"][name]
            facts["source"] = (shown_as or self.sources)[name]
            facts["control_rate"] = controller.control_rate
            facts["training"] = _training(controller)
            facts["verdict"] = verdicts[name].as_data()
        return evaluation, Results(
            self.plant,
            "measured" if measured else "true",
            {
                name: _results(evaluation, name, _training(controller), verdicts[name])
                for name, controller in controllers.items()
            },
            paired=True,
            bound=evaluation.bound,
            conditions=[
                {} if measured else {"terrain": s.episode.terrain, **s.episode.parameters}
                for s in evaluation.scenarios
            ],
            manifest=manifest,
            suite=self.suite,
            notes=[
                *(live.notes() if live else fit_notes(self.config, controllers)),
                *evaluation.notes,
                *fmu_warnings(),
            ],
            scale=common_scale(model.joint.prismatic for model in evaluation.models),
            tolerance=max(manifest["tolerances"].values()),
        )


def open_controller(source: str, config: Config) -> Controller:
    """A file, module:Class, adaptive, or mpc, which plans on the config's own model."""
    return Mpc(config) if source == "mpc" else load_controller(resolved_source(source))


def _training(controller: Controller) -> dict[str, Any]:
    facts = controller.training if isinstance(controller, Policy) else {}
    return {key: value for key, value in facts.items() if key != "config"}


def _results(
    evaluation: Evaluation, name: str, training: Mapping[str, Any], verdict: Verdict
) -> ControllerResults:
    trace = evaluation.traces[name]
    samples, time, recorded = trace.samples, trace.time, evaluation.models[0].recorded
    runs = [
        Run(
            scenario.joint,
            time,
            trace.references[:, index],
            samples.true_position[:, index],
            samples.true_velocity[:, index],
            samples.applied_duty[:, index],
            dict(zip(recorded, samples.recorded[:, index].T, strict=True)),
        )
        for index, scenario in enumerate(evaluation.scenarios)
    ]
    return ControllerResults(runs, evaluation.metrics[name], training, verdict)
