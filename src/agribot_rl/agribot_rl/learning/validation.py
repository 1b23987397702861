"""The cost by which checkpoints are chosen."""

import numpy as np

from agribot_controllers import Controller
from agribot_fmi_system.rig import RigPlant
from agribot_rl.metrics import bound_iae, cost, measure
from agribot_rl.plants import batch_size
from agribot_rl.rollout import rollout
from agribot_rl.scenarios import Purpose, fixed_scenarios
from agribot_rl.task import Task
from agribot_rl.wide_family import PRACTICE, ordinary_steering

# The paper's task has one plant and longer episodes, so fewer of them cover it.
VALIDATION_SCENARIOS = {"standard": 256, "pump": 256, "paper": 32, "adaptive": 128}
_LABELS = {"paper": "negative return", "adaptive": "cost"}


class Validation:
    """Held-out scenarios on the rig, whatever the plant that is trained on."""

    def __init__(self, task: Task, seed: int) -> None:
        self.task, self._duration = task, task.config.training.episode_duration
        self.label = _LABELS.get(task.preset, "cost above the bound")
        count = VALIDATION_SCENARIOS[task.preset]
        self.plant = RigPlant(task.config, batch_size("rig", task.config, count))
        self._scenarios = fixed_scenarios(
            self.plant.models, task.step_sizes, self.plant.size, seed, Purpose.VALIDATION
        )
        # The share by which a few unlucky valves move the cost. Within it, the later policy wins.
        self.scatter = 0.02 if task.preset == "adaptive" else 0.0
        self._bound = 0.0
        if task.preset == "adaptive":
            self._duration *= max(task.episodes_in_a_row)
            random = np.random.default_rng([seed, Purpose.VALIDATION])
            self._scenarios = [
                ordinary_steering(step.episode, self._duration, random) for step in self._scenarios
            ]
        elif task.preset != "paper":
            self._bound = float(bound_iae(self.plant, self._scenarios, self._duration).mean())

    def cost(self, controller: Controller) -> float:
        trace = rollout(controller, self.plant, self._scenarios, self._duration)
        # The search for the valve is not the network's work, and its luck would decide.
        metrics = measure(trace.after(PRACTICE) if self.task.preset == "adaptive" else trace)
        if self.task.preset == "paper":
            return -float(metrics["paper_return"].mean())
        return cost(metrics, self.task.config.training.travel_weight) - self._bound
