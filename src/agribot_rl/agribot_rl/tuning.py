"""Tunes the PID with CMA-ES on the cost of the standard comparison."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from agribot_controllers.pid import Pid, PidSettings
from agribot_description import Config
from agribot_fmi_system.plant import Array
from agribot_fmi_system.rig import RigPlant
from agribot_rl.metrics import bound_iae, cost, measure
from agribot_rl.plants import batch_size
from agribot_rl.progress import progress_bar
from agribot_rl.rollout import rollout
from agribot_rl.scenarios import Purpose, fixed_scenarios

SCENARIOS = 128
POPULATION = 12


@dataclass(frozen=True)
class _Axis:
    """One gain as the optimiser sees it: a unit is a factor of e, or else `scale`."""

    start: float
    high: float
    scale: float | None = None

    def value(self, x: float) -> float:
        value = self.start * math.exp(x) if self.scale is None else abs(self.start + self.scale * x)
        return float(f"{min(value, self.high):.5g}")


_PLAIN = {
    "kp": _Axis(4.0, 1e4),
    "ki": _Axis(0.5, 1e4),
    "kd": _Axis(0.3, 1e3),
    "derivative_filter": _Axis(0.01, 1.0, scale=0.02),
    "integral_limit": _Axis(0.1, 1.0),
    "tolerance": _Axis(0.001, 0.1, scale=0.002),
}
_COMPENSATED = _PLAIN | {
    "dead_band_positive": _Axis(0.3, 0.95, scale=0.12),
    "dead_band_negative": _Axis(0.3, 0.95, scale=0.12),
    "dead_band_ramp": _Axis(0.02, 1.0),
}


@dataclass(frozen=True)
class Tuning:
    settings: PidSettings
    cost: float  # on the tuning scenarios
    bound: float


def tune_pid(config: Config, plain: bool = False, seed: int = 0) -> Tuning:
    """`plain` leaves out dead-band compensation."""
    import cma

    task, axes = config.training, _PLAIN if plain else _COMPENSATED

    def settings(point: Array) -> PidSettings:
        gains = {name: axis.value(x) for (name, axis), x in zip(axes.items(), point, strict=True)}
        return PidSettings(task.control_rate, **gains)

    random = np.random.default_rng(seed)
    # CMA-ES would otherwise reseed NumPy's global generator, and take a seed of 0 for none.
    options = {"seed": math.nan, "randn": lambda *shape: random.standard_normal(shape)}
    options |= {"popsize": POPULATION, "verbose": -9, "signals_filename": ""}
    search = cma.CMAEvolutionStrategy(np.zeros(len(axes)), 0.6, options)
    generations = math.ceil(task.tuning_trials / POPULATION)

    with contextlib.closing(RigPlant(config, batch_size("rig", config, SCENARIOS))) as plant:
        scenarios = fixed_scenarios(plant.models, task, plant.size, seed, Purpose.TUNING)
        bound = float(bound_iae(plant, scenarios, task.episode_duration).mean())

        def judge(point: Array) -> float:
            trace = rollout(Pid(settings(point)), plant, scenarios, task.episode_duration)
            return cost(measure(trace), task.travel_weight)

        with progress_bar("Tuning the PID", generations * POPULATION, "trial") as bar:
            for _ in range(generations):
                points = search.ask()
                search.tell(points, [judge(point) for point in points])
                bar.set_postfix_str(
                    f"cost above the bound {search.best.f - bound:.5f}", refresh=False
                )
                bar.update(POPULATION)
    return Tuning(settings(search.best.x), float(search.best.f), bound)
