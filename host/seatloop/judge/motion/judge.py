"""Whether the rig follows its command, by the IMU on it. docs/checking.md has the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import degrees, hypot
from operator import add
from typing import Literal

import numpy as np

from seatloop.board.records import TickRecord
from seatloop.judge.motion.feedback import FeedbackWatch
from seatloop.judge.motion.fitting import ROW_S, SPAN_ROWS, Fit, Fitter
from seatloop.judge.motion.inquiry import Inquiry
from seatloop.judge.motion.lag import MOST_LAG_ROWS, LagMeter
from seatloop.judge.motion.leaning import ROWS as LEAN_ROWS
from seatloop.judge.motion.leaning import LeanFinder
from seatloop.judge.motion.slipping import ROWS as SLIP_ROWS
from seatloop.judge.motion.slipping import SlipFinder
from seatloop.judge.motion.slopes import Array
from seatloop.judge.motion.stories import stories_of
from seatloop.profile import Profile
from seatloop.profile.extras import Belt
from seatloop.reference.board import ReferenceBoard
from seatloop.samples import GRAVITY_MPS2
from seatloop.ticks import RunStart
from seatloop.ticks.states import Source
from seatloop_fw import wire

_LOOK_ROWS = 12
_WINDOW_ROWS = (40, 200)
_METERED_ROWS = 288
_KEPT_ROWS = _METERED_ROWS + _LOOK_ROWS + MOST_LAG_ROWS
_FIRST_PULSE_ROWS = 25  # skipped: a servo moved while unpowered may still be returning
_BLIND_S = 0.05
_UNSEEN = "This input could not have shown the fault"
_TRIP_FREE_S = 5.0  # of driving, that clear a motor's trip where there is no IMU to do it


@dataclass(frozen=True)
class MotionVerdict:
    verdict: Literal["follows", "wrong", "unmeasured"]
    lag_ms: float | None
    rms_error_deg: float | None
    message: str

    @property
    def blind_spot(self) -> str:
        """The message's sentence on what the input couldn't have shown, if it has one."""
        return "".join(self.message.partition(_UNSEEN)[1:])


@dataclass
class Lapse:
    """The fault that was found in one arming."""

    tick: int
    message: str
    suspects: list[int]
    """The stories that must be ruled out before the rig follows again."""


class MotionJudge:
    def __init__(
        self, profile: Profile, start: RunStart, reference: ReferenceBoard, *, has_imu: bool
    ) -> None:
        self.lapses: list[Lapse] = []
        self.complaint = ""
        """What is wrong and what to do, from when it is known until the rig follows again."""
        self.is_alarmed = False
        """Whether a fault has been found since the rig was last armed."""
        self.is_excused = False
        """Set it while the actuators may still be waking. It lapses once they have followed."""
        self._profile, self._reference, self._age_s = profile, reference, start.scales.age_s
        self._why_not = _why_not(profile, start, has_imu)
        self._feedback = profile.actuators.part(FeedbackWatch, ".judging")(profile, reference)
        self._stories = stories_of(profile)
        self._fitter = Fitter(profile, self._stories)
        top_stride = profile.rig.speed_limit / profile.rig.travel * ROW_S
        self._slips = SlipFinder(self._fitter.turns_deg, top_stride)
        self._inquiry = Inquiry(profile, self._stories)
        self._leans = LeanFinder(profile, self._fitter)
        self._lag = LagMeter()
        self._leg_count = profile.leg_count
        extras = profile.extras.fitted().values()
        self._slides_m = np.array([e.travel / 1000 * (not isinstance(e, Belt)) for e in extras])
        self._tick_s = 1 / profile.board.rate_hz
        self._row_ticks, self._blind_ticks = profile.ticks(ROW_S), profile.ticks(_BLIND_S)
        self._tick = self._read_tick = self._armed_tick = -1
        self._commanded = list(start.positions)
        self._sums = [0.0] * 7  # of the rates, the upward acceleration and the force
        self._models: Array | None = None
        self._rows: list[tuple[Array, list[float]]] = []
        self._kept = (np.empty(0), np.empty(0))
        self._good_rows = self._unmetered_rows = 0
        self._is_armed = self._was_engaged = self._has_followed = False
        self._ruled_out = self._inquiry.ruled_out.copy()

    def take(self, record: TickRecord, *, is_obeyed: bool = True) -> None:
        """A tick that the reference has just taken, and whether its positions were passed on."""
        supervisor = self._reference.supervisor
        is_driving = supervisor.driving and supervisor.is_engaged
        is_next, self._tick = record.tick == self._tick + 1, record.tick
        if supervisor.driving and not self._is_armed:
            self._begin_arming()
        self._is_armed = supervisor.driving
        if is_driving:
            self._feedback.take(record.inputs)
        if self._why_not:
            if is_driving and (self._tick - self._armed_tick) * self._tick_s > _TRIP_FREE_S:
                self.complaint = ""
            return
        if record.outputs:
            self._commanded = record.outputs.positions
        if record.inputs.flags & wire.IMU_READ:
            self._read_tick = record.tick
        is_seen = is_driving and is_obeyed and record.tick - self._read_tick <= self._blind_ticks
        if not is_seen or not is_next:
            self._break_off()
        self._was_engaged |= is_driving

        force = self._reference.inertial.force_mps2
        if self._is_armed and not is_driving and self._profile.actuators.homes:
            self._leans.take_homing(force)
        felt = (*self._reference.inertial.rates_radps, hypot(*force) - GRAVITY_MPS2, *force)
        self._sums = list(map(add, self._sums, felt))
        if is_seen and record.tick % self._row_ticks == 0:
            self._add_row()

    def explain_trip(self, code: int) -> str | None:
        """If the board stopped because a motor didn't follow, make that the verdict. Else None."""
        if message := self._feedback.explain_trip(code):
            self._complain(message)
        return message

    def conclude(self) -> MotionVerdict:
        self._break_off()
        self._inquiry.conclude()
        if self._inquiry.finding and not self.is_alarmed:
            self._complain(self._inquiry.finding)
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
            f"The rig follows its command{' again' * bool(self.lapses)}, {lag_ms:.0f} ms late. "
            f"With that lag taken out, it is within {rms_deg:.2f} degrees RMS over "
            f"{self._lag.rows * ROW_S:.0f} s."
        )
        claims = (self._stories[index].claim for index in np.flatnonzero(~self._ruled_out))
        if unseen := list(dict.fromkeys(claims)):
            others = f", or {len(unseen) - 1} like it" if unseen[1:] else ""
            message += f' {_UNSEEN} "{unseen[0]}"{others}.'
        return MotionVerdict("follows", lag_ms, rms_deg, message)

    def _excuse(self) -> str:
        if self._why_not:
            cause = self._why_not
        elif not self._was_engaged:
            cause = self._why_never_engaged()
        elif self._tick - self._read_tick > self._blind_ticks:
            cause = "the IMU stopped giving readings"
        else:
            cause = "too little was asked of it"
        message = f"The rig's motion is unmeasured, because {cause}."
        return f"{message} {self._feedback.account()}".rstrip() if self._why_not else message

    def _why_never_engaged(self) -> str:
        if self._armed_tick < 0:
            return "it was never armed"
        if not self._profile.actuators.homes:
            return "its actuators never became ready"
        if self._reference.supervisor.reason & 15 == wire.HOMING_FAILED:
            return "its homing failed"
        return "it is still homing" if self._is_armed else "its homing was cut short"

    def _begin_arming(self) -> None:
        """The rig may have been mended or harmed meanwhile, so it is judged afresh."""
        if self.is_alarmed:
            self._lag, self._has_followed = LagMeter(), False
            self._ruled_out[1:] = False
        self.is_alarmed, self._armed_tick = False, self._tick
        self._inquiry = Inquiry(self._profile, self._stories)
        self._leans = LeanFinder(self._profile, self._fitter)

    def _add_row(self) -> None:
        commanded = np.array(self._commanded)
        legs, slides_m = commanded[: self._leg_count], commanded[self._leg_count :] * self._slides_m
        is_first, self._models = self._models is None, self._fitter.follow(self._models, legs)
        self._rows += [(self._models, [*self._sums, *slides_m])] * (_KEPT_ROWS if is_first else 1)
        self._good_rows = -_FIRST_PULSE_ROWS if is_first else self._good_rows + 1
        self._unmetered_rows += self._good_rows > 0
        if self._good_rows > 0 and self._good_rows % _LOOK_ROWS == 0:
            self._look()

    def _break_off(self) -> None:
        if self._unmetered_rows >= 2 * _LOOK_ROWS:
            self._meter(*self._arrays())
        self._models, self._unmetered_rows, self._rows = None, 0, []

    def _arrays(self) -> tuple[Array, Array]:
        """The latest rows: each model's lifts, and the sums followed by the slides' positions."""
        if self._rows:
            models, sums = zip(*self._rows[-_KEPT_ROWS:], strict=True)
            lifts, felt = self._fitter.lifts(np.array(models)), np.array(sums)
            felt[:, :4] *= [degrees(self._tick_s)] * 3 + [self._tick_s]
            if (new := len(felt)) < _KEPT_ROWS:
                lifts = np.concatenate([self._kept[0][new:], lifts])
                felt = np.concatenate([self._kept[1][new:], felt])
            self._kept, self._rows = (lifts, felt), []
        return self._kept

    def _meter(self, lifts: Array, felt: Array) -> None:
        # The first model has full speed and almost no lag, so it stands for the command itself.
        asked_deg, felt_deg = (
            lifts[:, 0] @ self._fitter.turns_deg,
            self._fitter.aligned(felt[:, :3]),
        )
        self._lag.add(asked_deg, felt_deg, self._unmetered_rows)
        self._unmetered_rows = 0

    def _look(self) -> None:
        """Look for faults in a short window, to find them early, and a long one, for slow moves."""
        lifts, felt = self._arrays()
        if self._unmetered_rows >= _METERED_ROWS:
            self._meter(lifts, felt)
        if self._good_rows == _LOOK_ROWS:
            roll, pitch, _ = np.radians(lifts[-_LOOK_ROWS:, 0].mean(0) @ self._fitter.turns_deg)
            up = np.array([-pitch, roll, 1]) / hypot(pitch, roll, 1)
            self._fitter.alignment.level(felt[-1, 4:7] - felt[-_LOOK_ROWS, 4:7], up)
        if (rows := self._good_rows - SPAN_ROWS) >= _WINDOW_ROWS[0]:
            counts = sorted({min(rows, window) for window in _WINDOW_ROWS})
            self._weigh([Fit(self._fitter, lifts, felt, count) for count in counts])
        if self._profile.actuators.homes and not self.is_alarmed:
            self._look_for_slips(lifts, felt)

    def _weigh(self, fits: list[Fit]) -> None:
        inquiry = self._inquiry
        inquiry.look(fits)
        if self.is_excused and not self._has_followed and inquiry.is_uneasy:
            inquiry.forget_doubts()
            self._good_rows = self._unmetered_rows = 0
        if inquiry.finding:
            self._complain(inquiry.finding, inquiry.suspects)
        elif inquiry.has_followed and not self.is_alarmed:
            self._has_followed = True
            self._ruled_out |= inquiry.ruled_out
            if self.complaint and inquiry.ruled_out[self.lapses[-1].suspects].all():
                self.complaint = ""

    def _look_for_slips(self, lifts: Array, felt: Array) -> None:
        rows, slip = self._good_rows + _FIRST_PULSE_ROWS, None
        if rows > LEAN_ROWS:
            slip = self._leans.find(lifts, felt[:, 4:7], felt[:, 7:], _LOOK_ROWS)
        if rows >= SLIP_ROWS:
            slip = self._slips.find(lifts, self._fitter.aligned(felt[:, :3])) or slip
        if slip and not self._inquiry.is_uneasy:  # a jam or a short actuator also leaves a lean
            self._complain(slip)

    def _complain(self, message: str, suspects: Sequence[int] = ()) -> None:
        tick = self.lapses.pop().tick if self.is_alarmed else self._tick
        self.lapses.append(Lapse(tick, message, list(suspects)))
        self.complaint, self.is_alarmed = message, True


def _why_not(profile: Profile, start: RunStart, has_imu: bool) -> str:
    reasons = {
        "the IMU was the input": start.source in (Source.IMU, Source.INJECTED_IMU),
        "the outputs were off": not start.outputs_enabled,
        "there is no IMU on it": profile.imu.off_rig or not has_imu,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")
