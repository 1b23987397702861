"""What a policy observes, as an ONNX graph.

The environments run this graph, and the exported policy starts with it, so training and
deployment cannot disagree about the observation.
"""

import onnx
import onnx.parser

from agribot_controllers.policy import OPSET, SIGNALS

LIMIT = 10.0
_IR_VERSION = 8  # that of the opset, so that older runtimes load the file


def _graph(size: int, state_size: int, body: str) -> onnx.ModelProto:
    inputs = ", ".join(f"float[batch, 1] {name}" for name in SIGNALS)
    return onnx.parser.parse_model(f"""
        <ir_version: {_IR_VERSION}, opset_import: ["" : {OPSET}], producer_name: "agribot">
        policy ({inputs}, float[batch, {state_size}] state)
            => (float[batch, {size}] observation, float[batch, {state_size}] next_state)
        {{
            {body}
            lowest = Constant <value = float {{{-LIMIT}}}> ()
            highest = Constant <value = float {{{LIMIT}}}> ()
            observation = Clip(features, lowest, highest)
        }}""")


def paper_observation() -> onnx.ModelProto:
    """Angle, reference and angular velocity, unscaled."""
    return _graph(
        3,
        1,
        """features = Concat <axis = 1> (position, reference, velocity)
           next_state = Identity(state)""",
    )


def history_observation(steps: int) -> onnx.ModelProto:
    """The error at three scales, the angle, and duty and velocity over the last `steps` periods.

    The state is the older part of that history. All zeros is a joint at rest with a closed valve.
    """
    steps = max(steps, 2)
    return _graph(
        4 + 2 * steps,
        2 * (steps - 1),
        """error = Sub(reference, position)
            error_gains = Constant <value = float[1, 3] {1.5, 8.0, 50.0}> ()
            scaled_errors = Mul(error, error_gains)
            errors = Tanh(scaled_errors)
            angle_gain = Constant <value = float {0.1}> ()
            angle = Mul(position, angle_gain)
            velocity_gain = Constant <value = float {4.0}> ()
            scaled_velocity = Mul(velocity, velocity_gain)
            speed = Asinh(scaled_velocity)
            history = Concat <axis = 1> (applied_duty_cycle, speed, state)
            first = Constant <value = int64[1] {0}> ()
            all_but_oldest = Constant <value = int64[1] {-2}> ()
            columns = Constant <value = int64[1] {1}> ()
            next_state = Slice(history, first, all_but_oldest, columns)
            features = Concat <axis = 1> (errors, angle, history)""",
    )
