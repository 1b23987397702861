"""Judges controllers on the same scenarios."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agribot_controllers import Controller
from agribot_description import Config
from agribot_description.tolerance import tolerance
from agribot_fmi_system.plant import Array
from agribot_fmi_system.resolve import JointModel
from agribot_rl.live import LiveOptions
from agribot_rl.live.plant import LivePlant
from agribot_rl.metrics import Metrics, bound_iae, measure, require_above_bound
from agribot_rl.plant_check import require_steerable
from agribot_rl.plants import batch_size, open_plant
from agribot_rl.progress import progress_bar
from agribot_rl.rollout import Trace, cycles_per_control, rollout
from agribot_rl.scenarios import Purpose, Scenario, fixed_scenarios, within_reach
from agribot_rl.suites import in_suite, require_suite
from agribot_rl.verdict import Verdict, judge, judge_steps

STANDARD_SCENARIOS = 200


@dataclass(frozen=True)
class Evaluation:
    plant: str
    suite: str
    models: Sequence[JointModel]
    scenarios: Sequence[Scenario]
    bound: Array | None  # iae, for each scenario; only for simulated steps
    traces: Mapping[str, Trace]
    metrics: Mapping[str, Metrics]
    live: LivePlant | None = None  # closed by now
    notes: Sequence[str] = ()


def evaluate(
    controllers: Mapping[str, Controller],
    config: Config,
    plant_name: str = "rig",
    count: int = STANDARD_SCENARIOS,
    seed: int = 0,
    live: LiveOptions | None = None,
    suite: str = "steps",
) -> Evaluation:
    require_suite(suite, plant_name)
    for name, controller in controllers.items():
        cycles_per_control(controller.control_rate, config.hardware.update_rate, name)
    if plant_name != "live":
        require_steerable(config)
    duration = config.training.episode_duration
    with contextlib.closing(
        open_plant(plant_name, config, batch_size(plant_name, config, count), live)
    ) as plant:
        running = plant if isinstance(plant, LivePlant) else None
        reachable, notes = within_reach(plant.models, controllers)
        scenarios = fixed_scenarios(reachable, config.training, count, seed, Purpose.EVALUATION)
        scenarios = in_suite(suite, scenarios, reachable, config.training)
        bounded = suite == "steps" and not running
        with progress_bar(
            f"Evaluating on {plant_name}", count * (len(controllers) + bounded), "run"
        ) as bar:
            bound = bound_iae(plant, scenarios, duration, bar.update) if bounded else None
            traces = {
                name: rollout(controller, plant, scenarios, duration, bar.update, name)
                for name, controller in controllers.items()
            }
    settled_within = np.resize([tolerance(config, model.joint) for model in plant.models], count)
    metrics = {name: measure(trace, settled_within) for name, trace in traces.items()}
    if bound is not None:
        for name in controllers:
            require_above_bound(metrics[name].iae, bound, name)
    return Evaluation(
        plant_name, suite, plant.models, scenarios, bound, traces, metrics, running, notes
    )


def judge_evaluation(
    evaluation: Evaluation, controllers: Mapping[str, Controller], config: Config, seed: int
) -> dict[str, Verdict]:
    """Judge each controller on the rig, unless the plant is live, and on the evaluation's steps."""
    if evaluation.live:
        remark = "Margins in delay and gain are measured on the model only: evaluate on the rig."
        verdicts = dict.fromkeys(controllers, Verdict(remarks=(remark,)))
    else:
        verdicts = judge(controllers, config, seed, len(evaluation.scenarios))
    for name, trace in evaluation.traces.items():
        if evaluation.plant != "rig" and evaluation.suite == "steps":
            where = f"On the {evaluation.plant} plant, "
            verdicts[name] &= judge_steps(trace, evaluation.models, config, where)
        elif evaluation.live:
            verdicts[name] = Verdict(("Only steps show whether it settles. Run --suite steps.",))
    return verdicts
