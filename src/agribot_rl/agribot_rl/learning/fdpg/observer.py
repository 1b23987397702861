"""Estimates a joint's angle and its valve from duty and angle alone, as part of a policy's graph.

It is an extended Kalman filter. The model's spool answers the duty at once, and its past is kept.
The delay then only says which part of that past has reached the sensor, and the rest is travel
that is still to come.
"""

from typing import NamedTuple

import numpy as np

from agribot_rl.learning.fdpg import guard
from agribot_rl.learning.fdpg.kalman import (
    BLOCKED,
    UNEQUAL,
    correct,
    try_wider_dead_band,
    unlearn_if_blocked,
)
from agribot_rl.learning.fdpg.memory import DIAGONAL, SIZE, Memory, Watch, first_watch
from agribot_rl.learning.fdpg.prior import Prior, Valve
from agribot_rl.learning.fdpg.search import Motion, Sums, first_sums, restarted, search
from agribot_rl.learning.fdpg.surrogate import TOE
from agribot_rl.learning.fdpg.timing import Timing, check_timing, faint_travel
from agribot_rl.learning.graph import Value, blend, join, split

# A closed valve's spool decays to zero. Its flow is summed between these shares of its position.
_COAST_EDGES = np.array([1.0, 0.92, 0.8, 0.65, 0.45, 0.2, 0.04])
_COAST_SHARES = (_COAST_EDGES[1:] + _COAST_EDGES[:-1]) / 2
COAST = len(_COAST_SHARES)


class Estimate(NamedTuple):
    valve: Valve  # with the trial addition
    deviation: Valve
    speed: Value  # [positive, negative] at this angle
    pending: Value  # travel still to come if the valve closes now
    pending_by_spool: Value  # its derivative by the present spool position, and by the past ones
    spool_kept: Value  # the derivative of the new spool positions by the one before
    risk: guard.Risk | None = None  # for a policy that searches


def observe(
    prior: Prior, before: Memory, angle: Value, measured: Value, duty: Value, error: Value
) -> tuple[Memory, Estimate]:
    """One period has passed under `duty`, in which the reading changed by `measured`.

    `error` is what the policy has been trying to remove, and 0 while it rests.
    """
    valve = _with_trial(before.valve, before.trial)
    deviation = Valve(*split(before.covariance[:, DIAGONAL].sqrt(), [1] * SIZE))
    lag = valve.log_lag.exp()
    (spool, by_lag, by_hysteresis), kept = _move_spool(prior, before, valve, lag, duty)
    # The spool's positions: while it would coast to the centre, and then in the past
    samples = join(spool[:, :1] * _COAST_SHARES, spool[:, 1:])
    flow, slope, flow_by = _flow(prior, valve, deviation, _speed(prior, valve, angle), samples)

    if prior.searches:
        watch = Watch(*split(before.watch, [len(part) for part in first_watch(prior)]))
        # After a stall as long as the longest delay, the cause is another.
        watching = before.sums[:, -1:] * (before.overdue < Valve(*prior.highest).delay)
        timing = check_timing(
            prior, watch.misses * watching, flow[:, COAST:], measured, valve, deviation
        )
        suspect = timing.suspect * watching
        valve = valve._replace(delay=blend(suspect, timing.delay, valve.delay))

    arrived, arrived_by_delay = _arrived(prior, valve, deviation, samples)
    moved = arrived * flow
    driven, forward = moved.total(), (moved * (samples > 0)).total()
    by_past = (arrived * slope)[:, COAST:]
    by_valve = Valve(
        log_speed_positive=forward,
        log_speed_negative=driven - forward,
        dead_band_positive=(arrived * flow_by[0]).total(),
        dead_band_negative=(arrived * flow_by[1]).total(),
        delay=(arrived_by_delay * flow).total(),
        log_lag=(by_past * by_lag[:, 1:]).total(),
        power=(arrived * flow_by[2]).total(),
        hysteresis=(by_past * by_hysteresis[:, 1:]).total(),
    )
    jacobian = join(*by_valve)
    if prior.searches:
        jacobian = jacobian * ((before.sums[:, -1:] - suspect) * (watch.standing < BLOCKED))
    steering = error.sign().abs()
    after, moving = correct(prior, before, measured, driven, jacobian, 1 - steering)
    late: Value | float = 0.0
    feared_delay: Value | float = 0.0
    if prior.searches:
        watch = guard.reassured(prior, guard.watched(prior, watch, after, moving), after, valve)
        feared_delay = watch.feared_delay
        # Where the valve should be well open, a stall is first put down to a longer delay.
        owing = (driven.abs() > faint_travel(prior, valve)) + (watch.debt.abs() > prior.fine)
        # A reading that jumps is a sensor that has come back, and no answer to a trial.
        jumped = measured.abs() > prior.fine + 2 * driven.abs()
        late = (suspect + watching * owing + jumped).clamp(max=1)
    after, in_vain = try_wider_dead_band(
        prior, before, after, valve, deviation, error, moving, late, feared_delay
    )
    if prior.searches:
        motion = Motion(measured, after.noise, moving, steering, 1 - in_vain)
        after = _guided_by_search(prior, after, spool[:, 1:], motion)
        after, watch = _retimed(after, watch, timing, suspect * moving)
        after, watch = unlearn_if_blocked(prior, after, watch, error, moving)

    # The past was computed with the old parameters.
    change = Valve(*split(after.valve - before.valve, [1] * SIZE))
    spool = spool + by_lag * change.log_lag + by_hysteresis * change.hysteresis
    woven = join(spool, by_lag, by_hysteresis)
    order = np.arange(woven.width).reshape(3, -1).T
    after = after._replace(
        spool=woven[:, order[0].tolist()], past=woven[:, order[1 : -prior.parts].ravel().tolist()]
    )

    valve = _with_trial(after.valve, after.trial)
    if prior.searches:  # of two delays, the longer is the safe one to steer by
        valve = valve._replace(delay=valve.delay.clamp(min=suspect * timing.delay))
    speed = _speed(prior, valve, angle)
    flow, slope, _ = _flow(prior, valve, deviation, speed, samples)
    coasting = np.pad(np.log(_COAST_EDGES[:-1] / _COAST_EDGES[1:]), (0, prior.samples))
    times = _on_its_way(prior, valve, deviation, samples, 0)[0] + lag * coasting
    pushed = after.slack + (times * flow).total()
    pending = pushed - pushed.clamp(-prior.backlash / 2, prior.backlash / 2)
    to_spools = np.eye(samples.width, spool.width, 1 - COAST)
    to_spools[:COAST, 0] = _COAST_SHARES
    estimate = Estimate(valve, deviation, speed, pending, (times * slope) @ to_spools, kept)
    if not prior.searches:
        return after, estimate

    narrow = guard.narrowed(valve, watch)
    flow = _flow(prior, narrow, deviation, speed, samples)[0]
    most = guard.at_worst((times * flow).total(), after.misfit)
    longest = valve.delay.clamp(min=watch.feared_delay)
    risk = guard.Risk(guard.late_travel(prior, watch), narrow, most, watch.roughness, longest)
    watch = guard.refuted(prior, watch, valve.delay, (arrived * flow).total(), measured, error)
    return after._replace(watch=join(*watch)), estimate._replace(risk=risk)


