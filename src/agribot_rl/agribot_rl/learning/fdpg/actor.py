"""The policy that FDPG trains, as an ONNX graph: observer, law, and the rules for when to rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx

from agribot_controllers.policy import SIGNALS
from agribot_rl.learning.fdpg.guard import Risk, largest_duty
from agribot_rl.learning.fdpg.law import SHAPES, Belief, Layers, law
from agribot_rl.learning.fdpg.memory import Memory, first_memory
from agribot_rl.learning.fdpg.observer import Estimate, observe
from agribot_rl.learning.fdpg.prior import Prior
from agribot_rl.learning.graph import Graph, Value, blend, join, split

# The columns of the output "estimates", in s, duty and rad/s
ESTIMATES = "delay dead_band_positive dead_band_negative speed_positive speed_negative"
# Deviations of noise: the error under which the valve closes, as a rule and after a search,
REST = (1.5, 1.0)
WAKE = 2.0  # and how many times that opens it again
QUIET = 0.3  # s for which the reference must have been steady before the valve closes
PATIENCE = 6.0  # response times of hunting near the target, after which those errors have doubled
LOOSEST = 0.3  # of the error that counts as settled: the most that they grow to
SWINGS = 4.0  # recent reversals under a steady reference at which the law has slowed markedly
CALMING = 15.0  # response times over which those are forgotten
PROBE_PERIOD = 0.9  # s, longer than the longest delay of the wide family
SEARCHING = 0.7  # response times by which the law slows until the search has found the valve
FIRST_RESTRAINT = 1.5  # and further ones, until the joint has first moved
UNTRIED_DOUBT = 0.8  # share by which a speed far above any yet seen may be more than is predicted
RISK = 2.0  # times the error that counts as settled: the overshoot that such doubt may cause
NOVICE = 60.0  # periods of motion for which a policy that knew little of its valve holds back
ROUGH = 1.5  # the lasting misfit from which it steers more gently, and rests further off
LONG_DELAY = 0.5  # s. With a shorter one, it holds back less.

# Slopes of the last five references, newest first: three, and then the one before each of them
_SLOPES = np.array(
    [
        [1, -1, 0, 0, 0],
        [0, 1, -1, 0, 0],
        [0.5, 0, -0.5, 0, 0],
        [0, 1, -1, 0, 0],
        [0, 0, 1, -1, 0],
        [0, 0, 0.5, 0, -0.5],
    ]
).T


class Conduct(NamedTuple):
    """What the policy remembers of its task, beside the observer's memory."""

    started: Value
    position: Value
    velocity: Value
    references: Value  # the last four
    steady: Value  # s since the reference last changed
    hunting: Value  # response times spent near the target with the valve open
    awake: Value  # 0 while the valve is closed for rest
    error: Value  # that it last acted on
    side: Value  # on which the valve was last open
    swings: Value
    phase: Value  # of the probing pulses


class Decision(NamedTuple):
    duty_cycle: Value
    next_state: Value
    estimates: Value
    # For the learner
    belief: Value
    pending_by_spool: Value
    spool_kept: Value


def _first_state(prior: Prior) -> list[np.ndarray]:
    conduct = [np.zeros(4 if name == "references" else 1) for name in Conduct._fields]
    return [*conduct, *first_memory(prior)]


def state_size(prior: Prior) -> int:
    return sum(map(len, _first_state(prior)))


