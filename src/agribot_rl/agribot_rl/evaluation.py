"""Judges controllers on the same scenarios."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agribot_controllers import Controller
from agribot_description import Config, InputError
from agribot_fmi_system.plant import Array
from agribot_fmi_system.resolve import JointModel
from agribot_rl.live import LiveOptions
from agribot_rl.live.plant import LivePlant
from agribot_rl.metrics import bound_iae, measure
from agribot_rl.plants import batch_size, open_plant
from agribot_rl.progress import progress_bar
from agribot_rl.rollout import Trace, cycles_per_control, rollout
from agribot_rl.scenarios import Purpose, Scenario, fixed_scenarios
from agribot_rl.suites import in_suite

STANDARD_SCENARIOS = 200


@dataclass(frozen=True)
class Evaluation:
    plant: str
    models: Sequence[JointModel]
    scenarios: Sequence[Scenario]
    bound: Array | None  # iae, for each scenario; only for simulated steps
    traces: Mapping[str, Trace]
    metrics: Mapping[str, Mapping[str, Array]]
    live: LivePlant | None = None  # closed by now


def evaluate(
    controllers: Mapping[str, Controller],
    config: Config,
    plant_name: str = "rig",
    count: int = STANDARD_SCENARIOS,
    seed: int = 0,
    live: LiveOptions | None = None,
    suite: str = "steps",
) -> Evaluation:
    if suite == "disturbances" and plant_name == "live":
        raise InputError(
            "Only a simulated joint can be given a load. Choose --plant rig or gazebo."
        )
    for name, controller in controllers.items():
        cycles_per_control(controller.control_rate, config.hardware.update_rate, name)
    duration = config.training.episode_duration
    with contextlib.closing(
        open_plant(plant_name, config, batch_size(plant_name, config, count), live)
    ) as plant:
        running = plant if isinstance(plant, LivePlant) else None
        scenarios = fixed_scenarios(plant.models, config.training, count, seed, Purpose.EVALUATION)
        scenarios = in_suite(suite, scenarios, plant.models, config.training)
        bounded = suite == "steps" and not running
        with progress_bar(
            f"Evaluating on {plant_name}", count * (len(controllers) + bounded), "run"
        ) as bar:
            bound = bound_iae(plant, scenarios, duration, bar.update) if bounded else None
            traces = {
                name: rollout(controller, plant, scenarios, duration, bar.update, name)
                for name, controller in controllers.items()
            }
    metrics = {name: measure(trace) for name, trace in traces.items()}
    return Evaluation(plant_name, plant.models, scenarios, bound, traces, metrics, running)
