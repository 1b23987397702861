"""Corrects the observer's angle and valve by a reading.

When the joint stands although the model says that it moves, the filter stops learning, and a
trial addition to the dead band grows instead. That addition is kept only if the joint then moves,
so a frozen sensor or an end stop leaves the estimates as they were.
"""

import numpy as np

from agribot_rl.learning.fdpg.memory import DIAGONAL, SIZE, Memory, Watch
from agribot_rl.learning.fdpg.prior import Prior, Valve
from agribot_rl.learning.graph import Value, blend, join, split

MOTION, STALL = 5.5, 10.0  # deviations of noise: a move that is seen, and one that is missed
SURPRISE = 3.0  # deviations past which a reading is put down to a push from outside
STOPPING = 0.12  # s in which the reading comes to rest after a sudden stop
TRAVEL_ERROR = 0.05  # share of a period's travel that the model cannot explain
RINGING = 0.1  # share of a change in that travel by which the joint swings on its oil
NONLINEARITY = 0.15  # share of the variance from the parameters that linearising misses
WANDER = 0.2  # deviations of noise by which a joint may creep in a period
MEMORY = 15.0  # s of motion over which what was learnt fades
RELEARNING = 2.0  # 1/s, the rate of that fading while the model is plainly wrong
TRIAL = 1.2  # how boldly the trial addition grows
FASTEST_TRIAL = (1.0, 0.5)  # duty a second: as a rule, and for a policy that knew little
FIRST_TRIAL = 2.5  # tolerances that count as further error while a policy searches for its valve
LEAST_SPAN = 0.3  # of duty from the dead band to saturation, that it then counts on
UNEQUAL = 0.1  # how far the two dead bands may be apart with no evidence of it
LARGEST_CHANGE = np.array(Valve(9, 9, 9, 9, 0.04, 9, 9, 9))  # by one reading; 9 is no limit
# A speed that is taken as too low makes the joint overshoot, so that estimate falls only slowly.
LARGEST_FALL = np.array(Valve(0.04, 0.04, 9, 9, 0.04, 9, 9, 9))
BLOCKED = 1.5  # s of standing after a stall, from which the joint counts as blocked
_ROWS, _COLUMNS = np.divmod(np.arange(SIZE * SIZE), SIZE)


def correct(
    prior: Prior, before: Memory, measured: Value, driven: Value, jacobian: Value, resting: Value
) -> tuple[Memory, Value]:
    """The Kalman filter's step, given the sensor's travel, the actuator's and its derivative.

    Also gives 1 if the joint was seen to move.
    """
    pushed = before.slack + driven
    slack = pushed.clamp(-prior.backlash / 2, prior.backlash / 2)
    travel, taken_up = pushed - slack, slack - before.slack
    if prior.backlash:
        jacobian = jacobian * (travel.abs() / (driven.abs() + 1e-12))
    noise = before.noise
    innovation = measured - before.offset - travel
    ringing = (0.5 * before.ringing).clamp(min=(travel - before.travel).abs())

    spread = (before.covariance * jacobian[:, _COLUMNS.tolist()]) @ np.eye(SIZE)[_ROWS]
    cross = before.cross + spread
    unexplained = join(TRAVEL_ERROR * travel, WANDER * noise, 0.5 * taken_up)
    variance = (
        before.variance
        + (jacobian * (before.cross + cross + NONLINEARITY * spread)).total()
        + (unexplained * unexplained).total()
    )
    reading_variance = noise * noise + RINGING**2 * ringing * ringing
    squared = innovation * innovation
    ratio = (squared / (variance + reading_variance)).clamp(max=SURPRISE**2)
    total = (variance + reading_variance).clamp(min=squared / SURPRISE**2)

    unseen = before.unseen + measured
    # The first reading is not filtered yet, and noise must not pass for the end of a long stall.
    wary = is_stalled(prior, before).clamp(min=before.experience < 1)
    still = unseen.abs() < MOTION * noise * (1 + 0.6 * wary)
    owed = ((before.owed + travel) * still).clamp(-2 * STALL * noise, 2 * STALL * noise)
    overdue = (before.overdue + prior.period) * (owed.abs() > STALL * noise)
    # A stalled joint tells nothing about the valve, and its angle is simply the reading.
    learning = 1 - is_stalled(prior, before) * still
    cross = cross * learning
    left = reading_variance / total * learning
    gain = cross / total
    covariance = before.covariance - gain[:, _ROWS.tolist()] * cross[:, _COLUMNS.tolist()]
    covariance = (covariance + covariance[:, (_COLUMNS * SIZE + _ROWS).tolist()]) / 2

    moving = 1 - still
    misfit = blend(0.25 * moving, ratio, before.misfit)
    fading = (moving * prior.period * (1 / MEMORY + RELEARNING * (misfit / 3 - 1).relu())).clamp(
        max=0.5
    )
    # Noise alone makes three in four second differences larger than this.
    rough = (measured - before.measured).abs() > 0.75 * noise
    quiet = ringing < noise
    # While the valve is closed, creep and old shortfalls are forgotten.
    kept = 1 - min(4 * prior.period, 1) * resting
    # The last of a sudden stop's travel, with noise on top, must not pass for a new start.
    stopped = (overdue > STOPPING) * (1 - (before.overdue > STOPPING))
    change = gain * innovation
    if prior.searches:  # whose doubt can be far wider than the range in which the model is linear
        change = change.clamp(-LARGEST_FALL, LARGEST_CHANGE)
    after = before._replace(
        valve=(before.valve + change).clamp(prior.lowest, prior.highest),
        covariance=blend(fading, prior.drift.ravel(), covariance),
        cross=cross * (left * (1 - fading)),
        variance=reading_variance * (1 - left),
        offset=-(innovation * left),
        slack=slack,
        travel=travel,
        ringing=ringing,
        noise=(noise * (1 + 0.08 * quiet * (rough - 0.75))).clamp(prior.noise, 10 * prior.noise),
        measured=measured,
        experience=(before.experience + moving).clamp(max=1000),
        misfit=misfit,
        unseen=unseen * (still - stopped) * kept,
        owed=owed * kept,
        overdue=overdue,
    )
    return after, moving


