"""From what a policy believes to its duty: a predictor law, and a network that corrects it.

The same code makes the exported graph and, on torch tensors, the learner's derivatives.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agribot_rl.learning.fdpg.prior import Prior
from agribot_rl.learning.fdpg.surrogate import TOE
from agribot_rl.learning.graph import blend, join, split

Layers = Sequence[NDArray[np.float32]]  # each [input and then the bias, output]

FEATURES, WIDTHS, OUTPUTS = 23, (32, 32), 3
SHAPES = tuple(itertools.pairwise((FEATURES, *WIDTHS, OUTPUTS)))  # of the weights


class Belief(NamedTuple):
    """What the law acts on, each [batch, 1]. The gradient passes through the first four."""

    error: Any  # the reference less the estimated angle
    pending: Any  # travel still to come if the valve closes now
    spool: Any
    duty: Any
    rate: Any  # of the reference, leaving out lone jumps
    slow_rate: Any  # the same over twice as long, for a reference that arrives as stairs
    rate_change: Any
    steady: Any  # s since the reference last changed
    speed_positive: Any
    speed_negative: Any
    dead_band_positive: Any
    dead_band_negative: Any
    delay: Any
    lag: Any
    power: Any
    hysteresis: Any
    speed_doubt: Any  # standard deviations: of log speed,
    dead_band_doubt: Any
    delay_doubt: Any
    restraint: Any  # response times by which to slow down, after swinging or while still learning
    probe: Any  # 1 and -1 in turn while the valve is being searched for, and otherwise 0
    awake: Any  # 0 at rest, where the law has no say


def first_layers(random: np.random.Generator) -> Layers:
    """A network that leaves the predictor law almost as it is."""
    layers = [
        (random.standard_normal((inputs + 1, outputs)) / math.sqrt(inputs)).astype(np.float32)
        for inputs, outputs in SHAPES
    ]
    layers[-1] *= 0.01
    return layers


def law(prior: Prior, belief: Belief, weights: Sequence[Any], biases: Sequence[Any]) -> Any:
    """The duty, before it is clipped."""
    fine, period = prior.fine, prior.period
    response = belief.delay + belief.lag + period
    # The error that will be left if the valve closes now
    miss = belief.error + belief.rate * (belief.delay + 0.3 * belief.lag) - belief.pending
    # The spool stays on its side of the dead band until the error is plainly on the other.
    lead = (miss + belief.rate * response) / (0.08 * fine)
    side = (lead + 1.5 * (belief.spool / 0.1).tanh()).tanh()
    positive = (1 + side) / 2
    speed = blend(positive, belief.speed_positive, belief.speed_negative)
    dead_band = blend(positive, belief.dead_band_positive, belief.dead_band_negative)
    span = (blend(positive, *prior.saturation) - dead_band).clamp(min=0.04)

    # The inputs are in the valve's own scales, and mirrored so that both directions look alike.
    reach = speed * response
    directed = join(
        join(miss, belief.pending)[:, [0, 0, 1]] / fine,
        join(miss, belief.pending)[:, [0, 0, 1]] / reach,
        join(belief.rate, belief.slow_rate, belief.rate_change) / speed,
    )
    openings = (join(belief.spool, belief.spool, belief.duty) * side - dead_band) / span
    hidden = join(
        directed * side,
        openings,
        join(belief.steady, belief.delay_doubt, belief.lag) / response,
        (join(response, belief.lag) / period).log(),
        (join(reach / 20, speed * period / span / 4) / fine).log(),
        belief.speed_doubt,
        belief.dead_band_doubt,
        dead_band,
        side,
    )
    gains = [6.7, 1, 2, 3, 0.7, 2, 4, 4, 20, 1.5, 10, 3, 0.33, 8, 2, 0.3, 1, 1, 1, 3, 25, 2, 1]
    hidden = (hidden * hidden.new_tensor(gains)).tanh()
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        hidden = (hidden @ weight + bias).tanh()

    # How much longer, at the estimated speed, the joint might run on than is predicted
    longest = (response + 2.3 * belief.delay_doubt) * (2 * belief.speed_doubt).exp()
    caution = longest + response * (belief.restraint - 1)
    authority = 1 / (1 + caution * caution / (2 * response * response))
    corrections = hidden @ weights[-1] + biases[-1]
    if prior.searches:
        # Unbounded, the network would learn to overrule the caution, which seldom pays on average.
        corrections = authority * 3 * (corrections / 3).tanh()
    haste, push, follow = split(authority * corrections, [1] * OUTPUTS)

    closing_time = (period + 0.5 * belief.lag + caution) * (-2 * (haste / 2).tanh()).exp()
    rate = blend(follow, belief.slow_rate, belief.rate)
    flow = ((rate + miss / closing_time) * (1 + belief.probe) / speed).clamp(-2, 2)
    opening = _opening_for(flow, belief.power + side * prior.power_shift, prior.bend)
    target = side * (dead_band - 0.1 * (-belief.probe).relu()).relu() + span * opening
    friction = belief.hysteresis / 2 * ((target - belief.spool) / 0.02).tanh()
    return target + friction + 0.3 * push * side * span


def _opening_for(flow: Any, power: Any, bend: float) -> Any:
    """The flow curve's inverse, with its S to first order."""
    cubic = flow * ((1 / power - 1) * (flow.abs().clamp(max=1) + TOE / 2).log()).exp()
    size = cubic.abs().clamp(max=1)
    return cubic / (1 + bend * (2 * size - 1) * (1 - size)).clamp(min=0.5)
