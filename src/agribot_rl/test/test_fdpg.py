"""The default learner, part by part and on plants far from the default one."""

import dataclasses

import numpy as np
import pytest

from agribot_controllers.policy import Policy, PolicyGraph, open_session
from agribot_description import Config, InputError, load_config
from agribot_fmi_system.rig import RigPlant
from agribot_rl.learning.fdpg import episodes, surrogate
from agribot_rl.learning.fdpg.actor import Actor, Scales, actor_graph
from agribot_rl.learning.fdpg.episodes import policy_gradient, run_episodes
from agribot_rl.learning.fdpg.identification import identify
from agribot_rl.learning.fdpg.surrogate import Surrogate
from agribot_rl.learning.learners import recipe
from agribot_rl.learning.training import TrainingOptions, train
from agribot_rl.rollout import rollout
from agribot_rl.scenarios import Purpose, fixed_scenarios
from agribot_rl.suites import in_suite
from agribot_rl.task import Task

SCALES = Scales(0.85, 0.17, 0.38, 2.3, 20.0, 8)


def random_actor(strength):
    random = np.random.default_rng(0)
    actor = Actor(SCALES, random)
    actor.layers[-1][:] = strength * random.standard_normal(actor.layers[-1].shape)
    return actor


def scenarios_of(plant, config, suite="steps"):
    steps = fixed_scenarios(plant.models, config.training, plant.size, 0, Purpose.EVALUATION)
    return in_suite(suite, steps, plant.models, config.training)


def from_the_start(actor, plant, scenarios, steps=80):
    none = np.zeros(plant.size, int)
    return run_episodes(actor, plant, scenarios, (steps, 5), none, none)


def test_the_fit_finds_each_plants_own_delay_and_dead_band():
    fleet = identify(Config(), 0)
    true = {
        name: np.array([own.parameters[name] for own in fleet.episodes])
        for name in ("delay", "spool_lag", "dead_band")
    }
    found = fleet.surrogate
    assert np.median(np.abs(found.response_time - true["delay"] - true["spool_lag"])) < 0.015
    assert np.corrcoef(found.delay, true["delay"])[0, 1] > 0.9
    assert np.median(np.abs(found.dead_band_positive - true["dead_band"])) < 0.025
    assert fleet.miss.max() < 0.15


@pytest.mark.parametrize("gain", [0, -1])
def test_an_actuator_that_does_not_steer_is_refused(write, gain):
    with pytest.raises(InputError, match="positive duty does not raise the angle"):
        identify(load_config(write(f"actuator: {{command: {{gain: {gain}}}}}")), 0)


def test_the_gradient_agrees_with_finite_differences_on_the_rig(write, monkeypatch):
    config = load_config(
        write(
            "sensor: {noise: 0, bits: 0}\nactuator: {parameters: {hysteresis: 0}}\n"
            "training: {min_step: 0.15, max_step: 0.3, travel_weight: 0}"
        )
    )
    for name in ("MEMORY", "STEP_LIMIT", "EPISODE_LIMIT"):
        monkeypatch.setattr(episodes, name, 1e6)
    monkeypatch.setattr(surrogate, "EDGE", 1e-3)
    fleet, plant, actor = identify(config, 0), RigPlant(config, 64), random_actor(0.01)
    # Gentle enough that no duty saturates, where the gradient is knowingly not the true one.
    actor.direct *= 0.85
    scenarios = fixed_scenarios(plant.models, config.training, 64, 0, Purpose.TRAINING)
    assert [own.episode for own in scenarios] == fleet.episodes[:64]
    model = Surrogate(*np.array(fleet.surrogate)[:, :64])
    gradients = policy_gradient(actor, from_the_start(actor, plant, scenarios, 30), model, config)
    for layer, gradient in zip(actor.layers, gradients, strict=True):
        size, costs = float(gradient.norm()), []
        nudge = 0.002 * gradient.numpy() / size
        for change in (nudge, -2 * nudge):
            layer += change
            costs.append(0.01 * np.abs(from_the_start(actor, plant, scenarios, 30).error).sum())
        layer += nudge
        assert (costs[0] - costs[1]) / 0.004 == pytest.approx(size, rel=0.25)


def test_the_graph_acts_as_the_actor_did_in_training():
    config, actor = Config(), random_actor(0.1)
    plant = RigPlant(config, 16)
    scenarios = scenarios_of(plant, config, "sines")[:8] + scenarios_of(plant, config)[8:]
    run = from_the_start(actor, plant, scenarios)
    graph = PolicyGraph(open_session(actor_graph(actor).SerializeToString()))

    class Replay:
        """Repeats the training's duties, so that the graph meets the same readings."""

        control_rate = 20.0

        def reset(self, size):
            graph.reset(size)
            self.duties = []

        def step(self, *signals):
            self.duties.append(graph.run(*signals)[:, 0])
            return run.wanted[len(self.duties) - 1].clip(-1, 1)

    rollout(replay := Replay(), plant, scenarios, 4.0)
    assert np.abs(replay.duties - run.wanted.clip(-1, 1)).max() < 1e-5
    assert np.abs(run.wanted).max() > 1


def test_resuming_ends_as_an_unbroken_run_does(tmp_path):
    def stop(progress):
        raise KeyboardInterrupt

    options = TrainingOptions(steps=160_000)
    whole = train(Config(), tmp_path / "whole", options)
    with pytest.raises(KeyboardInterrupt):
        train(Config(), tmp_path / "cut", dataclasses.replace(options, watch=stop))
    resumed = train(Config(), tmp_path / "cut", TrainingOptions(resume=True))
    assert len(whole.curve) == 2 and resumed.curve == whole.curve


def test_each_plant_gets_a_learner_that_can_run_on_it():
    task = Task.create("standard", Config())
    chosen = [recipe(task, None, None, plant).algorithm for plant in ("rig", "gazebo", "live")]
    assert chosen == ["fdpg", "sac", "sac"]
    with pytest.raises(InputError, match="--algo sac"):
        recipe(task, "fdpg", None, "live")


@pytest.mark.parametrize(
    "machine",
    [
        "training: {steps: 300000}",
        # With so long a delay, a fifth of the default budget leaves 0.1° to 0.6°, by the seed.
        "robot: {steering_limit: 0.61}\n"
        "actuator: {parameters: {delay: 0.6, dead_band: 0.6, rated_flow: 5.7e-5}}",
        "training: {steps: 300000}\nrobot: {steering_limit: 0.61}\n"
        "actuator: {parameters: {delay: 0.03, dead_band: 0.1, rated_flow: 3.4e-4}}",
    ],
    ids=["default", "slow", "quick"],
)
def test_a_trained_policy_settles_and_stays_for_minutes(write, tmp_path, machine):
    config = load_config(write(machine))
    train(config, tmp_path, TrainingOptions())
    plant = RigPlant(config, 16)
    trace = rollout(
        Policy.from_file(tmp_path / "policy.onnx"), plant, scenarios_of(plant, config), 180
    )
    error = np.degrees(np.abs(trace.references - trace.samples.true_position))[1000:]
    travel = np.abs(np.diff(trace.samples.applied_duty[1000:], axis=0)).sum(axis=0) / 170
    assert error.mean() < 0.3 and error.max() < 1.5 and travel.mean() < 4
