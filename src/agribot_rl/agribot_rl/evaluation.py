"""Judges controllers on the same scenarios."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agribot_controllers import Controller
from agribot_description import Config
from agribot_fmi_system.plant import Array
from agribot_fmi_system.resolve import JointModel
from agribot_rl.live import LiveOptions
from agribot_rl.live.plant import LivePlant
from agribot_rl.metrics import bound_iae, measure
from agribot_rl.plants import batch_size, open_plant
from agribot_rl.progress import progress_bar
from agribot_rl.rollout import Trace, cycles_per_control, rollout
from agribot_rl.scenarios import Purpose, Scenario, fixed_scenarios

STANDARD_SCENARIOS = 200


@dataclass(frozen=True)
class Evaluation:
    plant: str
    models: Sequence[JointModel]
    scenarios: Sequence[Scenario]
    bound: Array | None  # iae, for each scenario; unknown on the live plant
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
) -> Evaluation:
    for name, controller in controllers.items():
        cycles_per_control(controller.control_rate, config.hardware.update_rate, name)
    duration = config.training.episode_duration
    with contextlib.closing(
        open_plant(plant_name, config, batch_size(plant_name, config, count), live)
    ) as plant:
        running = plant if isinstance(plant, LivePlant) else None
        scenarios = fixed_scenarios(plant.models, config.training, count, seed, Purpose.EVALUATION)
        with progress_bar(
            f"Evaluating on {plant_name}", count * (len(controllers) + (not running)), "run"
        ) as bar:
            bound = None if running else bound_iae(plant, scenarios, duration, bar.update)
            traces = {
                name: rollout(controller, plant, scenarios, duration, bar.update, name)
                for name, controller in controllers.items()
            }
    metrics = {name: measure(trace) for name, trace in traces.items()}
    return Evaluation(plant_name, plant.models, scenarios, bound, traces, metrics, running)
