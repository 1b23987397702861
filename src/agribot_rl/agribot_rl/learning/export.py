"""Turns a learner's actor into the one-file ONNX policy."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from stable_baselines3 import PPO, SAC
from torch import nn

from agribot_controllers.policy import FORMAT, PolicyGraph, open_session
from agribot_rl.learning.fdpg.actor import actor_graph
from agribot_rl.learning.fdpg.learner import Fdpg
from agribot_rl.task import Task

TRACE_STEPS = 24


def export_policy(
    learner: Any, task: Task, angle_range: tuple[float, float], training: Mapping[str, Any]
) -> bytes:
    model = actor_graph(learner.actor) if isinstance(learner, Fdpg) else _sb3_graph(learner, task)
    metadata = {
        "format": str(FORMAT),
        "control_rate": repr(task.config.training.control_rate),
        "min_angle": repr(angle_range[0]),
        "max_angle": repr(angle_range[1]),
        "training": json.dumps(training),
        "trace": _trace(model, angle_range),
    }
    helper.set_model_props(model, metadata)
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def with_training_facts(policy: bytes, facts: Mapping[str, Any]) -> bytes:
    """The same policy, with more said about its training."""
    model = onnx.load_from_string(policy)
    (entry,) = (entry for entry in model.metadata_props if entry.key == "training")
    entry.value = json.dumps({**json.loads(entry.value), **facts})
    return bytes(model.SerializeToString())


def _sb3_graph(learner: Any, task: Task) -> onnx.ModelProto:
    model = task.observation_graph()
    graph = model.graph
    signal = "observation"
    for index, layer in enumerate(_actor_layers(learner)):
        signal = _append(graph, layer, signal, f"layer{index}")
    graph.node[-1].output[0] = "duty_cycle"
    graph.output[0].CopyFrom(
        helper.make_tensor_value_info("duty_cycle", onnx.TensorProto.FLOAT, ["batch", 1])
    )
    return model


def _actor_layers(learner: Any) -> Iterator[nn.Module]:
    """The deterministic action. The action space is [-1, 1], so nothing rescales it."""
    policy = learner.policy
    if isinstance(learner, PPO):
        parts = [policy.mlp_extractor.policy_net, policy.action_net]
    elif isinstance(learner, SAC):
        parts = [policy.actor.latent_pi, policy.actor.mu, nn.Tanh()]
    else:
        parts = [policy.actor.mu]
    parts.append(nn.Hardtanh())  # also after a tanh, which ONNX Runtime can round to above one
    return (
        layer for layer in nn.Sequential(*parts).modules() if not isinstance(layer, nn.Sequential)
    )


def _append(graph: onnx.GraphProto, layer: nn.Module, signal: str, name: str) -> str:
    constants = {key: value.detach().numpy() for key, value in layer.named_parameters()}
    attributes: dict[str, Any] = {}
    if isinstance(layer, nn.Linear):
        operator, attributes = "Gemm", {"transB": 1}
    elif isinstance(layer, nn.LayerNorm):
        operator, attributes = "LayerNormalization", {"epsilon": layer.eps}
    elif isinstance(layer, nn.Hardtanh):
        operator, constants = (
            "Clip",
            {"min": np.array(-1, np.float32), "max": np.array(1, np.float32)},
        )
    else:
        operator = {nn.Tanh: "Tanh", nn.ReLU: "Relu"}[type(layer)]
    tensors = [numpy_helper.from_array(value, f"{name}_{key}") for key, value in constants.items()]
    graph.initializer.extend(tensors)
    graph.node.append(
        helper.make_node(operator, [signal, *(t.name for t in tensors)], [name], **attributes)
    )
    return name


def _trace(model: onnx.ModelProto, angle_range: tuple[float, float]) -> str:
    """Rows of the four inputs and the duty, while an error dies away from large to small."""
    graph = PolicyGraph(open_session(model.SerializeToString()))
    low, high = angle_range
    reference = low + 0.6 * (high - low)
    rows = []
    for step in range(TRACE_STEPS):
        size = 0.7**step
        error = 0.3 * (high - low) * size * np.cos(0.8 * step)
        inputs = np.array(
            [reference - error, size * np.sin(0.8 * step), reference, 0.6 * np.sin(step)],
            np.float32,
        )
        rows.append([*inputs, graph.run(*inputs).item()])
    return "\n".join(" ".join(f"{value:.9g}" for value in row) for row in rows)
