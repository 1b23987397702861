"""Finds the steps that do not settle, keep swinging or overshoot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agribot_description import Config
from agribot_description.robot import SteeringJoint
from agribot_description.scale import Scale, scale_of
from agribot_description.sections.verdict import VerdictLimits
from agribot_description.tolerance import tolerance
from agribot_fmi_system.plant import Array
from agribot_rl.metrics import overshoot
from agribot_rl.verdict.result import Verdict

_OVERSHOOT_TOLERANCES = 5


@dataclass(frozen=True)
class JointLimits:
    """The config's limits for one joint, with the defaults worked out."""

    tolerance: float
    oscillation: float
    overshoot: float
    scale: Scale

    @classmethod
    def of(cls, config: Config, joint: SteeringJoint) -> "JointLimits":
        given, settled = config.for_joint(joint.name).verdict, tolerance(config, joint)
        most = _OVERSHOOT_TOLERANCES * settled if given.overshoot is None else given.overshoot
        return cls(settled, given.oscillation or settled, most, scale_of(joint.prismatic))


# For each key of the verdict section, what the steps that pass it do
_MISSES = {
    "tolerance": "do not settle, and stay up to {} off",
    "oscillation": "end in a sustained oscillation, of up to {} from peak to peak",
    "overshoot": "overshoot, by up to {}",
}


class Steadiness:
    """Measures steps from their errors, [row, run]. The last `rows` must be at rest."""

    def __init__(self, errors: Array, rows: int, limits: Sequence[JointLimits]) -> None:
        self._limits = limits
        tail = errors[-rows:]
        # A move that ends within the tail goes one way. A swing goes both.
        rise = (tail - np.minimum.accumulate(tail)).max(axis=0)
        fall = (np.maximum.accumulate(tail) - tail).max(axis=0)
        sizes = np.abs(tail).max(axis=0), np.minimum(rise, fall), overshoot(errors)
        self._sizes = dict(zip(_MISSES, sizes, strict=True))

    @property
    def unsteady_share(self) -> float:
        return float((self._beyond("tolerance") | self._beyond("oscillation")).mean())

    def verdict(self, allowed: VerdictLimits, where: str = "") -> Verdict:
        """A limit that is passed seldom, and never by far, is only remarked on."""
        faults, remarks = list[str](), list[str]()
        for key, miss in _MISSES.items():
            beyond, sizes = self._beyond(key), self._sizes[key]
            if not beyond.any():
                continue
            worst = int(np.argmax(sizes * beyond))
            joint = self._limits[worst]
            text = (
                f"{where}{beyond.sum()} of {len(beyond)} steps "
                f"{miss.format(joint.scale.text(sizes[worst]))} "
                f"(verdict.{key} is {joint.scale.text(getattr(joint, key))})."
            )
            if beyond.mean() > allowed.allowed_share:
                faults.append(text)
            elif self._beyond(key, allowed.worst_factor).any():
                faults.append(f"{text} That is beyond verdict.worst_factor.")
            else:
                remarks.append(f"{text} That is within verdict.allowed_share.")
        return Verdict(tuple(faults), tuple(remarks))

    def _beyond(self, key: str, factor: float = 1.0) -> NDArray[np.bool_]:
        # A limit of zero, which overshoot may have, is no measure of what is far.
        limits = np.array([(getattr(joint, key), joint.tolerance) for joint in self._limits]).T
        return np.asarray(self._sizes[key] > limits[0] + (factor - 1) * limits.max(axis=0))
