"""Weighs the fits of one arming, look by look, until a fault is clear."""

from collections.abc import Sequence

import numpy as np

from seatloop.judge.motion.fitting import GAINS, Fit
from seatloop.judge.motion.slopes import Array
from seatloop.judge.motion.stories import Story, tell, whole_rig_story
from seatloop.profile import Profile

BAFFLING = (
    "The rig didn't move as it was commanded, and no single fault explains how. Run `seatloop "
    "calibrate` with the IMU firmly fixed, check the measurements in [rig], and run `seatloop "
    "doctor`."
)
# Motion smaller than these, as RMS change over a span, could be lost in a dead band or backlash.
_LEAST_TRAVEL = 0.015
_AMPLE_TRAVEL = 3 * _LEAST_TRAVEL
_LEAST_TURN_DEG = 0.1
_CLEARLY_BETTER = 1 / 3
_BETTER = 1 / 2
_WELL_EXPLAINED = 0.08
_FAIRLY_EXPLAINED = 0.2
_NO_BETTER = 1.25
_RARITY = 0.06  # of the motion, counted against a wrong scale, since a jam is the likelier fault
_ALARMED_LOOKS = 2
_MISSCALED_LOOKS = 6  # a jam that has only just begun looks like a short actuator for a while
_BAFFLED_LOOKS = 12


class Inquiry:
    def __init__(self, profile: Profile, stories: Sequence[Story]) -> None:
        self.finding = ""
        """What is wrong and what to do, once that is clear. More looks may sharpen it."""
        self.suspects: list[int] = []
        """The stories that the finding names."""
        self.has_followed = False
        self.ruled_out = np.arange(len(stories)) == 0
        self._profile, self._stories = profile, stories
        self._is_scaled = np.array([story.scaled_leg is not None for story in stories])
        self._margins = np.where(self._is_scaled, _BETTER, _CLEARLY_BETTER)
        self._alarmed_looks = self._misscaled_looks = self._baffled_looks = 0
        self._evidence = np.zeros((2, len(stories)))
        self._scaled_evidence = 0.0
        self._witnesses = 0

    @property
    def is_uneasy(self) -> bool:
        """Whether the latest look saw a fault, which more looks may confirm."""
        return bool(self._alarmed_looks or self._misscaled_looks or self._baffled_looks)

    def forget_doubts(self) -> None:
        self._alarmed_looks = self._misscaled_looks = self._baffled_looks = self._witnesses = 0
        self._evidence[:], self._scaled_evidence = 0, 0

    def look(self, fits: Sequence[Fit]) -> None:
        """Take the fits of the latest rows, with the longest window last."""
        alarming = [fit for fit in fits if (self._better(fit) & ~self._is_scaled).any()]
        is_misscaled = self._is_misscaled(fits[-1])
        self._alarmed_looks = self._alarmed_looks + 1 if alarming else 0
        self._misscaled_looks = self._misscaled_looks + 1 if is_misscaled else 0
        witnesses = alarming or ([fits[-1]] if is_misscaled else [])
        for fit in witnesses:
            doubts_deg = np.hypot(fit.doubts_deg(), _RARITY * fit.felt_deg * self._is_scaled)
            self._evidence += np.log([doubts_deg, fit.heave_misses()])
            self._scaled_evidence += np.log(fit.scaled_miss_deg / fit.misses_deg[1:].min())
            self._witnesses += 1
        if self._alarmed_looks >= _ALARMED_LOOKS or self._misscaled_looks >= _MISSCALED_LOOKS:
            self._diagnose(witnesses[-1])
        elif not witnesses:
            self._note_sound([fit for fit in fits if _is_telling(fit)])

    def conclude(self) -> None:
        """With no more to come, doubts that nothing has answered decide."""
        if not self.has_followed and self._baffled_looks >= _BAFFLED_LOOKS / 3:
            self.finding = self.finding or BAFFLING

    def _better(self, fit: Fit) -> Array:
        """Which stories fit so much better than a sound rig that it can't be chance."""
        if fit.misses_deg[0] < _WELL_EXPLAINED * fit.felt_deg:
            return np.zeros(len(self._stories), bool)  # one move can fit "reversed, delayed" too
        is_clear = fit.misses_deg < self._margins * fit.lenient_miss_deg
        # Else a sound rig would need two oddities, where this story needs only its one fault.
        is_simpler = fit.usual_misses_deg < self._margins * fit.misses_deg[0]
        return np.asarray(
            is_clear & (fit.stakes >= _LEAST_TRAVEL * (1 + self._is_scaled))
            | is_simpler & (fit.stakes >= _AMPLE_TRAVEL)
        )

    def _is_misscaled(self, fit: Fit) -> bool:
        if (self._better(fit) & (fit.misses_deg < _FAIRLY_EXPLAINED * fit.felt_deg)).any():
            return True
        return _is_off_scale(fit) and fit.asked_travel >= _AMPLE_TRAVEL

    def _note_sound(self, fits: list[Fit]) -> None:
        followed = [fit for fit in fits if _has_followed(fit)]
        for fit in followed:
            is_worse = fit.misses_deg > fit.misses_deg[0] / self._margins
            self.ruled_out |= is_worse & (fit.stakes >= _LEAST_TRAVEL)
        if followed:
            self.forget_doubts()
            self.has_followed = True
            if _is_exemplary(followed[-1]):
                followed[-1].teach()
        elif fits and fits[0].asked_travel >= _AMPLE_TRAVEL:
            self._baffled_looks += 1
            if self._baffled_looks >= _BAFFLED_LOOKS:
                self.finding = self.finding or BAFFLING

    def _diagnose(self, fit: Fit) -> None:
        evidence = np.exp(self._evidence / self._witnesses)
        margin = 1 / _NO_BETTER if self._alarmed_looks else _NO_BETTER
        if _is_off_scale(fit) and np.exp(self._scaled_evidence / self._witnesses) < margin:
            self.finding = tell([whole_rig_story(self._profile, fit.share)], fit.share)
            return
        left = np.arange(1, len(self._stories))
        for misses in evidence:
            left = left[misses[left] <= _NO_BETTER * misses[left].min()]
        self.suspects = list(left[~self._is_scaled[left]]) or sorted(left, key=evidence[0].item)
        leg = self._stories[self.suspects[0]].scaled_leg
        share = None if leg is None else fit.share_of(leg, self.suspects[0])
        self.finding = tell([self._stories[index] for index in self.suspects], share)


