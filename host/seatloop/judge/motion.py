"""Whether the rig follows its command, by the IMU on it. docs/checking.md has the method."""

from dataclasses import dataclass
from math import degrees, hypot
from typing import Literal

import numpy as np

from seatloop.board.records import TickRecord
from seatloop.judge.feedback import FeedbackWatch
from seatloop.judge.fitting import ROW_S, SPAN_ROWS, Fit, Fitter
from seatloop.judge.lag import MOST_LAG_ROWS, LagMeter
from seatloop.judge.slipping import ROWS as SLIP_ROWS
from seatloop.judge.slipping import SlipFinder
from seatloop.judge.slopes import Array
from seatloop.judge.stories import stories_of, tell
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.samples import GRAVITY_MPS2
from seatloop.states import Source
from seatloop.ticks import RunStart
from seatloop_fw import wire

_LOOK_ROWS = 12
_WINDOW_ROWS = (40, 200)
_METERED_ROWS = 288
_KEPT_ROWS = _METERED_ROWS + _LOOK_ROWS + MOST_LAG_ROWS
_FIRST_PULSE_ROWS = 25  # skipped: a servo moved while unpowered may still be returning
_BLIND_S = 0.05
# Motion smaller than these, as RMS change over a span, could be lost in a dead band or backlash.
_LEAST_TRAVEL = 0.015
_LEAST_TURN_DEG = 0.1
_CLEARLY_BETTER = 1 / 3
_WELL_EXPLAINED = 0.08
_NO_BETTER = 1.25
_BAFFLED_LOOKS = 12
_BAFFLING = (
    "The rig didn't move as it was commanded, and no single fault explains how. Run `seatloop "
    "calibrate` with the IMU firmly fixed, check the measurements in [rig], and run `seatloop "
    "doctor`."
)


@dataclass(frozen=True)
class MotionVerdict:
    verdict: Literal["follows", "wrong", "unmeasured"]
    lag_ms: float | None
    rms_error_deg: float | None
    message: str


