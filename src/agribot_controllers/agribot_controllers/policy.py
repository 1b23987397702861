"""Runs a policy: one ONNX file that holds its own history, scaling and self-check."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from agribot_controllers.controller import Array, ControllerError

FORMAT = 1
OPSET = 17
SIGNALS = ("position", "velocity", "reference", "applied_duty_cycle")
OUTPUTS = ("duty_cycle", "next_state")
TRACE_TOLERANCE = 1e-4
MAX_BYTES = 64 << 20
MAX_STATE_SIZE = 1 << 16


def open_session(model: bytes) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise ControllerError(
            "Running a policy from Python needs: pip install onnxruntime"
        ) from None

    options = onnxruntime.SessionOptions()
    # The default pool of spinning threads can starve a control loop.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class PolicyGraph:
    """The graph alone, with the state that it carries from step to step."""

    def __init__(self, session: Any, outputs: Iterable[str] = OUTPUTS) -> None:
        self._session, self._outputs = session, list(outputs)
        shapes = {item.name: item.shape for item in session.get_inputs()}
        self._signals = [(name, index) for index, name in enumerate(SIGNALS) if name in shapes]
        self._state_size = shapes["state"][1]
        self.reset(1)

    def reset(self, size: int) -> None:
        self._state = np.zeros((size, self._state_size), np.float32)

    def run(self, *signals: Array) -> np.ndarray:
        feed = {
            name: np.asarray(signals[index], np.float32).reshape(-1, 1)
            for name, index in self._signals
        }
        output, self._state = self._session.run(self._outputs, {**feed, "state": self._state})
        return np.asarray(output)


class Policy:
    """A policy that has passed its self-check."""

    def __init__(self, model: bytes, name: str = "the policy") -> None:
        self._name = name
        try:
            session = open_session(model)
        except ControllerError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise self._error(
                f"it cannot be loaded as ONNX ({str(error).split(' : ')[-1].strip()})"
            ) from None
        metadata = session.get_modelmeta().custom_metadata_map
        if "format" not in metadata:
            raise self._error('its metadata has no "format"')
        if metadata["format"] != str(FORMAT):
            raise ControllerError(
                f"{name} has format {metadata['format']}, and this release reads format {FORMAT}. Update Agribot."
            )
        self._check_tensors(session)
        try:
            self.control_rate = float(metadata["control_rate"])
            self.angle_range = (float(metadata["min_angle"]), float(metadata["max_angle"]))
            self.training: dict[str, Any] = dict(json.loads(metadata.get("training", "{}")))
            trace = np.array(metadata["trace"].split(), float).reshape(-1, len(SIGNALS) + 1)
        except (KeyError, ValueError, TypeError) as error:
            raise self._error(f"its metadata is incomplete or damaged ({error})") from None
        if not (
            0 < self.control_rate < math.inf
            and self.angle_range[0] < self.angle_range[1]
            and len(trace)
        ):
            raise self._error("its control rate, angle range or trace is empty")
        self._graph = PolicyGraph(session)
        self._replay(trace)

    @classmethod
    def from_file(cls, path: Path) -> "Policy":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ControllerError(f"{path} is over the limit of 64 MiB for a policy.")
            return cls(path.read_bytes(), str(path))
        except OSError as error:
            raise ControllerError(f"{path}: {error.strerror}. Give the path of a policy.") from None

    def reset(self, size: int) -> None:
        self._graph.reset(size)

    def step(
        self, position: Array, velocity: Array, reference: Array, applied_duty_cycle: Array
    ) -> Array:
        return self._graph.run(position, velocity, reference, applied_duty_cycle)[:, 0].astype(
            float
        )

    def _error(self, problem: str) -> ControllerError:
        return ControllerError(
            f"{self._name} is not a usable policy: {problem}. Make one with: agribot train"
        )

    def _check_tensors(self, session: Any) -> None:
        inputs = {item.name: item for item in session.get_inputs()}
        for name in inputs.keys() - {*SIGNALS, "state"}:
            raise self._error(f'it has the unknown input "{name}"')
        tensors = inputs | {item.name: item for item in session.get_outputs()}
        for name in ("state", *OUTPUTS):
            if name not in tensors:
                raise self._error(f'it has no "{name}"')
        for name, tensor in inputs.items():
            width = tensor.shape[1] if len(tensor.shape) == 2 else None
            widest = MAX_STATE_SIZE if name == "state" else 1
            sized = isinstance(width, int) and 1 <= width <= widest
            if tensor.type != "tensor(float)" or not sized or isinstance(tensor.shape[0], int):
                raise self._error(
                    f'"{name}" must be float32 [batch, {"S" if name == "state" else 1}]'
                )

    def _replay(self, trace: Array) -> None:
        for index, (*signals, expected) in enumerate(trace):
            try:
                (duty,) = self.step(*(np.array([value]) for value in signals))
            except Exception as error:
                raise self._error(f"it fails on its own trace ({error})") from None
            if not abs(duty - expected) <= TRACE_TOLERANCE:
                raise self._error(
                    f"at step {index} of its self-check it gives {duty:.6f}, not {expected:.6f}"
                )
        self.reset(1)
