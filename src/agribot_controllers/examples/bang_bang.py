import numpy as np

from agribot_controllers.controller import Array


class BangBang:
    control_rate = 20.0  # Hz

    def reset(self, size: int) -> None:
        pass

    def step(
        self, position: Array, velocity: Array, reference: Array, applied_duty_cycle: Array
    ) -> Array:
        error = reference - position
        return 0.6 * np.sign(error) * (np.abs(error) > 0.03)