class MotionJudge:
    def __init__(
        self, profile: Profile, start: RunStart, reference: ReferenceBoard, *, has_imu: bool
    ) -> None:
        self.wrong_from_tick: int | None = None
        self.complaint = ""
        """What is wrong and what to do, as soon as it is known."""
        self._reference, self._age_s = reference, start.scales.age_s
        self._why_not = _why_not(profile, start, has_imu)
        self._feedback = profile.actuators.part(FeedbackWatch, ".judging")(profile, reference)
        self._stories = stories_of(profile)
        self._fitter = Fitter(profile.rig, self._stories)
        # A traction-loss slide also yaws the IMU, and no fault hypothesis models that.
        self._heeds_yaw = not profile.extras.traction_loss
        self._fitter.turns_deg[:, 2] *= self._heeds_yaw
        top_stride = profile.rig.speed_limit / profile.rig.travel * ROW_S
        self._slips = (
            SlipFinder(self._fitter.turns_deg, top_stride) if profile.actuators.homes else None
        )
        self._lag = LagMeter()
        self._leg_count = profile.leg_count
        self._tick_s = 1 / profile.board.rate_hz
        self._row_ticks, self._blind_ticks = profile.ticks(ROW_S), profile.ticks(_BLIND_S)
        self._tick = self._read_tick = -1
        self._commanded = list(start.positions)
        self._sums = [0.0] * 4  # of the rates and the upward acceleration
        self._models: Array | None = None
        self._rows: list[tuple[Array, list[float]]] = []
        self._kept = (np.empty(0), np.empty(0))
        self._good_rows = self._unmetered_rows = 0
        self._was_armed = self._has_followed = False
        self._alarmed_looks = self._baffled_looks = 0
        self._ruled_out = np.arange(len(self._stories)) == 0
        self._evidence = np.zeros((2, len(self._stories)))
        self._witnesses = 0

    def take(self, record: TickRecord) -> None:
        """A tick that the reference has just taken."""
        supervisor = self._reference.supervisor
        is_driving = supervisor.driving and supervisor.is_engaged
        if is_driving:
            self._feedback.take(record.inputs)
        is_next, self._tick = record.tick == self._tick + 1, record.tick
        if self._why_not:
            return
        if record.outputs:
            self._commanded = record.outputs.positions
        if record.inputs.flags & wire.IMU_READ:
            self._read_tick = record.tick
        is_blind = record.tick - self._read_tick > self._blind_ticks
        if not is_driving or is_blind or not is_next:
            self._break_off()
        self._was_armed |= is_driving

        inertial, sums = self._reference.inertial, self._sums
        roll, pitch, yaw = inertial.rates_radps
        yaw *= self._heeds_yaw
        rise = hypot(*inertial.force_mps2) - GRAVITY_MPS2
        self._sums = [sums[0] + roll, sums[1] + pitch, sums[2] + yaw, sums[3] + rise]
        if is_driving and not is_blind and record.tick % self._row_ticks == 0:
            self._add_row()

    def explain_trip(self, code: int) -> str | None:
        """If the board stopped because a motor didn't follow, make that the verdict. Else None."""
        if message := self._feedback.explain_trip(code):
            self._complain(message)
        return message

    def conclude(self) -> MotionVerdict:
        self._break_off()
        if self._baffled_looks >= _BAFFLED_LOOKS / 3 and not self._has_followed:
            self._complain(self.complaint or _BAFFLING)
        return self.so_far()

    def so_far(self) -> MotionVerdict:
        lag_rows, rms_deg = self._lag.best() if self._lag.rows else (0.0, None)
        rms_deg = rms_deg and round(rms_deg, 3)
        if self.complaint:
            return MotionVerdict("wrong", None, rms_deg, self.complaint)
        if not self._has_followed or rms_deg is None:
            return MotionVerdict("unmeasured", None, None, self._excuse())
        lag_ms = round(1000 * max(0.0, lag_rows * ROW_S - self._age_s), 1)
        message = (
            f"The rig follows its command, {lag_ms:.0f} ms late and within {rms_deg:.2f} degrees "
            f"RMS over {self._lag.rows * ROW_S:.0f} s."
        )
        if unseen := [self._stories[index].claim for index in np.flatnonzero(~self._ruled_out)]:
            others = f", or {len(unseen) - 1} like it" if unseen[1:] else ""
            message += f' This input could not have shown the fault "{unseen[0]}"{others}.'
        return MotionVerdict("follows", lag_ms, rms_deg, message)

    def _excuse(self) -> str:
        if self._why_not:
            cause = self._why_not
        elif not self._was_armed:
            cause = "it was never armed"
        elif self._tick - self._read_tick > self._blind_ticks:
            cause = "the IMU stopped giving readings"
        else:
            cause = "too little was asked of it"
        message = f"The rig's motion is unmeasured, because {cause}."
        return f"{message} {self._feedback.account()}".rstrip() if self._why_not else message

    def _add_row(self) -> None:
        commanded = np.array(self._commanded[: self._leg_count])
        is_first, self._models = self._models is None, self._fitter.follow(self._models, commanded)
        self._rows += [(self._models, self._sums)] * (_KEPT_ROWS if is_first else 1)
        self._good_rows = -_FIRST_PULSE_ROWS if is_first else self._good_rows + 1
        self._unmetered_rows += self._good_rows > 0
        if self._good_rows > 0 and self._good_rows % _LOOK_ROWS == 0:
            self._look()

    def _break_off(self) -> None:
        if self._unmetered_rows >= 2 * _LOOK_ROWS:
            self._meter(*self._arrays())
        self._models, self._unmetered_rows, self._rows = None, 0, []

    def _arrays(self) -> tuple[Array, Array]:
        """The latest rows: each model's lifts, and what was felt."""
        if self._rows:
            models, sums = zip(*self._rows[-_KEPT_ROWS:], strict=True)
            per_sum = [degrees(self._tick_s)] * 3 + [self._tick_s]
            lifts, felt = self._fitter.lifts(np.array(models)), np.multiply(sums, per_sum)
            if (new := len(felt)) < _KEPT_ROWS:
                lifts = np.concatenate([self._kept[0][new:], lifts])
                felt = np.concatenate([self._kept[1][new:], felt])
            self._kept, self._rows = (lifts, felt), []
        return self._kept

    def _meter(self, lifts: Array, felt: Array) -> None:
        # The first model has full speed and almost no lag, so it stands for the command itself.
        self._lag.add(lifts[:, 0] @ self._fitter.turns_deg, felt[:, :3], self._unmetered_rows)
        self._unmetered_rows = 0

    def _look(self) -> None:
        """Look for faults in a short window, to find them early, and a long one, for slow moves."""
        lifts, felt = self._arrays()
        if self._unmetered_rows >= _METERED_ROWS:
            self._meter(lifts, felt)
        rows = self._good_rows - SPAN_ROWS
        if rows < _WINDOW_ROWS[0]:
            return
        counts = sorted({min(rows, window) for window in _WINDOW_ROWS})
        fits = [self._fitter.fit(lifts, felt, count) for count in counts]
        alarming = [fit for fit in fits if _is_alarming(fit)]
        self._alarmed_looks = self._alarmed_looks + 1 if alarming else 0
        for fit in alarming:
            self._evidence += np.log([fit.misses_deg, fit.heave_misses()])
            self._witnesses += 1
        if self._alarmed_looks >= 2:
            self._complain(self._likeliest())
        elif not alarming:
            self._note_sound([fit for fit in fits if _is_telling(fit)])
        is_due = self._good_rows + _FIRST_PULSE_ROWS >= SLIP_ROWS and not self.complaint
        if self._slips and is_due and (slip := self._slips.find(lifts, felt[:, :3])):
            self._complain(slip)

    def _note_sound(self, fits: list[Fit]) -> None:
        followed = [fit for fit in fits if fit.misses_deg[0] < fit.felt_deg / 2]
        for fit in followed:
            is_worse = fit.misses_deg > fit.misses_deg[0] / _CLEARLY_BETTER
            self._ruled_out |= is_worse & (fit.stakes >= _LEAST_TRAVEL)
        if followed:
            self._has_followed, self._baffled_looks = True, 0
        elif fits and fits[0].asked_travel >= 3 * _LEAST_TRAVEL:
            self._baffled_looks += 1
            if self._baffled_looks >= _BAFFLED_LOOKS:
                self._complain(self.complaint or _BAFFLING)

    def _likeliest(self) -> str:
        left = np.arange(1, len(self._stories))
        for misses in np.exp(self._evidence / self._witnesses):
            left = left[misses[left] <= _NO_BETTER * misses[left].min()]
        return tell([self._stories[index] for index in left])

    def _complain(self, message: str) -> None:
        self.complaint = message
        if self.wrong_from_tick is None:
            self.wrong_from_tick = self._tick


def _is_telling(fit: Fit) -> bool:
    return fit.asked_deg >= _LEAST_TURN_DEG and fit.asked_travel >= _LEAST_TRAVEL


def _is_alarming(fit: Fit) -> bool:
    if fit.misses_deg[0] < _WELL_EXPLAINED * fit.felt_deg:
        return False  # one smooth move can fit "reversed and delayed" even better
    is_better = fit.misses_deg < _CLEARLY_BETTER * fit.misses_deg[0]
    return bool((is_better & (fit.stakes >= _LEAST_TRAVEL)).any())


def _why_not(profile: Profile, start: RunStart, has_imu: bool) -> str:
    reasons = {
        "the IMU was the input": start.source in (Source.IMU, Source.INJECTED_IMU),
        "the outputs were off": not start.outputs_enabled,
        "there is no IMU on it": profile.imu.off_rig or not has_imu,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")
