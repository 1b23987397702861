"""Cuts logs into the pieces that are simulated.

Position integrates every error of the model, so one long run would fit the drift and little else.
A window is short, has an offset of its own, and is led into from rest, which lets the model's
hidden state catch up with the machine's before anything is compared.
"""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from agribot_fmi_system.plant import Array
from agribot_tools.calibration.fitting.log import Stretch

_WINDOW = 5.0  # s
_HELD_OUT_EVERY = 4
_HELD_OUT_LENGTHS = (12.0, 60.0)  # s: room for a few predictions, and for many
_LONGEST_RECALL = 10.0  # s
_FEWEST_READINGS = 4


@dataclass(frozen=True, eq=False)
class Piece:
    """The readings of a stretch from `first` up to `last`."""

    stretch: Stretch
    first: int
    last: int

    @property
    def at(self) -> Array:
        return self.stretch.at[self.first : self.last]

    @property
    def position(self) -> Array:
        return self.stretch.position[self.first : self.last]

    @property
    def duty(self) -> Array:
        return self.stretch.duty[int(self.at[0]) : math.ceil(self.at[-1])]

    @property
    def duty_at_readings(self) -> Array:
        return self.stretch.duty[np.minimum(self.at.astype(int), len(self.stretch.duty) - 1)]

    @property
    def duration(self) -> float:
        return float(self.at[-1] - self.at[0]) * self.stretch.period

    def part(self, first: int, last: int) -> "Piece":
        return Piece(self.stretch, self.first + first, self.first + last)

    def cut(self, longest: float) -> list["Piece"]:
        """Into equal parts of at most about this many seconds."""
        count = max(1, math.ceil(self.duration / longest - 0.05))
        ends = np.searchsorted(self.at, np.linspace(self.at[0], self.at[-1], count + 1)).tolist()
        ends[-1] = len(self.at)
        return [
            self.part(first, last)
            for first, last in itertools.pairwise(ends)
            if last - first >= _FEWEST_READINGS
        ]


@dataclass(frozen=True, eq=False)
class Window:
    """A run from rest, and the readings to compare it with."""

    start: float  # as the sensor reads it
    duty: Array
    at: Array  # cycles after the start of the run
    position: Array
    inputs: Mapping[str, Array] = field(default_factory=dict)
    last_direction: float = 0.0  # of the motion before the run, which took up any backlash

    def lead_in(self) -> "Window":
        """The run up to its first reading."""
        end = int(self.at[0]) + 1
        inputs = {name: values[:end] for name, values in self.inputs.items()}
        return dataclasses.replace(self, duty=self.duty[:end], at=self.at[:1], inputs=inputs)


def whole(stretches: Sequence[Stretch]) -> list[Piece]:
    return [Piece(stretch, 0, len(stretch.at)) for stretch in stretches]


def cut(pieces: Sequence[Piece], longest: float) -> list[Piece]:
    return [part for piece in pieces for part in piece.cut(longest)]


