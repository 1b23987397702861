"""What it takes to repeat a run: command, versions, seed, merged config and hashes."""

import hashlib
import importlib.metadata
import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from agribot_bringup import VERSION
from agribot_bringup.shipped import resolved_source
from agribot_description import Config
from agribot_description.config_text import config_data
from agribot_description.files import file_hash
from agribot_description.robot import steering_joints
from agribot_description.tolerance import tolerance

if TYPE_CHECKING:
    from agribot_rl.verdict import VerdictData

FORMAT = 1
_LIBRARIES = (
    "numpy",
    "fmpy",
    "onnxruntime",
    "gymnasium",
    "stable-baselines3",
    "torch",
    "rosbags",
    "mujoco",
)


class DescribedFile(TypedDict):
    source: str
    sha256: str | None


class _ControllerFacts(TypedDict, total=False):
    control_rate: float | None
    training: Mapping[str, Any]
    verdict: "VerdictData"


class DescribedController(DescribedFile, _ControllerFacts):
    """A controller's file, and what an evaluation adds about it."""


class _RunFacts(TypedDict, total=False):
    """What only some runs have."""

    seed: int
    waypoints: DescribedFile | None
    launch: Mapping[str, Any]  # the manifest of the live system that was evaluated
    scenarios: Mapping[str, Any]  # with these, a bag alone gives its report again


class Manifest(_RunFacts):
    format: int
    command: list[str]
    plant: str
    versions: dict[str, str | None]
    machine: str
    controllers: dict[str, DescribedController]
    fmus: list[DescribedFile]
    urdf: DescribedFile | None
    prismatic_joints: list[str]
    tolerances: dict[str, float]  # the error that counts as settled, by joint
    config_sha256: str
    config: dict[str, Any]


def versions() -> dict[str, str | None]:
    found: dict[str, str | None] = {"agribot": VERSION, "python": platform.python_version()}
    for name in _LIBRARIES:
        try:
            found[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            found[name] = None
    return found | {"ros": os.environ.get("ROS_DISTRO")}


def program_version(*command: str) -> str | None:
    if not shutil.which(command[0]):
        return None
    output = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    return next(iter(re.findall(r"\d+\.\d+\.\d+", output)), None)


def described_file(path: Path) -> DescribedFile:
    return {"source": str(path), "sha256": file_hash(path) if path.is_file() else None}


def create_manifest(
    command: Sequence[str],
    config: Config,
    plant: str,
    controllers: Mapping[str, str],
    fmus: Iterable[Path],
) -> Manifest:
    """`controllers` gives each name's file, or its module:Class."""
    gazebo = {"gazebo": program_version("gz", "sim", "--versions")} if plant == "gazebo" else {}
    joints = steering_joints(config)
    return {
        "format": FORMAT,
        "command": list(command),
        "plant": plant,
        "versions": versions() | gazebo,
        "machine": platform.machine(),
        "controllers": {
            name: {**described_file(Path(resolved_source(source)))}
            for name, source in controllers.items()
        },
        "fmus": [described_file(path) for path in dict.fromkeys(fmus)],
        "urdf": described_file(config.robot.urdf) if config.robot.urdf else None,
        "prismatic_joints": [joint.name for joint in joints if joint.prismatic],
        "tolerances": {joint.name: tolerance(config, joint) for joint in joints},
        "config_sha256": _config_hash(config),
        "config": config_data(config),
    }


def _config_hash(config: Config) -> str:
    text = json.dumps(config_data(config, file_names_only=True), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
