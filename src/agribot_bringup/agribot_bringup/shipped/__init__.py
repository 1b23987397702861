"""The PID and policy that sim.launch.py runs by default. docs/ros.md says how they are made."""

from pathlib import Path

SHIPPED_PID = Path(__file__).parent / "pid.yaml"
SHIPPED_POLICY = Path(__file__).parent / "policy.onnx"
SHIPPED_ADAPTIVE = Path(__file__).parent / "adaptive.onnx"


def resolved_source(source: str) -> str:
    """A controller as the user named it, with the name "adaptive" turned into its file."""
    return str(SHIPPED_ADAPTIVE) if source == "adaptive" else source