def staggered(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces in windows, and again in windows that run from the middle of one to the next.

    A window's free offset hides most of the error of a move near its edge. With both sets, every
    move counts about equally.
    """
    found = []
    for piece in pieces:
        parts = piece.cut(_WINDOW)
        edges = [piece.first, *((part.first + part.last) // 2 for part in parts), piece.last]
        found += parts + [Piece(piece.stretch, *ends) for ends in itertools.pairwise(edges)]
    return [part for part in found if len(part.at) >= _FEWEST_READINGS]


def travel_by_duty(piece: Piece) -> Array:
    """How far the joint moved under each of 21 levels of duty, beyond its sensor's noise."""
    step = max(1, round(0.2 / piece.stretch.interval))
    travel = np.maximum(np.abs(np.diff(piece.position[::step])) - 4 * piece.stretch.noise, 0.0)
    return np.histogram(piece.duty_at_readings[::step][:-1], 21, (-1.0, 1.0), weights=travel)[0]


def hold_out(stretches: Sequence[Stretch]) -> tuple[list[Piece], list[Piece]]:
    """Pieces to fit, and every fourth to judge by.

    The pieces are shorter where the fit would otherwise lose a level of duty, as in single steps.
    """
    duration = sum(stretch.duration for stretch in stretches)
    length = min(float(np.clip(duration / 16, *_HELD_OUT_LENGTHS)), max(duration / 8, 1.0))
    while True:
        pieces = cut(whole(stretches), length)
        phase, loses_a_level = _best_phase(np.array(list(map(travel_by_duty, pieces))))
        if not loses_a_level or length < 1.5:
            fitted = [piece for i, piece in enumerate(pieces) if i % _HELD_OUT_EVERY != phase]
            return _joined(fitted), pieces[phase::_HELD_OUT_EVERY]
        length /= 2


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """Neighbours as one piece, since each cut costs a lead-in and hides a slow error."""
    joined = list(pieces[:1])
    for piece in pieces[1:]:
        if piece.stretch is joined[-1].stretch and piece.first == joined[-1].last:
            joined[-1] = Piece(piece.stretch, joined[-1].first, piece.last)
        else:
            joined.append(piece)
    return joined


def _best_phase(travel: Array) -> tuple[int, bool]:
    """The first piece to hold out, by travel[piece, level], and whether that takes a level."""
    total = travel.sum() + 1e-12
    held = np.array(
        [travel[phase::_HELD_OUT_EVERY].sum(axis=0) for phase in range(_HELD_OUT_EVERY)]
    )
    lost = held / (travel.sum(axis=0) + 0.01 * total)
    idle = held.sum(axis=1) < 0.1 * total
    phase = int(np.lexsort(((lost**4).sum(axis=1), idle))[0])
    return phase, bool(lost[phase].max() > 0.8)


def spans_where(piece: Piece, chosen: np.ndarray) -> list[Piece]:
    """The runs of a piece's readings that a mask chooses."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    parts = [piece.part(first, last) for first, last in edges.tolist()]
    return [part for part in parts if len(part.at) >= _FEWEST_READINGS and part.duration > 0.2]


def settled(pieces: Sequence[Piece], lead: float) -> list[Piece]:
    """Without the start of a stretch that begins in motion, whose causes were not recorded."""
    left = []
    for piece in pieces:
        if _begins_in_motion(piece.stretch):
            first = int(np.searchsorted(piece.at, lead / piece.stretch.period))
            piece = piece.part(first, len(piece.at))
        if len(piece.at) >= _FEWEST_READINGS:
            left.append(piece)
    return left


def _begins_in_motion(stretch: Stretch) -> bool:
    """A step in the first row, from rest, moves the joint later and then far more."""
    instant, soon, later = (
        np.ptp(stretch.position[: np.searchsorted(stretch.at, time / stretch.period) + 1])
        for time in (0.06, 0.25, 0.5)
    )
    least = 6 * stretch.noise + 1e-4 * np.ptp(stretch.position)
    return bool(soon > least and instant > 0.05 * later + 2 * stretch.noise)


def short_windows(pieces: Sequence[Piece], lead: float) -> list[Window]:
    """Windows to fit, each with at most one reading in a cycle."""
    return [_thinned(window(part, lead)) for part in cut(pieces, _WINDOW)]


def _thinned(full: Window) -> Window:
    _, cycle, count = np.unique(np.round(full.at), return_inverse=True, return_counts=True)
    at, position = (np.bincount(cycle, signal) / count for signal in (full.at, full.position))
    return dataclasses.replace(full, at=at, position=position)


def window(piece: Piece, lead: float) -> Window:
    """Of the piece's own readings, only the first bears on the run."""
    stretch = piece.stretch
    begin = max(0, int(piece.at[0] - lead / stretch.period))
    recalled = _recalled(stretch, begin)
    cycles = np.append(recalled, np.arange(begin, max(math.ceil(piece.at[-1]), begin + 1)))
    newest = min(int(np.searchsorted(stretch.at, begin)), piece.first)
    past = stretch.position[max(0, newest - round(60 / stretch.interval)) : newest + 1]
    elsewhere = past[np.abs(past - past[-1]) > 6 * stretch.noise]
    return Window(
        float(past[-1]),
        stretch.duty[cycles],
        piece.at - begin + len(recalled),
        piece.position,
        {name: values[cycles] for name, values in stretch.inputs.items()},
        float(np.sign(past[-1] - elsewhere[-1])) if len(elsewhere) else 0.0,
    )


def _recalled(stretch: Stretch, begin: int) -> np.ndarray:
    """A spool with hysteresis remembers from which side its duty came. The cycles that tell it."""
    earliest = max(0, begin - round(_LONGEST_RECALL / stretch.period))
    past = stretch.duty[earliest : begin + 1]
    elsewhere = np.flatnonzero((np.abs(past - past[-1]) > 0.2) | (np.abs(past) < 0.02))
    last = earliest + (int(elsewhere[-1]) if len(elsewhere) else 0)
    return np.arange(max(0, last - round(0.3 / stretch.period)), last)


def telling(windows: Sequence[Window], cycles: float) -> list[Window]:
    """About this many cycles, from windows that together cover the most levels of duty."""
    lengths = np.array([window.at[-1] - window.at[0] for window in windows])
    if lengths.sum() <= cycles:
        return list(windows)
    levels = np.array(
        [np.histogram(window.duty[int(window.at[0]) :], 41, (-1.0, 1.0))[0] for window in windows]
    )
    covered, chosen = np.zeros(levels.shape[1]), list[int]()
    while lengths[chosen].sum() < cycles:
        gain = np.log1p((covered + levels) / 10).sum(axis=1)
        gain[chosen] = -1.0
        chosen.append(int(gain.argmax()))
        covered += levels[chosen[-1]]
    return [windows[index] for index in sorted(chosen)]