def _on_its_way(
    prior: Prior, valve: Valve, deviation: Valve, samples: Value, periods_ago: int
) -> tuple[Value, Value]:
    """For each sample, the seconds of its flow that had not yet reached the sensor, and their
    derivative by the delay. The edge is blurred by the delay's doubt."""
    step = prior.period / prior.parts
    index = np.arange(-COAST, prior.samples) - periods_ago * prior.parts
    within = step * ((index >= 0) & (index < prior.samples - prior.parts))
    yet_to_happen = step * ((index < 0) & (np.arange(len(index)) >= COAST))
    lateness = valve.delay + (prior.filter_lag - (index + 0.5) * step)
    if prior.delay_shift:
        lateness = lateness + prior.delay_shift * samples.sign()
    blur = ((0.4 * step) ** 2 + 0.3 * deviation.delay * deviation.delay).sqrt()
    share = (lateness / blur).sigmoid()
    seconds = share * within
    return seconds + yet_to_happen, seconds * (1 - share) / blur


def _arrived(prior: Prior, valve: Valve, deviation: Valve, samples: Value) -> tuple[Value, Value]:
    """The seconds of each sample's flow that reached the sensor in the last period, and their
    derivative by the delay."""
    now, earlier = (_on_its_way(prior, valve, deviation, samples, ago) for ago in (0, 1))
    return earlier[0] - now[0], earlier[1] - now[1]


def _guided_by_search(prior: Prior, memory: Memory, past: Value, motion: Motion) -> Memory:
    sums = Sums(*split(memory.sums, [len(part) for part in first_sums(prior)]))
    sums, found = search(prior, sums, past, motion)
    start, covariance = restarted(prior, found)
    seen = motion.moving * memory.measured / prior.period
    fastest = memory.fastest.clamp(min=join(seen, -seen))
    # The dead band may be narrower in a direction that has not been tried.
    start = start - (fastest < 0.2 * fastest[:, [1, 0]]) @ (0.8 * UNEQUAL * np.eye(2, SIZE, 2))
    return memory._replace(
        valve=blend(found.taken, start.clamp(prior.lowest, prior.highest), memory.valve),
        covariance=blend(found.taken, covariance, memory.covariance),
        cross=memory.cross * (1 - found.taken),
        trial=memory.trial * (1 - found.taken),
        sums=join(*sums),
        fastest=fastest,
    )


