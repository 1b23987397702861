"""What the rig and Gazebo do alike with their native steering axes."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from agribot_fmi_system.plant import Episode, Samples
from agribot_fmi_system.resolve import JointModel


def start_episodes(
    axes: Sequence[Any], models: Sequence[JointModel], episodes: Sequence[Episode]
) -> Samples:
    if len(episodes) != len(axes):
        raise ValueError(f"The plant has {len(axes)} slots and got {len(episodes)} episodes.")
    for axis, episode, model in zip(axes, episodes, itertools.cycle(models)):
        scrub = model.joint.scrub_torque(episode.terrain)
        axis.reset(episode.start, scrub, episode.noise_seed, dict(episode.parameters))
    return Samples(np.array([[axis.sample(0.0) for axis in axes]]))
