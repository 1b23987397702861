"""Moves one wheel in short pulses, trusting nothing that the config says of its sensor.

Angles here are the driver's, which may have any zero, scale and sign. Duty stays below
`faults.clear_duty`, so the driver does not take wrong wiring for a fault.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from agribot_description.sections.hardware import Hardware
from agribot_fmi_system.plant import Array, Samples
from agribot_rl.live import LiveError

PULSE = 0.4  # s
STEP = 0.04  # duty from one pulse of the search to the next
RESOLUTION = 0.011  # duty, of the dead band
_REPEATS = 3
_HINT = 0.25  # of the least motion: a change that is worth another pulse
_AVERAGE = 0.15  # s of readings that make one angle


class Valves(Protocol):
    joints: list[str]

    def hold(self, duty: Array, cycles: int) -> Samples: ...


@dataclass(frozen=True)
class FirstMotion:
    duty: float  # the least that was seen to move the wheel
    polarity: int  # 1 if the driver's angle grows under positive duty


def highest_duty(hardware: Hardware) -> float:
    return min(hardware.faults.clear_duty - 0.005, hardware.max_duty)


class Wheel:
    def __init__(self, valves: Valves, joint: str, hardware: Hardware) -> None:
        self.joint, self.hardware = joint, hardware
        self.index = valves.joints.index(joint)
        self.highest = highest_duty(hardware)
        self._valves, self._retreats = valves, _REPEATS
        self._settling = max(hardware.faults.motion_delay, 2 * hardware.coast_time)
        still = self.drive(0.0, 0.5).position
        self._angles = still.mean(axis=0)
        # The least change that counts as motion: above the noise, and a few steps of the reading.
        steps = min(3 / (hardware.reading.span or 1), 0.005)
        self._least = np.maximum(4 * still.std(axis=0), steps)

    @property
    def angle(self) -> float:
        return float(self._angles[self.index])

    @property
    def least_motion(self) -> float:
        return float(self._least[self.index])

    def reading(self, angle: float) -> float:
        """What the sensor gives when the driver says `angle`."""
        sensor = self.hardware.reading
        reading = (sensor.zero or 0.0) + sensor.sign * (sensor.span or 1.0) * angle
        return reading % sensor.wrap if sensor.wrap else reading

    def drive(self, duty: float, seconds: float) -> Samples:
        duties = np.zeros(len(self._valves.joints))
        duties[self.index] = duty
        return self._valves.hold(duties, max(1, round(seconds * self.hardware.update_rate)))

    def look(self) -> float:
        self._angles = self.drive(0.0, _AVERAGE).position.mean(axis=0)
        return self.angle

    def settle(self) -> Samples:
        """Counted from the last sample with a duty, as a busy computer sends its samples late."""
        parts, left = [], self._settling
        while left > 0:
            parts.append(part := self.drive(0.0, left))
            driven = np.flatnonzero(part.applied_duty[:, self.index])
            closed = (len(part.data) - 1 - driven[-1]) if len(driven) else math.inf
            left = self._settling - closed / self.hardware.update_rate
        self.look()
        return Samples(np.concatenate([part.data for part in parts]))

    def pulse(self, duty: float, seconds: float = PULSE) -> float:
        """Give the change of angle, once the wheel is at rest again."""
        duty = math.copysign(min(abs(duty), self.highest), duty)
        before = self._angles
        while not self._send(duty, seconds):
            self._retreat(duty)
            before = self._angles
        change = self._angles - before
        clear = np.abs(change) / self._least
        other = int(clear.argmax())
        if clear[other] > 3 and clear[self.index] < 1:
            raise LiveError(
                f"The valve of {self.joint} moves the sensor of {self._valves.joints[other]}. Swap "
                "their channels in the config, or their plugs."
            )
        return float(change[self.index])

    def _send(self, duty: float, seconds: float) -> bool:
        """Pulse until the result can be judged. False if the driver let nothing through."""
        start, passed = self.angle, 0
        for attempt in range(1, 2 * _REPEATS + 1):
            last = self.angle
            self.drive(0.0, 0.0)
            parts = self.drive(duty, seconds), self.settle()
            applied = np.concatenate([part.applied_duty[:, self.index] for part in parts])
            passed += int(np.count_nonzero(applied))
            if abs(self.angle - start) >= self.least_motion:
                return True
            # A coarse sensor needs several pulses to show a slow motion.
            if abs(self.angle - last) >= _HINT * self.least_motion:
                continue
            # On a busy computer a pulse can come out short, and must not pass for a vain one.
            whole = np.isclose(applied, duty).sum() >= 0.8 * seconds * self.hardware.update_rate
            if whole or attempt >= _REPEATS:
                break
        return passed > 0

    def _retreat(self, held: float) -> None:
        """Motion frees a duty that the driver withholds as unanswered, but not a soft stop."""
        angle = self.angle
        if self._retreats:
            self._retreats -= 1
            self._send(-held, PULSE)
        if abs(self.angle - angle) < self.least_motion:
            raise LiveError(
                f"The driver holds {self.joint} at a soft stop, as it takes the angle to be "
                f"{math.degrees(self.angle):.1f}°. If the wheel is about straight, set its "
                f"reading.zero to {self.reading(self.angle):.6g}; if that is set, raise its "
                "reading.span. Then launch again. An overloaded computer has the same effect, as "
                "commands that come late are dropped."
            )

    def find_motion(self) -> FirstMotion:
        """Directions alternate, so a wheel whose sensor is dead stays about where it is."""
        for duty in self._search():
            if abs(change := self.pulse(duty)) < self.least_motion:
                continue
            # A wheel that creeps, or was jolted, does not also come back on command.
            stronger = min(abs(duty) + STEP, self.highest)
            back = self.pulse(-math.copysign(stronger, duty))
            if abs(back) >= self.least_motion and back * change < 0:
                return FirstMotion(abs(duty), 1 if change * duty > 0 else -1)
            if abs(change) > 10 * self.least_motion:
                raise LiveError(
                    f"{self.joint} moves under a duty of {duty:+.2f}, but not back under the "
                    "opposite one. Check the other coil, and that the wheel is free."
                )
        raise LiveError(
            f"The sensor of {self.joint} shows no motion both ways up to a duty of "
            f"{self.highest:.2f}. If the wheel moved, check the sensor. If not, check the oil "
            "supply and the coils, or raise hardware.faults.clear_duty."
        )

    def _search(self) -> Iterator[float]:
        levels = [*np.arange(STEP, self.highest - 1e-6, STEP).tolist(), self.highest, self.highest]
        return (level * (-1) ** count for count, level in enumerate(levels))

    def dead_band(self, direction: int, motion: FirstMotion, least: float) -> float:
        """The highest duty, in one direction, under which a pulse moves less than `least`."""

        def moves(duty: float) -> bool:
            if self.pulse(direction * duty) * direction * motion.polarity >= least:
                return True
            # The driver withholds a duty that the sensor has not answered, until the wheel moves.
            for way in (-direction, direction):
                self.pulse(way * (motion.duty + STEP), PULSE)
            return False

        low, high = max(motion.duty - 2 * STEP, 0.0), motion.duty
        while not moves(high):
            if high >= self.highest:
                raise LiveError(
                    f"{self.joint} hardly moves under a duty of {direction * high:+.2f}. Check "
                    "that coil, or raise hardware.faults.clear_duty."
                )
            low, high = high, min(high + STEP, self.highest)
        while high - low > RESOLUTION:
            middle = (low + high) / 2
            low, high = (low, middle) if moves(middle) else (middle, high)
        return low

    def go_to(self, target: float, motion: FirstMotion) -> None:
        """To within about one pulse of an angle. Every pulse must bring it nearer."""
        direction = math.copysign(1, target - self.angle)
        duty, stride, retreats = motion.duty + STEP, 0.0, _REPEATS
        distance = abs(target - self.angle)
        while (left := direction * (target - self.angle)) > max(stride / 2, self.least_motion):
            stride = direction * self.pulse(direction * motion.polarity * duty)
            stalled = abs(stride) < self.least_motion and duty > motion.duty + 2 * STEP
            if stalled and retreats:
                # The driver may be withholding this duty. Motion the other way frees it.
                retreats -= 1
                back = -direction * self.pulse(-direction * motion.polarity * duty)
                stalled = back < self.least_motion
            if stalled or stride <= -self.least_motion:
                raise LiveError(
                    f"{self.joint} no longer follows its valve. Check its sensor, and that the "
                    "wheel is free."
                )
            if stride < min(distance / 6, left / 3):
                duty += STEP
