"""The runs on which the search compares PIDs, and their cost."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from agribot_controllers import Controller
from agribot_description import Config
from agribot_fmi_system.plant import Array, Plant
from agribot_fmi_system.resolve import JointModel
from agribot_rl.metrics import measure
from agribot_rl.rollout import rollout
from agribot_rl.scenarios import Purpose, Scenario, fixed_scenarios
from agribot_rl.suites import in_suite
from agribot_rl.tuning.probe import ValveShape
from agribot_rl.verdict.steadiness import JointLimits
from agribot_rl.verdict.trial import Amplified

# Runs of each kind in a generation. The last two add the verdict's margins to a drawn plant.
_STEPS, _RAMPS, _DELAYED, _FASTER = 16, 8, 4, 4
_DELAY = "command.delay"
_RAMP_WEIGHT = 0.25
_LATENCIES_A_RUN = 9
_LONGEST_RUN = 5.0  # s, unless the latency or the smallest step needs more
# What a steady duty of 1 on target costs, in tolerances of error over the run's length
_REST_WEIGHT = 0.5


class Rehearsal:
    """Each generation meets new plants and steps, so that the search cannot fit a few of them."""

    def __init__(
        self,
        config: Config,
        models: Sequence[JointModel],
        valve: ValveShape,
        generations: int,
        seed: int,
    ) -> None:
        self._config, self._models = config, models
        task = config.training
        # A slow joint's episode is long only for the full duty of its largest step.
        enough = max(_LONGEST_RUN, 4 * task.min_step / valve.speed)
        duration = max(min(task.episode_duration, enough), _LATENCIES_A_RUN * valve.latency)
        # Every step can end in time, however slow the joint. The rest of a longer one is full duty.
        longest = max(valve.speed * duration / 2, 2 * task.min_step)
        self._task = dataclasses.replace(
            task, episode_duration=duration, max_step=min(task.max_step, longest)
        )
        joints = len(models)
        counts = [-(-count // joints) * joints for count in (_STEPS, _RAMPS, _DELAYED, _FASTER)]
        self.size = sum(counts)
        kinds = np.repeat(range(4), counts)
        self._step, self._ramp, self._delayed, faster = (kinds == kind for kind in range(4))
        self._gain = np.where(faster, config.verdict.gain_margin, 1.0)
        limits = [JointLimits.of(config, model.joint) for model in models] * (self.size // joints)
        self.tolerance = np.array([joint.tolerance for joint in limits])
        self._overshoot = np.array([joint.overshoot for joint in limits])
        self._drawn = fixed_scenarios(
            models, self._task, self.size * generations, seed, Purpose.TUNING
        )

    def scenarios(self, generation: int) -> list[Scenario]:
        steps = self._drawn[generation * self.size :][: self.size]
        ramps = in_suite("ramps", steps, self._models, self._task)
        return [
            ramp if self._ramp[slot] else self._with_delay(step, slot)
            for slot, (step, ramp) in enumerate(zip(steps, ramps, strict=True))
        ]

    def cost(
        self, law: Controller, plant: Plant, scenarios: Sequence[Scenario], predictive: bool
    ) -> float:
        """The standard cost of the steps, and penalties for what the verdict would fail.

        A `predictive` law is also judged on the ramps, and on its duty at rest.
        """
        duration = self._task.episode_duration
        trace = rollout(Amplified(law, self._gain), plant, scenarios, duration)
        metrics = measure(trace)
        usual = metrics["iae"] + self._task.travel_weight * metrics["valve_travel"]
        errors = self._gain * np.abs(trace.errors)
        unsettled = _beyond(errors[-len(errors) // 5 :].max(axis=0), 0.7 * self.tolerance)
        overshooting = _beyond(self._gain * metrics["overshoot"], 0.8 * self._overshoot)
        faults = duration * (unsettled + overshooting)
        cost = usual[self._step].mean() + faults[~self._ramp].mean()
        if predictive:
            restless = _REST_WEIGHT * duration * self.tolerance * metrics["duty_at_rest"]
            cost += _RAMP_WEIGHT * usual[self._ramp].mean() + restless[self._step].mean()
        return float(cost)

    def _with_delay(self, step: Scenario, slot: int) -> Scenario:
        if not self._delayed[slot]:
            return step
        delay = self._models[slot % len(self._models)].parameters[_DELAY]
        drawn = step.episode.parameters
        longer = drawn.get(_DELAY, delay.value) + self._config.verdict.delay_margin
        return step.with_episode(parameters={**drawn, _DELAY: min(longer, delay.high)})


def _beyond(values: Array, limits: Array) -> Array:
    return np.asarray(np.maximum(values - limits, 0.0))