def _is_telling(fit: Fit) -> bool:
    return fit.asked_deg >= _LEAST_TURN_DEG and fit.asked_travel >= _LEAST_TRAVEL


def _has_followed(fit: Fit) -> bool:
    is_alike = fit.lenient_miss_deg < fit.felt_deg / 2 and not _is_off_scale(fit)
    return is_alike or _is_exemplary(fit)


def _is_off_scale(fit: Fit) -> bool:
    """Whether the whole rig moved as commanded, but for a gain that no sound rig has."""
    most_deg = min(_FAIRLY_EXPLAINED * fit.felt_deg, fit.lenient_miss_deg / _NO_BETTER)
    return not GAINS[0] <= fit.share <= GAINS[1] and fit.scaled_miss_deg < most_deg


def _is_exemplary(fit: Fit) -> bool:
    """Whether no fault could be learnt as the IMU's alignment from this fit."""
    if not GAINS[0] <= fit.share <= GAINS[1]:
        return False
    if fit.scaled_miss_deg < min(
        _FAIRLY_EXPLAINED * fit.felt_deg, _BETTER * fit.misses_deg[1:].min()
    ):
        return True
    doubts_deg = fit.doubts_deg()
    is_best = doubts_deg[0] <= _NO_BETTER * doubts_deg[1:].min()
    return bool(is_best) and fit.lenient_miss_deg < _FAIRLY_EXPLAINED * fit.felt_deg