def decide(
    prior: Prior,
    signals: Sequence[Value],
    state: Value,
    weights: Sequence[Any],
    biases: Sequence[Any],
    cautious: bool = True,
) -> Decision:
    """A state of zeros is a joint at rest, of which only the prior is known.

    The network practises without the cautions of a policy that searches. It would otherwise learn
    to push against them.
    """
    position, velocity, reference, applied = signals
    first, fresh = _first_state(prior), 1 - state[:, :1]
    parts = split(state + fresh * np.concatenate(first), [len(part) for part in first])
    before, memory = Conduct(*parts[: len(Conduct._fields)]), Memory(*parts[len(Conduct._fields) :])
    # The filtered reading is position - filter_lag * velocity. Angles are subtracted first, since
    # float32 is coarse beside their differences.
    change = (position - before.position) - prior.filter_lag * (velocity - before.velocity)
    memory, estimate = observe(prior, memory, position, change * (1 - fresh), applied, before.error)
    valve, deviation = estimate.valve, estimate.deviation

    references = join(reference, before.references + fresh * reference)
    slopes = (references - reference) @ (_SLOPES / prior.period)
    rate, earlier_rate, slow_rate = split(_minmod(slopes[:, :3], slopes[:, 3:]), [1, 1, 1])
    error = (reference - position) + prior.filter_lag * velocity - memory.offset
    unchanged = slopes[:, :1].abs() * prior.period < memory.noise
    now = _conduct(prior, before, memory, estimate, error, slow_rate, unchanged)

    restraint, probe = now.swings * now.swings / SWINGS**2, 0 * now.phase
    pending = estimate.pending
    if risk := estimate.risk:
        now, wariness, probe = _explore(prior, now, memory, estimate, risk, error, cautious)
        restraint = restraint + wariness + 0.5 * (risk.roughness - ROUGH).relu()
        # Doubt may close the valve, but not open it further or the other way.
        wanted = error + rate * valve.delay
        doubt = wariness.clamp(memory.overdue > 0, 1)
        pending = blend(doubt, _minmod(pending, wanted), pending)
        margin = risk.late + (_margin(prior, memory, estimate, risk, error) if cautious else 0)
        pending = pending + _minmod(margin, wanted - pending)

    positive = error > 0
    belief = Belief(
        error=error,
        pending=pending,
        spool=memory.spool[:, :1],
        duty=applied,
        rate=rate,
        slow_rate=slow_rate,
        rate_change=rate - earlier_rate,
        steady=now.steady,
        speed_positive=estimate.speed[:, :1],
        speed_negative=estimate.speed[:, 1:],
        dead_band_positive=valve.dead_band_positive,
        dead_band_negative=valve.dead_band_negative,
        delay=valve.delay,
        lag=valve.log_lag.exp(),
        power=valve.power,
        hysteresis=valve.hysteresis,
        speed_doubt=blend(positive, deviation.log_speed_positive, deviation.log_speed_negative),
        dead_band_doubt=blend(positive, deviation.dead_band_positive, deviation.dead_band_negative),
        delay_doubt=deviation.delay,
        restraint=restraint,
        probe=probe,
        awake=now.awake,
    )
    duty = now.awake * law(prior, belief, weights, biases).clamp(-1, 1)
    if risk and cautious:
        limit = largest_duty(prior, risk, estimate.speed, wanted, belief.spool, duty)
        # Until the search has ended, there is no dead band that could narrow.
        limit = limit + (1 - memory.sums[:, -1:])
        duty = duty.clamp(-limit, limit)
    now = now._replace(
        started=fresh.clamp(min=1),
        position=position,
        velocity=velocity,
        references=references[:, :-1],
    )
    return Decision(
        duty_cycle=duty,
        next_state=join(*now, *memory),
        estimates=join(memory.valve[:, [4, 2, 3]], memory.valve[:, :2].exp()),
        belief=join(*belief),
        pending_by_spool=estimate.pending_by_spool,
        spool_kept=estimate.spool_kept,
    )


def _conduct(
    prior: Prior,
    before: Conduct,
    memory: Memory,
    estimate: Estimate,
    error: Value,
    rate: Value,
    unchanged: Value,
) -> Conduct:
    """Whether to rest, and how much the joint has been swinging."""
    valve = estimate.valve
    response = valve.delay + valve.log_lag.exp() + prior.period
    share = prior.period / response
    steady = ((before.steady + prior.period) * unchanged).clamp(max=100)
    miss = (error - estimate.pending).abs()
    # A joint that cannot be placed finely is left in peace a little further off.
    hunting = before.hunting + share * blend(before.awake, miss < prior.fine, -0.1)
    # So is one that has been held for long, and only creeps.
    held = (0.2 * steady / response).clamp(max=1.4 * PATIENCE)
    if estimate.risk:  # and one that the model does not suit, such as one with much play
        held = (held + PATIENCE * (estimate.risk.roughness - ROUGH).relu()).clamp(max=5 * PATIENCE)
    hunting = (hunting * unchanged).clamp(held, 5 * PATIENCE)
    least = REST[prior.searches] * memory.noise
    tolerance = (least * (1 + hunting * hunting / PATIENCE**2)).clamp(
        max=least.clamp(min=LOOSEST * prior.fine)
    )
    away = (miss + rate.abs() * response).clamp(min=error.abs())
    awake = away > tolerance * blend(before.awake, 1, WAKE)
    awake = awake.clamp(min=before.awake * (steady < QUIET))

    spool = memory.spool[:, :1]
    opened = (spool > valve.dead_band_positive + 0.03) - (-spool > valve.dead_band_negative + 0.03)
    reversal = (opened * before.side < 0) * (steady > response)
    return before._replace(
        steady=steady,
        hunting=hunting,
        awake=awake,
        error=error * awake,
        side=blend(opened.abs(), opened, before.side),
        swings=(before.swings - share / CALMING * (before.swings + 0.1)).relu() + reversal,
    )


