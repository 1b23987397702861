"""The config's verdict section."""

from dataclasses import dataclass

from agribot_description.keys import assumed, key


@dataclass(frozen=True)
class VerdictLimits:
    """What a controller must meet to pass. A prismatic joint takes m in place of rad."""

    tolerance: float | None = assumed(
        None,
        "Error that counts as settled; null is 1 deg, or 1 % of a prismatic joint's travel",
        "rad",
        (1e-6, 10),
        per_joint=True,
    )
    oscillation: float | None = assumed(
        None,
        "Largest lasting swing, from peak to peak; null is the tolerance",
        "rad",
        (1e-6, 10),
        per_joint=True,
    )
    overshoot: float | None = assumed(
        None, "Largest overshoot; null is five tolerances", "rad", (0, 10), per_joint=True
    )
    allowed_share: float = assumed(0.05, "Share of steps that may pass each of these", "1", (0, 1))
    worst_factor: float = assumed(3.0, "No step may reach this many times a limit", "1", (1, 1000))
    delay_margin: float = assumed(0.04, "Further delay that the loop must bear", "s", (0, 1))
    gain_margin: float = assumed(1.25, "Factor on the speed that the loop must bear", "1", (1, 8))
    accept_poor_fit: bool = key(False, "A poor calibration is remarked on, but does not fail")
    cross_track: float = assumed(
        0.05, "drive: 95 % of the cross-track error in the rows is within this", "m", (0, 10)
    )
    largest_cross_track: float = assumed(0.15, "drive: and all of it within this", "m", (0, 10))
    crop_clearance: float = assumed(
        0.0, "drive: least gap between a tyre and a crop row", "m", (-10, 10)
    )
