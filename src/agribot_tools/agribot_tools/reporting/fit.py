"""The notes in a report on the quality of its model's calibration."""

from collections.abc import Mapping

from agribot_controllers import Controller
from agribot_description import Config
from agribot_description.robot import steering_joints
from agribot_description.scale import scale_of


def fit_notes(config: Config, controllers: Mapping[str, Controller]) -> list[str]:
    """The quality of the config's calibration, and of the one that each policy was trained on."""
    joints_by_note: dict[str, list[str]] = {}
    count = len(config.robot.steering_joints)
    for joint in steering_joints(config):
        fit = config.for_joint(joint.name).calibration
        if fit.quality:
            error = scale_of(joint.prismatic).text(fit.rmse) if fit.rmse is not None else None
            held_out = f", {error} RMS off on held-out data" if error else ""
            note = " ".join([f"the model is a {fit.quality} fit{held_out}.", *(fit.remarks or ())])
            joints_by_note.setdefault(note, []).append(joint.name)
    notes = [
        f"{'Every joint' if 1 < len(joints) == count else ', '.join(joints)}: {note}"
        for note, joints in joints_by_note.items()
    ]
    for name, controller in controllers.items():
        if getattr(controller, "fit_quality", None) == "poor":
            notes.append(f"{name} was trained on a model that was a poor fit to its machine.")
    return notes
