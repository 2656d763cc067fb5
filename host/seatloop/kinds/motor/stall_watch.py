"""Stall detection: tells a motor that doesn't respond to its duty from one holding a load.

It uses the firmware's integer duty steps, because it must trip on the same tick as the firmware.
"""

from math import ceil, floor, inf

from seatloop.kinds.motor import Motors
from seatloop_fw import wire

_STEPS = 1024
_SMOOTHING_TICKS, _CALMING_TICKS = 8, 16
_FLAT_OUT = 7 / 8  # of `max_duty`
_SLOWING = 7 / 8
_SAGGED = 0.25  # of the distance from neutral to an end


class StallWatch:
    def __init__(self, settings: Motors, effort_ticks: int, counts: int, position: float) -> None:
        """Start with the shaft at rest, as it is when the rig is armed."""
        self._progress_counts, self._effort_ticks = settings.progress_counts, effort_ticks
        self._effort = ceil(settings.effort_duty * _STEPS)
        self._flat_out = _FLAT_OUT * floor(settings.max_duty * _STEPS)
        self._mark_counts = counts
        # If the rig has sagged, the holding duty is unknown until the shaft has moved.
        self._settling_ticks = inf if abs(position) > _SAGGED else 0
        self._steady_sum = self._calm_sum = self._holding = self._flat_out_ticks = 0
        self._push = self._push_ticks = self._push_start = self._push_worst = 0
        self._push_early = self._grace_ticks = 0
        self._has_gained = False

    @property
    def calm_duty(self) -> float:
        """Smoothed twice, so that a noisy pot no longer shows in it."""
        return self._calm_sum // _CALMING_TICKS / _STEPS

    def step(self, counts: int, duty: float) -> int:
        """`duty` is positive where it should raise the count. Returns any reason to trip."""
        push = self._strain(counts, round(duty * _STEPS))
        if self._flat_out_ticks >= 4 * self._effort_ticks:
            return wire.STALLED  # catches a duty that reverses too often for the timeout below
        along, is_same_push = push * counts, push == self._push != 0
        if not is_same_push or along - self._push_worst >= self._progress_counts:
            self._push, self._push_ticks, self._has_gained = push, 0, is_same_push
            self._push_start = self._push_worst = along
            self._grace_ticks = 0
            return wire.NO_REASON
        if not self._has_gained:  # a reversing motor coasts at first; a later dip is noise
            self._push_worst = min(self._push_worst, along)
        self._push_ticks += 1
        self._allow_for_inertia(along)
        if self._push_ticks < self._effort_ticks + self._grace_ticks:
            return wire.NO_REASON
        went_back = self._push_start - along >= 2 * self._progress_counts
        return wire.WRONG_WAY if went_back else wire.STALLED

    def _allow_for_inertia(self, along: int) -> None:
        """Extend the timeout if the shaft gains or slows. A miswired motor speeds up instead."""
        quarter = self._effort_ticks // 4
        if along - self._push_worst >= self._progress_counts / 2:
            self._grace_ticks = 3 * quarter
        if self._push_ticks == quarter:
            self._push_early = along
        elif self._push_ticks == 2 * quarter:
            first, second = self._push_start - self._push_early, self._push_early - along
            if first >= self._progress_counts and second < _SLOWING * first:
                self._grace_ticks = 3 * quarter

    def _strain(self, counts: int, duty: int) -> int:
        """The sign of the duty if it is near its limit or well above the holding duty, else 0."""
        self._steady_sum += duty - self._steady_sum // _SMOOTHING_TICKS
        steady = self._steady_sum // _SMOOTHING_TICKS
        self._calm_sum += steady - self._calm_sum // _CALMING_TICKS
        if abs(counts - self._mark_counts) >= self._progress_counts:
            self._mark_counts, self._flat_out_ticks = counts, 0
            self._settling_ticks = self._effort_ticks
        # The holding duty is the duty at which the shaft came to rest, or any lower duty that has
        # held it still since.
        if self._settling_ticks:
            self._settling_ticks -= 1
            self._holding = steady
        else:
            self._holding = sorted((0, steady, self._holding))[1]

        way = -1 if duty < 0 else 1
        if max(way * duty, way * steady) >= self._flat_out:
            self._flat_out_ticks += 1
            return way
        return way * (abs(duty) - max(0, way * self._holding) >= self._effort)
