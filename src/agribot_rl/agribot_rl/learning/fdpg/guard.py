"""Limits the overshoot on a valve that changes suddenly, for a policy that searches for its valve.

No reading can show a change before the valve's delay has passed. So what is commanded meanwhile
must be safe if the dead band has narrowed, and travel that is late counts as still on its way.
"""

import math
from typing import NamedTuple

from agribot_rl.learning.fdpg.memory import Memory, Watch
from agribot_rl.learning.fdpg.prior import Prior, Valve
from agribot_rl.learning.fdpg.timing import faint_travel
from agribot_rl.learning.graph import Value, blend

NARROWING = 0.15  # duty by which a dead band may suddenly narrow
OVERSHOOT = 2.4  # tolerances that this may cause, if the rest of the model is right
REFUTING = 1.0  # tolerances of its travel that must fail to come, to rule most of it out
STALE = 1.0  # s after which it is possible again
FASTER = 0.1  # share by which travel may be more than is predicted,
FASTER_BY_MISFIT = 0.15  # and the further share for each unit of misfit
USUAL_MISFIT = 1.3  # beyond this
LATENESS = 0.35  # s of stall after which late travel is no longer expected
DEBT_MEMORY = 0.5  # s over which it fades while the joint moves
USUAL_DEBT = 0.3  # tolerances of it that are the model's usual error
REASSURANCE = (0.04, 0.6)  # s a second by which the feared delay falls, and more in brisk motion
BRISK = 0.7  # change from one period to the next, over the faintest travel whose timing tells
GOOD_MISFIT = 3.0  # under which brisk motion bears the model out
ROUGHNESS_MEMORY = 2.0  # s of motion


class Risk(NamedTuple):
    late: Value  # travel that is overdue, but may yet come
    narrow: Valve  # the valve, if its dead bands have just narrowed
    pending: Value  # that valve's, at worst
    roughness: Value  # the lasting misfit: about 1 on a machine that the model suits
    delay: Value  # s, the longer of the estimate and the feared delay


def watched(prior: Prior, watch: Watch, memory: Memory, moving: Value) -> Watch:
    """With the last period's shortfall of travel, and its misfit."""
    debt = watch.debt * math.exp(-prior.period / DEBT_MEMORY) + memory.travel - memory.measured
    share = moving * (prior.period / (ROUGHNESS_MEMORY + prior.period))
    return watch._replace(
        debt=debt * memory.sums[:, -1:] * (memory.overdue < LATENESS),
        roughness=blend(share, memory.misfit, watch.roughness),
    )


def reassured(prior: Prior, watch: Watch, memory: Memory, valve: Valve) -> Watch:
    """In slow or smooth motion, a wrong dead band or speed can pass for a short delay."""
    brisk = memory.ringing > BRISK * faint_travel(prior, valve)
    rate = REASSURANCE[0] + REASSURANCE[1] * brisk * (memory.misfit < GOOD_MISFIT)
    fall = prior.period * rate * memory.sums[:, -1:]  # once the search has ended
    return watch._replace(feared_delay=(watch.feared_delay - fall).relu())


def late_travel(prior: Prior, watch: Watch) -> Value:
    return watch.debt - watch.debt.clamp(-USUAL_DEBT * prior.fine, USUAL_DEBT * prior.fine)


def narrowed(valve: Valve, watch: Watch) -> Valve:
    narrowing = NARROWING * (1 - watch.ruled_out)
    return valve._replace(
        dead_band_positive=(valve.dead_band_positive - narrowing).relu(),
        dead_band_negative=(valve.dead_band_negative - narrowing).relu(),
    )


def at_worst(travel: Value, misfit: Value) -> Value:
    """A model that has just been surprised is trusted less."""
    return travel * (1 + FASTER + FASTER_BY_MISFIT * (misfit - USUAL_MISFIT).clamp(0, 3))


def refuted(
    prior: Prior, watch: Watch, delay: Value, travel: Value, measured: Value, error: Value
) -> Watch:
    """`travel` is the narrowed valve's in the last period."""
    # Only a clear shortfall counts, since the speed may be off too.
    missing = (travel.abs() - 1.4 * measured.abs()).relu()
    possible = 1 - watch.ruled_out * math.exp(-prior.period / STALE)
    ruled_out = 1 - possible * (missing / (-REFUTING * prior.fine)).exp()
    # Nothing is ruled out while the joint runs ahead of the model.
    ruled_out = ruled_out * (watch.debt * error.sign() > -2 * USUAL_DEBT * prior.fine)
    # A new step starts with nothing ruled out, and its first readings are of older commands.
    away = (watch.away + prior.period).clamp(max=100) * (error.abs() > OVERSHOOT * prior.fine)
    return watch._replace(away=away, ruled_out=ruled_out * (1 - (away > 0) * (away < delay)))


def largest_duty(
    prior: Prior, risk: Risk, speeds: Value, wanted: Value, spool: Value, duty: Value
) -> Value:
    """The most in `duty`'s direction with which the narrowed valve stops near `wanted` travel."""
    valve, positive = risk.narrow, duty > 0
    edge = blend(positive, valve.dead_band_positive, valve.dead_band_negative)
    span = blend(positive, *prior.saturation) - edge
    speed, lag = blend(positive, speeds[:, :1], speeds[:, 1:]), valve.log_lag.exp()
    room = duty.sign() * (wanted - risk.pending - risk.late) + OVERSHOOT * prior.fine
    farthest = (edge + span * room / (speed * (prior.period + lag / 2))).relu()
    # In one period the spool covers only a part of its way to the duty.
    way = (farthest - duty.sign() * spool).relu() * (room > 0)
    return farthest + way / ((prior.period / lag).exp() - 1)