def is_stalled(prior: Prior, memory: Memory) -> Value:
    delay = DIAGONAL[Valve._fields.index("delay")]
    return memory.overdue > memory.covariance[:, delay : delay + 1].sqrt() + 0.5 * prior.period


def unlearn_if_blocked(
    prior: Prior, memory: Memory, watch: Watch, error: Value, moving: Value
) -> tuple[Memory, Watch]:
    """A wide doubt lets the filter learn much between stalls. That is put back on trial."""
    counting = is_stalled(prior, memory).clamp(min=watch.standing > 0)
    standing = (watch.standing + prior.period * counting).clamp(max=2 * BLOCKED) * (1 - moving)
    blocked, proven = standing > BLOCKED, blend(moving, memory.valve, watch.proven)
    positive, negative = split((memory.valve - proven)[:, 2:4].relu(), [1, 1])
    memory = memory._replace(
        valve=blend(blocked, proven, memory.valve),
        trial=memory.trial + blocked * blend(error > 0, positive, -negative),
    )
    return memory, watch._replace(proven=proven, standing=standing)


def try_wider_dead_band(
    prior: Prior,
    before: Memory,
    after: Memory,
    valve: Valve,
    deviation: Valve,
    error: Value,
    moving: Value,
    late: Value | float,
    feared_delay: Value | float,
) -> tuple[Memory, Value]:
    """Also gives 1 if standing still has told nothing, as the joint seems to be blocked."""
    trial, never_moved = before.trial, before.experience < 1
    # A stall one way says nothing of the other, where the joint has not had the time to answer.
    stalled = is_stalled(prior, after) * (after.owed * error > 0)
    # Until the first motion, a reference that turns back must not interrupt the growth.
    stalled = stalled.clamp(min=never_moved * (trial.abs() > 0))
    positive = (trial + error * 1e-9) > 0
    dead_band = blend(positive, valve.dead_band_positive, valve.dead_band_negative)
    room = blend(positive, *prior.highest[2:4]) - dead_band
    # By the time that motion is seen, the addition has grown for a further response time.
    response = valve.delay + 2.3 * deviation.delay + valve.log_lag.exp() + prior.period
    if prior.searches:
        response = response.clamp(min=feared_delay + 2 * prior.period)
    speed = (valve.log_speed_positive + 2 * deviation.log_speed_positive).exp()
    span = blend(positive, *prior.saturation) - dead_band
    if prior.searches:
        span = span.clamp(min=LEAST_SPAN)
    bold = FIRST_TRIAL * (1 - before.sums[:, -1:]) if prior.searches else 0.0
    allowed = TRIAL * span * ((1 + bold) * prior.fine + error.abs())
    rate = (allowed / (speed * response * response)).clamp(max=FASTEST_TRIAL[prior.searches])
    growth = (prior.period * rate * stalled * (1 - late)).clamp(max=room.relu())

    answered = moving * (after.measured * trial > 0)
    kept = answered * (1 - late) * (room > 1e-3) * (trial.abs() - 0.5 * rate * response).relu()
    other = (kept - UNEQUAL).relu()
    if prior.searches:  # a dead band that is the wider one already need not grow as much
        gap = before.valve[:, 2:3] - before.valve[:, 3:4]
        other = (other - blend(positive, -gap, gap).relu()).relu()
    widening = join(blend(positive, kept, other), blend(positive, other, kept))
    to_dead_bands = np.eye(2, SIZE, 2)
    doubt = (widening * widening / 9).clamp(max=0.05**2)
    # A joint that has never moved has a wide dead band the other way too.
    carried = (trial.abs() - UNEQUAL).relu() * never_moved * (room > 1e-3)
    size = blend(trial * error > 0, trial.abs(), carried)
    # A joint that is driven back off a stop will return to it, and that is no answer to the trial.
    backed_off = moving * ((before.owed + after.travel) * trial < 0)
    in_vain = 1 - (room > 1e-3) * (trial * error > 0).clamp(min=trial.abs() < 1e-9)
    after = after._replace(
        valve=(after.valve + widening @ to_dead_bands).clamp(max=prior.highest),
        covariance=after.covariance + doubt @ (to_dead_bands @ np.eye(SIZE * SIZE)[DIAGONAL]),
        trial=(size + growth) * error.sign() * (1 - answered.clamp(min=backed_off)),
    )
    return after, in_vain
