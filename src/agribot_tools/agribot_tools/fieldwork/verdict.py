"""Holds a drive against the config's limits on the track."""

from agribot_description import Config
from agribot_rl.verdict import Verdict
from agribot_tools.fieldwork.joining import wheel_tracks
from agribot_tools.fieldwork.metrics import TrackMetrics, crop_clearance
from agribot_tools.fieldwork.plan import Plan


def with_track(steering: Verdict, track: TrackMetrics, config: Config, plan: Plan) -> Verdict:
    """The verdict on the steering loop, with what the track adds to it."""
    limits = config.verdict
    faults = [f"The vehicle {track['failure']}."] if track["failure"] else []
    for key, what, value in (
        ("cross_track", "95 % of the cross-track error is within", track["cross_track_p95"]),
        ("largest_cross_track", "The largest cross-track error is", track["cross_track_max"]),
    ):
        if value is not None and value > (limit := getattr(limits, key)):
            faults.append(f"{what} {100 * value:.1f} cm (verdict.{key} is {limit:g} m).")
    gap = track["crop_clearance"]
    if gap is not None and gap < limits.crop_clearance:
        planned = crop_clearance(config, plan, wheel_tracks(plan.vehicle, plan.curve))
        if planned is not None and planned < limits.crop_clearance:
            remark = (
                "Even on the path itself, the tyres are too near the crop. Fit robot.tyre_width "
                "and the rows of robot.field to the vehicle."
            )
            steering &= Verdict(remarks=(remark,))
        else:
            faults.append(
                f"The least gap between a tyre and a crop row is {100 * gap:.1f} cm "
                f"(verdict.crop_clearance is {limits.crop_clearance:g} m)."
            )
    return steering & Verdict(tuple(faults))
