"""How near its target a joint must be to count as settled."""

import math

from agribot_description.robot import SteeringJoint
from agribot_description.schema import Config

SETTLED_WITHIN = math.radians(1)
_SHARE_OF_STROKE = 0.01  # for a prismatic joint


def usual_tolerance(joint: SteeringJoint) -> float:
    return _SHARE_OF_STROKE * (joint.upper - joint.lower) if joint.prismatic else SETTLED_WITHIN


def tolerance(config: Config, joint: SteeringJoint) -> float:
    return config.for_joint(joint.name).verdict.tolerance or usual_tolerance(joint)
