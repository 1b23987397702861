"""The config's robot.drive and hardware.wheel_drive."""

from collections.abc import Mapping
from dataclasses import dataclass

from agribot_description.keys import Scalar, assumed, key


@dataclass(frozen=True)
class Drive:
    """How a velocity command becomes steering angles and wheel speeds."""

    mode: str = key(
        "four_wheel", "front keeps the rear wheels straight", choices=("four_wheel", "front")
    )
    max_speed: float = assumed(2.0, "Of the fastest wheel", "m/s", (0.01, 20))
    acceleration: float = assumed(0.5, "Of any wheel", "m/s2", (0.01, 20))
    deceleration: float = assumed(1.0, "The same, when slowing", "m/s2", (0.01, 20))
    aligned_angle: float = assumed(
        0.087, "Largest steering error for setting off, and for full speed", "rad", (0.001, 1.5)
    )
    stop_angle: float = assumed(
        0.35, "Steering error at which the speed has fallen to zero", "rad", (0.002, 1.57)
    )
    stop_margin: float = assumed(
        0.035, "How far references stay from the end stops", "rad", (0, 0.5)
    )
    command_timeout: float = assumed(0.5, "An older cmd_vel stops the wheels", "s", (0.01, 10))
    rolling_radius: float | None = key(
        None, "Travel for each radian of a wheel; null is its radius in the URDF", "m", (0.01, 5)
    )
    speed_noise: float = assumed(
        0.02, "Standard deviation of a tyre's velocity, for odometry's covariance", "m/s", (0, 10)
    )
    publish_tf: bool = key(True, "Odometry also goes to /tf; turn it off for your own localisation")


@dataclass(frozen=True)
class WheelDrive:
    """Your own ros2_control plugin for the wheel motors."""

    plugin: str | None = key(None, "As package/Class; null if your URDF has a block for them")
    parameters: Mapping[str, Scalar] = key(
        {}, "Its settings. Those under a steering joint go to that wheel's joint", per_joint=True
    )