def _retimed(memory: Memory, watch: Watch, timing: Timing, taken: Value) -> tuple[Memory, Watch]:
    """With the new delay where that is taken, and then wary as a novice is."""
    is_delay = np.eye(SIZE)[Valve._fields.index("delay")]
    former = memory.valve @ is_delay[:, None]
    watch = watch._replace(feared_delay=watch.feared_delay.clamp(min=taken * former))
    memory = memory._replace(
        valve=blend(taken * is_delay, timing.delay, memory.valve),
        covariance=memory.covariance + taken * timing.variance * np.diag(is_delay).ravel(),
        experience=blend(taken, memory.experience.clamp(max=20), memory.experience),
    )
    # The new delay accounts for the travel that was late.
    return memory, watch._replace(misses=timing.misses, debt=watch.debt * (1 - taken))


def _with_trial(valve: Value, trial: Value) -> Valve:
    sides = np.zeros((2, SIZE))
    sides[0, 2] = sides[1, 3] = 1
    return Valve(*split(valve + join(trial, -trial).relu() @ sides, [1] * SIZE))


def _speed(prior: Prior, valve: Valve, angle: Value) -> Value:
    linkage = prior.linkage
    place = ((angle - linkage.middle) / linkage.half_span).clamp(-1, 1)
    level = join(valve.log_speed_positive, valve.log_speed_negative)
    return (level + place * (linkage.tilt + place * linkage.arch)).exp()


def _move_spool(
    prior: Prior, before: Memory, valve: Valve, lag: Value, duty: Value
) -> tuple[tuple[Value, Value, Value], Value]:
    """The spool and its two derivatives: at present, and then in each part of the past."""
    spool, by_lag, by_hysteresis = split(before.spool, [1, 1, 1])
    times = np.append(1, (np.arange(prior.parts)[::-1] + 0.5) / prior.parts) * prior.period
    lags = times / lag
    pull = duty - spool
    # Friction holds the spool until the pull on it passes half the hysteresis.
    stroke = pull.sign() * (pull.abs() - valve.hysteresis / 2).relu()
    decay = (-lags).exp()
    done = (1 - decay) * stroke.sign().abs()
    kept = 1 - done
    new = (
        spool + stroke * done,
        by_lag * kept - stroke * decay * lags,
        by_hysteresis * kept - pull.sign() / 2 * done,
    )
    older = (before.past[:, list(range(first, before.past.width, 3))] for first in range(3))
    spool, by_lag, by_hysteresis = (join(*pair) for pair in zip(new, older, strict=True))
    return (spool, by_lag, by_hysteresis), decay


def _started(prior: Prior, side: Value) -> Value:
    """For each sample, 1 if the valve had by then been open on that side for the start delay."""
    wait = max(1, round(prior.start_delay * prior.parts / prior.period))
    # A coasting spool's samples count as the newest of the past, and the oldest as lasting.
    ages = np.arange(side.width).clip(COAST)[:, None] + np.arange(1, wait + 1)
    earlier = np.eye(side.width)[ages.clip(max=side.width - 1)].sum(axis=1).T
    return side @ earlier * side > wait - 0.5


def _flow(
    prior: Prior, valve: Valve, deviation: Valve, speeds: Value, spool: Value
) -> tuple[Value, Value, tuple[Value, Value, Value]]:
    """The speed at each spool position, its slope, and its derivatives by the two dead bands and
    the power."""
    positive = spool > 0
    dead_band = blend(positive, valve.dead_band_positive, valve.dead_band_negative)
    span = (blend(positive, *prior.saturation) - dead_band).clamp(min=0.04)
    speed = blend(positive, speeds[:, :1], -speeds[:, 1:])
    power = valve.power + blend(positive, prior.power_shift, -prior.power_shift)
    # The mean over the dead band's doubt, so that the filter can learn of one that is narrower.
    doubt = 0.5 * (deviation.dead_band_positive + deviation.dead_band_negative)
    blur = dead_band.clamp(1e-4, doubt)
    beyond = spool.abs() - dead_band
    if prior.start_delay:
        speed = speed * _started(prior, (beyond > 0) * spool.sign())
    share = (0.5 + beyond / (2 * blur)).clamp(0, 1)
    opening = ((blur * share * share).clamp(min=beyond) / span).clamp(max=1)
    rest = 1 - opening
    arch = prior.bend * opening * rest
    cubic = opening + arch * (opening - rest)
    toed = cubic + TOE
    logarithm = toed.log()
    scale = speed * ((power - 1) * logarithm).exp()
    flow = scale * cubic
    gradient = (power * cubic + TOE) / toed * (6 * arch + (1 - prior.bend))
    signed_slope = scale * gradient * share / span * (rest > 0)
    by_dead_band = -(signed_slope * rest)
    by_positive = by_dead_band * positive
    return flow, signed_slope.abs(), (by_positive, by_dead_band - by_positive, flow * logarithm)
