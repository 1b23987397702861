"""Runs a policy: one ONNX file that holds its own history, scaling and self-check."""

import itertools
import json
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from agribot_controllers.controller import Array, ControllerError
from agribot_controllers.file_text import plain_number, read_file

FORMAT = 1
OPSET = 17
SIGNALS = ("position", "velocity", "reference", "applied_duty_cycle")
OUTPUTS = ("duty_cycle", "next_state")
TRACE_TOLERANCE = 1e-4
MAX_BYTES = 64 << 20
MAX_STATE_SIZE = 1 << 16
MAX_TRACE_STEPS = 10_000


def open_session(model: bytes) -> Any:
    # From its import on, ONNX Runtime would otherwise try to send usage data to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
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
        self.state_size: int = shapes["state"][1]
        self.reset(1)

    def reset(self, size: int) -> None:
        self.state = np.zeros((size, self.state_size), np.float32)

    def run(self, *signals: Array) -> np.ndarray:
        feed = {
            name: np.asarray(signals[index], np.float32).reshape(-1, 1)
            for name, index in self._signals
        }
        output, self.state = self._session.run(self._outputs, {**feed, "state": self.state})
        return np.asarray(output)


class Policy:
    """A policy that has passed its self-check. src/files/policy_file.cpp makes the same checks."""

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
        try:
            self._metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
            if (version := self._entry("format")) != str(FORMAT):
                raise ControllerError(
                    f"{name} has format {version}, and this release reads format {FORMAT}. "
                    "Update Agribot."
                )
            self._check_tensors(session)
        except UnicodeDecodeError:
            raise self._error("its metadata or names are not UTF-8") from None
        self.control_rate, low, high = (
            self._number(key, self._entry(key))
            for key in ("control_rate", "min_angle", "max_angle")
        )
        self.angle_range = (low, high)
        self.training = _training_facts(self._metadata.get("training", "{}"))
        trace = self._read_trace()
        if not (self.control_rate > 0 and low < high and len(trace)):
            raise self._error("its control rate, angle range or trace is empty")
        self._graph = PolicyGraph(session)
        for size in (1, 2):
            self._replay(trace, size)
        self.reset(1)

    @classmethod
    def from_file(cls, path: Path) -> "Policy":
        return cls(read_file(path, MAX_BYTES, "a policy"), str(path))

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

    def _entry(self, key: str) -> str:
        if key not in self._metadata:
            raise self._error(f'its metadata has no "{key}"')
        return self._metadata[key]

    def _number(self, key: str, text: str) -> float:
        number = plain_number(text)
        if math.isnan(number):
            raise self._error(f'"{key}" in its metadata holds something that is not a number')
        return number

    def _read_trace(self) -> Array:
        columns = len(SIGNALS) + 1
        found = re.finditer(r"\S+", self._entry("trace"), re.ASCII)
        words = itertools.islice(found, MAX_TRACE_STEPS * columns + 1)
        numbers = [self._number("trace", word[0]) for word in words]
        if len(numbers) % columns:
            raise self._error(
                f"its trace must have {columns} numbers a step, and at most {MAX_TRACE_STEPS} steps"
            )
        return np.array(numbers, float).reshape(-1, columns)

    def _check_tensors(self, session: Any) -> None:
        inputs = {item.name: item for item in session.get_inputs()}
        for name in inputs.keys() - {*SIGNALS, "state"}:
            raise self._error(f'it has the unknown input "{name}"')
        found = {*inputs, *(item.name for item in session.get_outputs() if item.name in OUTPUTS)}
        for name in ("state", *OUTPUTS):
            if name not in found:
                raise self._error(f'it has no "{name}"')
        for name, tensor in inputs.items():
            width = tensor.shape[1] if len(tensor.shape) == 2 else None
            widest = MAX_STATE_SIZE if name == "state" else 1
            sized = isinstance(width, int) and 1 <= width <= widest
            if tensor.type != "tensor(float)" or not sized or isinstance(tensor.shape[0], int):
                raise self._error(
                    f'"{name}" must be float32 [batch, {"S" if name == "state" else 1}]'
                )

    def _replay(self, trace: Array, size: int) -> None:
        self.reset(size)
        for index, (*signals, expected) in enumerate(trace):
            try:
                with np.errstate(over="ignore"):
                    duties = self._graph.run(*(np.full(size, value) for value in signals))
            except Exception as error:
                raise self._error(f"it fails on its own trace ({error})") from None
            for output, width in ((duties, 1), (self._graph.state, self._graph.state_size)):
                if np.shape(output) != (size, width) or np.asarray(output).dtype != np.float32:
                    raise self._error(
                        'it fails on its own trace ("duty_cycle" must be float32 [batch, 1], '
                        'and "next_state" like "state")'
                    )
            for duty in duties[:, 0].tolist():
                if not abs(duty - expected) <= TRACE_TOLERANCE:
                    raise self._error(
                        f"at step {index} of its self-check it gives {duty:.6f}, not {expected:.6f}"
                    )


def _training_facts(text: str) -> dict[str, Any]:
    """No runner needs these, so a policy that says something else here still runs."""
    try:
        facts = json.loads(text)
    except (ValueError, RecursionError):
        facts = None
    return facts if isinstance(facts, dict) else {"note": text}
