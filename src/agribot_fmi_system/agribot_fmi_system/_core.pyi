from collections.abc import Mapping, Sequence
from typing import Any

from agribot_description import InputError
from agribot_fmi_system.plant import Array

class FmuError(InputError): ...

class FmuRun:
    def __init__(self, folder: str, inputs: Sequence[str], outputs: Sequence[str], /) -> None: ...
    @property
    def ended(self) -> bool: ...
    def start(self, inputs: Array, /) -> Array: ...
    def advance(self, times: Array, inputs: Array, /) -> Array: ...

class SteeringAxis:
    def reset(
        self, position: float, scrub: float, seed: int, parameters: Mapping[str, float], /
    ) -> None: ...
    def command(self, duty: float, /) -> None: ...
    def sample(self, period: float, /) -> Array: ...

class RigAxis(SteeringAxis):
    def __init__(self, settings: Mapping[str, str], /) -> None: ...

class Rig:
    def __init__(self, axes: Sequence[RigAxis], steps_per_cycle: int, threads: int, /) -> None: ...
    def run(self, duty: Array, cycles: int, /) -> Array: ...

class SharedJoint(SteeringAxis):
    @property
    def error(self) -> str: ...
    @property
    def busy(self) -> float: ...

# None where no plugin has offered the joint.
def find_shared_joint(name: str, /) -> SharedJoint | Any: ...

# shared_vehicle.hpp says what each list holds.
class SharedVehicle:
    wheel_commands: Sequence[float]
    wheel_angles: list[float]
    wheel_speeds: list[float]
    wheel_loads: list[float]
    truth: list[float]
    gnss: list[float]
    imu: list[float]
    torques: list[float]

def find_shared_vehicle(name: str, /) -> SharedVehicle | Any: ...
