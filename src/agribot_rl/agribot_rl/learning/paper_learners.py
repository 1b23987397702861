"""The paper's learners: two layer-normalised layers of 64, and Stable Baselines 2's defaults.

Stable-Baselines3 has other defaults and no layer-normalised policy, so both are restored here.
Two departures remain: its SAC has no separate value network, and its layers start from
PyTorch's initial weights, not Glorot's.
"""

from typing import Any

import torch
from stable_baselines3 import DDPG, SAC, TD3
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

WIDTH = 64
STEPS = 5000 * 100
ALGORITHMS = ("ddpg", "sac", "td3")


class NormalisedReLU(nn.Sequential):
    """Stands in for the activation, which puts the normalisation after each hidden layer."""

    def __init__(self) -> None:
        super().__init__(nn.LayerNorm(WIDTH), nn.ReLU())


class _LateActionCritic(nn.Module):
    """Stable Baselines 2's DDPG critic takes the action after its first layer."""

    def __init__(self, observation_size: int) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Linear(observation_size, WIDTH), NormalisedReLU())
        self.rest = nn.Sequential(
            nn.Linear(WIDTH + 1, WIDTH), NormalisedReLU(), _small(nn.Linear(WIDTH, 1))
        )

    def forward(self, both: torch.Tensor) -> torch.Tensor:
        return self.rest(torch.cat([self.first(both[:, :-1]), both[:, -1:]], dim=1))


def _small(layer: nn.Linear) -> nn.Linear:
    nn.init.uniform_(layer.weight, -3e-3, 3e-3)
    nn.init.zeros_(layer.bias)
    return layer


class _DdpgPolicy(TD3Policy):
    def make_actor(self, features_extractor: Any = None) -> Any:
        actor = super().make_actor(features_extractor)
        _small(actor.mu[-2])
        return actor

    def make_critic(self, features_extractor: Any = None) -> Any:
        critic = super().make_critic(features_extractor)
        critic.qf0 = _LateActionCritic(self.observation_space.shape[0])
        critic.q_networks = [critic.qf0]
        return critic


class _TwoRateDdpg(DDPG):
    def _update_learning_rate(self, optimizers: Any) -> None:
        for network, rate in ((self.actor, 1e-4), (self.critic, 1e-3)):
            for group in network.optimizer.param_groups:
                group["lr"] = rate


def paper_learner(algorithm: str, env: Any, seed: int) -> Any:
    """DDPG and TD3 get no exploration noise, because Stable Baselines 2 adds none by default."""
    shared = {
        "env": env,
        "seed": seed,
        "device": "cpu",
        "gamma": 0.99,
        "buffer_size": 50_000,
        "policy_kwargs": {"net_arch": [WIDTH, WIDTH], "activation_fn": NormalisedReLU},
    }
    if algorithm == "ddpg":
        return _TwoRateDdpg(
            _DdpgPolicy,
            learning_starts=0,
            batch_size=128,
            tau=0.001,
            train_freq=100,
            gradient_steps=50,
            **shared,
        )
    shared |= {"learning_rate": 3e-4, "learning_starts": 100, "tau": 0.005}
    if algorithm == "td3":
        return TD3(TD3Policy, batch_size=128, train_freq=100, gradient_steps=100, **shared)
    return SAC(SACPolicy, batch_size=64, train_freq=1, gradient_steps=1, **shared)
