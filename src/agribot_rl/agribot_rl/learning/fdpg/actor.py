"""The policy that FDPG trains: squashed signals over a short past, into a small network."""

import dataclasses
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx.parser
import torch
from numpy.typing import NDArray
from onnx import numpy_helper

from agribot_controllers.policy import OPSET, SIGNALS

Array = NDArray[Any]  # the network computes in float32

ERROR, VELOCITY, DUTY, REFERENCE_RATE, ANGLE = range(5)
WIDTHS = (48, 48)


@dataclasses.dataclass(frozen=True)
class Scales:
    """What is large and what is long on this plant."""

    speed: float  # rad/s at full duty
    response_time: float  # s, from a change of duty to the change of speed
    dead_band: float
    angle: float  # rad, the largest either way
    control_rate: float
    history: int  # control steps

    @property
    def reach(self) -> float:
        """The angle that the joint covers at full speed before it answers."""
        return self.speed * self.response_time


class Feature(NamedTuple):
    signal: int
    gain: float
    # The network adds to a proportional law, which moves the joint from the first episode on.
    direct_duty: float = 0.0


def present_features(scales: Scales) -> list[Feature]:
    return [
        Feature(ERROR, 0.5 / scales.reach, 1.1 - scales.dead_band),
        Feature(ERROR, 1.5 / scales.reach),
        Feature(ERROR, 4 / scales.reach, scales.dead_band),
        Feature(ERROR, 50 / scales.reach),
        Feature(DUTY, 4.0),
        Feature(VELOCITY, 0.7 / scales.speed),
        Feature(ANGLE, 0.3 / scales.angle),
    ]


def remembered_features(scales: Scales) -> list[Feature]:
    return [
        Feature(DUTY, 1.0),
        Feature(VELOCITY, 2 / scales.speed),
        Feature(ERROR, 16 / scales.reach),
        Feature(REFERENCE_RATE, 4 / scales.speed),
    ]


class Actor:
    """An input is the present's features, and then the remembered ones from newest to oldest.

    Every feature is the tanh of one signal, so inputs are bounded and the past is forgotten after
    `history` steps, however long the policy runs.
    """

    def __init__(self, scales: Scales, random: np.random.Generator) -> None:
        self.scales = scales
        remembered, present = remembered_features(scales), present_features(scales)
        self.remembered, self.present = len(remembered), len(present)
        table = present + remembered
        self.gains = np.zeros((5, len(table)), np.float32)
        self.size = self.present + self.remembered * scales.history
        self.direct = np.zeros(self.size, np.float32)
        for column, (signal, gain, direct) in enumerate(table):
            self.gains[signal, column], self.direct[column] = gain, direct
        # [input and then the bias, output]
        self.layers = [
            (random.standard_normal((inputs + 1, outputs)) / math.sqrt(inputs)).astype(np.float32)
            for inputs, outputs in itertools.pairwise((self.size, *WIDTHS, 1))
        ]
        self.layers[-1] *= 0.01

    def observe(self, signals: Array, before: Array) -> Array:
        """The next input from signals[slot, signal] and the last input."""
        now = np.tanh(signals.astype(np.float32) @ self.gains)
        return np.concatenate([now, before[:, self.present : -self.remembered]], axis=1)

    def act(self, inputs: Array) -> Array:
        """The duty, before it is clipped."""
        hidden = inputs
        for layer in self.layers[:-1]:
            hidden = np.tanh(hidden @ layer[:-1] + layer[-1])
        return hidden @ self.layers[-1][:-1, 0] + self.layers[-1][-1] + inputs @ self.direct


class Linearised:
    """The actor's derivatives at many inputs."""

    def __init__(self, actor: Actor, inputs: Array) -> None:
        # torch, unlike NumPy, can be held to one thread.
        layers = [torch.from_numpy(layer) for layer in actor.layers]
        self._inputs = [torch.from_numpy(inputs.reshape(-1, actor.size))]
        for layer in layers[:-1]:
            self._inputs.append(torch.addmm(layer[-1], self._inputs[-1], layer[:-1]).tanh_())
        self._by_sums = [torch.ones(len(self._inputs[0]), 1)]
        for layer, hidden in zip(layers[:0:-1], self._inputs[:0:-1], strict=True):
            self._by_sums.insert(0, (self._by_sums[0] @ layer[:-1].T).mul_(1 - hidden * hidden))
        by_input = torch.addmm(torch.from_numpy(actor.direct), self._by_sums[0], layers[0][:-1].T)
        self.by_input = by_input.numpy().reshape(inputs.shape)

    def gradient(self, by_duty: Array) -> list[torch.Tensor]:
        """By each layer, given the derivative by each duty."""
        weights = torch.from_numpy(by_duty.astype(np.float32).reshape(-1, 1))
        weighted = [by_sum * weights for by_sum in self._by_sums]
        return [
            torch.cat([inputs.T @ own, own.sum(0, keepdim=True)])
            for inputs, own in zip(self._inputs, weighted, strict=True)
        ]


def actor_graph(actor: Actor) -> onnx.ModelProto:
    """The state is a 1 once it has started, the last reference, and the remembered features."""
    state_size = 2 + actor.remembered * (actor.scales.history - 1)
    constants = {
        "gains": actor.gains,
        "direct": actor.direct[:, None],
        "one": np.ones(1, np.float32),
    }
    constants |= {
        "minus_one": -constants["one"],
        "rate": actor.scales.control_rate * constants["one"],
    }
    indices = {
        "parts": [1, 1, state_size - 2],
        "first_kept": [actor.present],
        "last_kept": [-actor.remembered],
        "columns": [1],
    }
    network = []
    for index, layer in enumerate(actor.layers):
        constants |= {f"weight{index}": layer[:-1], f"bias{index}": layer[-1]}
        network += [
            f"sum{index} = Gemm(layer{index}, weight{index}, bias{index})",
            f"layer{index + 1} = Tanh(sum{index})",
        ]
    inputs = ", ".join(f"float[batch, 1] {name}" for name in SIGNALS)
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : {OPSET}], producer_name: "agribot">
        policy ({inputs}, float[batch, {state_size}] state)
            => (float[batch, 1] duty_cycle, float[batch, {state_size}] next_state)
        {{
            started, last_reference, past = Split <axis = 1> (state, parts)
            error = Sub(reference, position)
            change = Sub(reference, last_reference)
            known_change = Mul(change, started)
            reference_rate = Mul(known_change, rate)
            signals = Concat <axis = 1> (
                error, velocity, applied_duty_cycle, reference_rate, position)
            scaled = MatMul(signals, gains)
            now = Tanh(scaled)
            layer0 = Concat <axis = 1> (now, past)
            kept = Slice(layer0, first_kept, last_kept, columns)
            running = Max(started, one)
            next_state = Concat <axis = 1> (running, reference, kept)
            {" ".join(network[:-1])}
            wanted = Gemm(layer0, direct, sum{len(actor.layers) - 1})
            not_above = Min(wanted, one)
            duty_cycle = Max(not_above, minus_one)
        }}""")
    constants |= {name: np.array(values, np.int64) for name, values in indices.items()}
    model.graph.initializer.extend(
        numpy_helper.from_array(values, name) for name, values in constants.items()
    )
    return model