def _explore(
    prior: Prior,
    now: Conduct,
    memory: Memory,
    estimate: Estimate,
    risk: Risk,
    error: Value,
    cautious: bool,
) -> tuple[Conduct, Value, Value]:
    """For a valve of which little was known: also gives the law's restraint and its probe."""
    trusted, moved = memory.sums[:, -1:], memory.experience > 0
    # Steady motion would not show the delay. Pulses do, at the same mean speed.
    searching = moved * (1 - trusted)
    phase = (now.phase + prior.period / PROBE_PERIOD) * searching * (now.phase < 1)

    # The flow curve is known only as far as it has been tried, and less so the other way.
    wanted = _wanted_speed(prior, estimate, error).clamp(max=1.25 * estimate.speed[:, :1])
    untried = ((wanted / _tried_speed(memory, error)).sqrt() - 1.1).clamp(0, 2.5)
    # With a short delay, a wrong speed is seen before it can do harm.
    stake = blend(trusted, (1.4 * risk.delay / LONG_DELAY - 0.25).clamp(0.1, 1), 1)
    untried = blend(moved, stake * untried, FIRST_RESTRAINT)

    novice = (memory.misfit / 4 - 1).relu()
    if cautious:
        novice = novice + 2 * stake * (1 - memory.experience / NOVICE).relu()
    now = now._replace(phase=phase)
    return now, untried + blend(trusted, novice, SEARCHING), searching * (2 * (phase > 0.5) - 1)


def _margin(prior: Prior, memory: Memory, estimate: Estimate, risk: Risk, error: Value) -> Value:
    """Travel by which to aim short, since what is on its way may be more than is predicted.

    With a long delay, a whole step is commanded before any of it is seen.
    """
    deviation = estimate.deviation
    wanted = (1.5 * _wanted_speed(prior, estimate, error)).clamp(max=estimate.speed[:, :1])
    untried = (1 - _tried_speed(memory, error) / (wanted + 1e-9)).relu()
    doubt = deviation.log_speed_positive + deviation.log_speed_negative + UNTRIED_DOUBT * untried
    excess = doubt.clamp(max=1) * estimate.pending
    excess = excess + (risk.delay - estimate.valve.delay) * memory.measured / prior.period
    return excess - excess.clamp(-RISK * prior.fine, RISK * prior.fine)


def _wanted_speed(prior: Prior, estimate: Estimate, error: Value) -> Value:
    return error.abs() / (estimate.valve.delay + prior.period)


def _tried_speed(memory: Memory, error: Value) -> Value:
    forward, back = split(memory.fastest, [1, 1])
    return blend(error > 0, forward, back).clamp(min=(forward + back) / 5) + 1e-9


def _minmod(one: Value, other: Value) -> Value:
    """The smaller of two values if they agree in sign, and otherwise zero."""
    return one.clamp(other.clamp(max=0), other.relu())


def training_graph(prior: Prior) -> onnx.ModelProto:
    """One decision, with the network's weights as inputs and all of `Decision` as outputs."""
    graph = Graph()
    signals = [graph.input(name, 1) for name in SIGNALS]
    state = graph.input("state", state_size(prior))
    shapes = list(enumerate(SHAPES))
    weights = [graph.input(f"weight{i}", width, rows) for i, (rows, width) in shapes]
    biases = [graph.input(f"bias{i}", width, 1) for i, (_, width) in shapes]
    return graph.model(decide(prior, signals, state, weights, biases, cautious=False)._asdict())


def policy_graph(prior: Prior, layers: Layers) -> onnx.ModelProto:
    """One control step. At a high control rate, most steps only hold the last decision."""
    graph, size = Graph(), state_size(prior)
    *measured, applied = (graph.input(name, 1) for name in SIGNALS)
    network = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]
    if prior.hold == 1:
        decision = decide(prior, [*measured, applied], graph.input("state", size), *network)
        duty, next_state = decision.duty_cycle, decision.next_state
    else:
        state, wait, duty_sum, held = split(graph.input("state", size + 3), [size, 1, 1, 1])
        due, duty_sum = wait < 0.5, duty_sum + applied
        decision = decide(prior, [*measured, duty_sum / prior.hold], state, *network)
        waiting = 1 - due
        duty = due * decision.duty_cycle + waiting * held
        next_state = join(
            due * decision.next_state + waiting * state,
            wait - 1 + due * prior.hold,
            waiting * duty_sum,
            duty,
        )
    outputs = {"duty_cycle": duty, "next_state": next_state, "estimates": decision.estimates}
    model = graph.model(outputs)
    onnx.helper.set_model_props(model, {"estimates": ESTIMATES})
    return model
