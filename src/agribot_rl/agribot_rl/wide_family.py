"""The wide family: the valves that the adaptive policy must steer with no calibration."""

import math

import numpy as np

from agribot_description import Config
from agribot_description.schema import updated
from agribot_fmi_system.plant import Episode
from agribot_rl.scenarios import Scenario

# The built-in valve's full speeds on loose dirt, in rad/s, at this rated flow in m3/s
_SPEED_POSITIVE, _SPEED_NEGATIVE, _RATED_FLOW = 0.965, 0.739, 1.9e-4
PRACTICE = 20.0  # s of ordinary steering in which a policy may work out its valve
_STEERING = math.radians(45)  # either way
_TASK = {"episode_duration": 5.0, "min_step": math.radians(1), "max_step": math.radians(30)}


def draw_valves(count: int, random: np.random.Generator) -> dict[str, tuple[float, ...]]:
    """Values of the built-in FMU's parameters, as randomisation.plants takes them."""

    def log_uniform(low: float, high: float) -> np.ndarray:
        return np.exp(random.uniform(math.log(low), math.log(high), count))

    dead_band = random.uniform(0, 0.6, count)
    retract_dead_band = (dead_band + random.uniform(-0.1, 0.1, count)).clip(0, 0.6)
    speed, ratio = np.radians(log_uniform(15, 90)), log_uniform(1 / 1.4, 1.4)
    exponent = random.uniform(0.7, 1.5, count)
    values = {
        "dead_band": dead_band,
        "retract_dead_band_shift": retract_dead_band - dead_band,
        "delay": log_uniform(0.03, 0.6),
        "spool_lag": log_uniform(0.03, 0.15),
        "rated_flow": _RATED_FLOW * speed / np.sqrt(ratio) / _SPEED_POSITIVE,
        "retract_flow_ratio": ratio * _SPEED_POSITIVE / _SPEED_NEGATIVE,
        "hysteresis": random.uniform(0, 0.08, count),
        "flow_exponent": exponent,
        **{f"flow_{percent}": (percent / 100) ** exponent for percent in (25, 50, 75)},
    }
    return {name: tuple(column.tolist()) for name, column in values.items()}


def wide_family(config: Config, count: int, seed: int) -> Config:
    """The config with `count` valves of the family in place of its own, and ordinary steps."""
    plants = draw_valves(count, np.random.default_rng(seed))
    # Its caution already spares the valve, so travel counts for half.
    task = _TASK | {"travel_weight": config.training.travel_weight / 2}
    return updated(config, {"randomisation": {"plants": plants}, "training": task})


def ordinary_steering(episode: Episode, duration: float, random: np.random.Generator) -> Scenario:
    """From the episode's start, a step of 1 to 30 degrees every 4 to 6 s."""
    starts = np.cumsum([0, *random.uniform(4, 6, math.ceil(duration / 4))])
    targets = [episode.start]
    for _ in starts:
        step = math.radians(30 ** random.random()) * random.choice([-1, 1])
        outward = step * targets[-1] > 0 and abs(targets[-1] + step) > _STEERING
        targets.append(targets[-1] + (-step if outward else step))
    angles = np.array(targets[1:])
    return Scenario(
        "",
        episode,
        targets[1],
        lambda time: angles[np.searchsorted(starts, time, side="right") - 1],
    )
