"""Turns what a controller did, and how well the model is known, into reasons to fail it."""

import contextlib
from collections.abc import Mapping, Sequence

import numpy as np

from agribot_controllers import Controller
from agribot_description import Config
from agribot_description.sections.verdict import VerdictLimits
from agribot_fmi_system.resolve import JointModel
from agribot_fmi_system.rig import RigPlant
from agribot_rl.plant_check import require_steerable
from agribot_rl.plants import batch_size
from agribot_rl.progress import progress_bar
from agribot_rl.rollout import Trace
from agribot_rl.verdict.result import Margins, Verdict
from agribot_rl.verdict.steadiness import JointLimits, Steadiness
from agribot_rl.verdict.trial import Trial

TRIAL_STEPS = 64
_FEWEST_STEPS = 8
_STEPS_A_MARGIN_STEP = 8


def judge(
    controllers: Mapping[str, Controller], config: Config, seed: int = 0, count: int = TRIAL_STEPS
) -> dict[str, Verdict]:
    """Try each controller on the rig. A lower `count` of steps is quicker, and less sure."""
    responses = require_steerable(config)
    count = min(max(count, _FEWEST_STEPS), TRIAL_STEPS)
    verdicts = {}
    with progress_bar("Judging", len(controllers), "controller") as bar:
        for name, controller in controllers.items():
            with contextlib.closing(RigPlant(config, batch_size("rig", config, count))) as plant:
                trial = Trial(controller, name, config, responses, plant.models)
                steps = trial.steps(count, seed)
                steady = trial.run(plant, steps).verdict(config.verdict)
            size = batch_size("rig", config, max(count // _STEPS_A_MARGIN_STEP, 4))
            with contextlib.closing(RigPlant(config, size, models=plant.models)) as plant:
                steps = trial.steps(size, seed)
                margins = Margins(
                    delay=trial.delay_margin(plant, steps), gain=trial.gain_margin(plant, steps)
                )
            measured = Verdict(_margin_faults(margins, config.verdict), margins=margins)
            verdicts[name] = _fit_verdict(config) & steady & measured
            bar.update()
    return verdicts


def judge_steps(
    trace: Trace, models: Sequence[JointModel], config: Config, where: str = ""
) -> Verdict:
    """Judge an evaluation's own steps, for a plant that the rig cannot speak for."""
    errors = trace.errors
    half = len(errors) // 2
    # A step that took full duty for half of the episode had no time left to settle.
    pushing = (np.sign(errors[0]) * trace.samples.applied_duty[1:half]).mean(axis=0)
    runs = np.flatnonzero(pushing < 0.9)
    if not len(runs):
        return Verdict(
            (f"{where}no step had the time to settle. Raise training.episode_duration.",)
        )
    limits = [JointLimits.of(config, model.joint) for model in models]
    steadiness = Steadiness(
        errors[:, runs], max(2, len(errors) // 5), [limits[run % len(limits)] for run in runs]
    )
    return steadiness.verdict(config.verdict, where)


def _margin_faults(margins: Margins, limits: VerdictLimits) -> tuple[str, ...]:
    delay, gain = margins["delay"], margins["gain"]
    if delay is None or gain is None:
        return ("It has no margin in delay or gain: even the nominal plant is not steady.",)
    faults = []
    if delay < limits.delay_margin:
        faults.append(
            f"It bears only {delay:g} s more delay (verdict.delay_margin is "
            f"{limits.delay_margin:g} s)."
        )
    if gain < limits.gain_margin:
        faults.append(
            f"It bears only {gain:g} times the speed (verdict.gain_margin is "
            f"{limits.gain_margin:g})."
        )
    return tuple(faults)


def _fit_verdict(config: Config) -> Verdict:
    poor = [
        joint
        for joint in config.robot.steering_joints
        if config.for_joint(joint).calibration.quality == "poor"
    ]
    whose = "" if len(poor) == len(config.robot.steering_joints) else f" of {', '.join(poor)}"
    reason = (
        f"The model is a poor fit to the logs{whose}, so what a controller does on "
        "it says little about the machine. The calibration's report suggests why."
    )
    reasons = (reason,) if poor else ()
    return Verdict(remarks=reasons) if config.verdict.accept_poor_fit else Verdict(reasons)
