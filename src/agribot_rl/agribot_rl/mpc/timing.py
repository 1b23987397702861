"""Measures how much of its control period MPC needs: python -m agribot_rl.mpc.timing [CONFIG...]"""

import contextlib
import sys
import time

import numpy as np

from agribot_description import Config, InputError, load_config
from agribot_fmi_system.plant import Array
from agribot_fmi_system.rig import RigPlant
from agribot_rl.mpc.controller import Mpc
from agribot_rl.rollout import rollout
from agribot_rl.scenarios import Purpose, fixed_scenarios


class _Timed(Mpc):
    times: list[float]

    def step(
        self, position: Array, velocity: Array, reference: Array, applied_duty_cycle: Array
    ) -> Array:
        began = time.thread_time()
        duty = super().step(position, velocity, reference, applied_duty_cycle)
        self.times.append(time.thread_time() - began)
        return duty


def period_shares(config: Config, episodes: int = 12) -> Array:
    """Processor time over the control period, for each step of all the joints together."""
    mpc, joints = _Timed(config), len(config.robot.steering_joints)
    mpc.times = []
    with contextlib.closing(RigPlant(config, joints)) as plant:
        task = config.training
        scenarios = fixed_scenarios(plant.models, task, episodes * joints, 0, Purpose.EVALUATION)
        rollout(mpc, plant, scenarios, task.episode_duration)
    return np.array(mpc.times) * mpc.control_rate


if __name__ == "__main__":
    try:
        shares = period_shares(load_config(sys.argv[1:]))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    print(
        f"Share of the control period, over {len(shares)} steps: mean {shares.mean():.0%}, "
        f"99th percentile {np.quantile(shares, 0.99):.0%}, worst {shares.max():.0%}"
    )
