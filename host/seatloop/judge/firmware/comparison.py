"""Compares each tick that the board reports with the reference."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import degrees
from operator import sub
from typing import cast

from seatloop.board.bandwidth import plan_link
from seatloop.board.records import EventRecord, TickOutputs, TickRecord
from seatloop.board.session import Observer
from seatloop.judge.firmware.coverage import Coverage
from seatloop.judge.firmware.crash_log import CrashLog, as_record, first_difference
from seatloop.profile import Profile
from seatloop.reference.board import Axes, ReferenceBoard
from seatloop.ticks import RunStart
from seatloop.ticks.readings import Reading
from seatloop.ticks.states import Source, explain
from seatloop_fw import wire

TOLERANCES = {
    "long_g": 0.005,
    "lat_g": 0.005,
    "peak_braking_g": 0.005,
    "peak_cornering_g": 0.005,
    "actuator_pct": 0.1,
    "pose_deg": 0.05,
    "up": 0.003,
    "duty_pct": 1.0,
}
MAX_BORDERLINE_SHARE = 0.001
# How long the reference gets to catch up after lost ticks: in smoothing time constants for the G
# readings, and in seconds for the rest.
_SMOOTHINGS_TO_FORGET = 8
_CATCH_UP_S = 20.0  # several time constants of the slowest filter
_QUICK_CHANNELS = ("long_g", "lat_g")
_DAMAGE_MEMORY_S = 1.0
_MAX_LISTED = 100


@dataclass(frozen=True)
class Failure:
    time_s: float
    channel: str
    message: str
    firmware: float | str | None = None
    reference: float | str | None = None
    tolerance: float | None = None


@dataclass(frozen=True)
class Borderline:
    time_s: float
    decision: str


class Comparison(Observer):
    def __init__(
        self, profile: Profile, start: RunStart, time_of: Callable[[int], float], *, strict: bool
    ) -> None:
        """With `strict`, a lost tick is a failure. Otherwise the reference catches up."""
        self.failure: Failure | None = None
        self.ticks = self.borderline_ticks = self.samples_taken = self.lost_events = 0
        self.unchecked_ticks = 0
        self.is_catching_up = False
        self.expects_gaps = False
        """The link is being broken on purpose, so any share of the run may go unchecked."""
        self.coverage = Coverage(profile)
        self.borderline: list[Borderline] = []
        self.max_error = dict.fromkeys(TOLERANCES, 0.0)
        self.limited_ticks: Counter[str] = Counter(travel=0, speed=0)
        self.firmware_crashes = CrashLog(time_of)
        self.reference_crashes = CrashLog(time_of)
        self.pending_tunes: deque[Profile] = deque()
        self._expected: list[EventRecord] = []
        self._reported: list[EventRecord] = []
        self._rate_hz = profile.board.rate_hz
        self.reference = ReferenceBoard(
            profile, start, lambda event: self._expected.append(as_record(event, self._rate_hz))
        )
        self._time_of = time_of
        self._strict = strict
        self._sent: dict[int, Reading | Axes] = {}
        self._next_tick = self._trusted_from = self._g_trusted_from = 0
        self._forget_ticks = profile.ticks(_SMOOTHINGS_TO_FORGET * profile.estimator.smoothing_s)
        self._follows_imu = start.source in (Source.IMU, Source.INJECTED_IMU)
        self._output_ticks = plan_link(profile).output_ticks
        self._damaged_until = -1

    def expect(self, sequence: int, sample: Reading | Axes) -> None:
        self._sent[sequence] = sample

    def note_tuning(self, profile: Profile) -> None:
        self.pending_tunes.append(profile)

    def note_game(self, game: str, profile: Profile, *, is_change: bool) -> None:
        self.reference.next_game = profile if is_change else None

    def note_return(self, profile: Profile, start: RunStart, first_tick: int) -> None:
        self.reference.restart(profile, start)
        self._next_tick = self._trusted_from = self._g_trusted_from = first_tick
        self._expected, self._reported = [], []
        self.pending_tunes.clear()

    def fail(self, failure: Failure) -> None:
        self.failure = self.failure or failure

    def note_damaged_frame(self) -> None:
        """Note a corrupt frame. It may have been a crash event, which the board doesn't resend."""
        self._damaged_until = self._next_tick + round(_DAMAGE_MEMORY_S * self._rate_hz)

    def take_event(self, event: EventRecord) -> None:
        if event not in self._reported:  # the line can repeat a frame
            self._reported.append(event)
            self.firmware_crashes.take(event)

    def take_tick(self, record: TickRecord) -> None:
        tick, inputs, reference = record.tick, record.inputs, self.reference
        if tick != self._next_tick:
            self._note_gap(tick)
        self._next_tick = tick + 1

        sample = None
        if inputs.flags & wire.SAMPLE_TAKEN:
            self.samples_taken += 1
            sample = self._sent.pop(inputs.sequence, None)
        if inputs.command == wire.TUNE and self.pending_tunes:
            reference.washout.tune(self.pending_tunes.popleft().cueing)
        reference.step(tick / self._rate_hz, inputs, sample)
        if isinstance(sample, Reading):
            self.coverage.take(sample.interval_s, sample.speed_mps, reference.estimator)
        elif self._follows_imu and inputs.flags & wire.IMU_READ:
            self.coverage.take(1 / self._rate_hz, None, reference.estimator)

        outputs = record.outputs
        if self._expected or self._reported:
            self._compare_events(tick)
        if outputs and outputs.limits:
            self.limited_ticks["travel"] += bool(outputs.limits & wire.TRAVEL_LIMITED)
            self.limited_ticks["speed"] += bool(outputs.limits & wire.SPEED_LIMITED)
        if tick >= self._trusted_from:
            self.is_catching_up = False
            self._compare(record)
        elif outputs:
            self._compare_on_trial(record, outputs)

    def _compare_on_trial(self, record: TickRecord, outputs: TickOutputs) -> None:
        """Compare a tick soon after a gap. It counts if it agrees, and is otherwise unchecked."""
        before = (self.failure, self.ticks, self.max_error.copy())
        self.failure = None
        self._compare(record)
        found = cast(Failure | None, self.failure)
        self.failure = before[0]
        self.is_catching_up = found is not None
        if found and found.channel in _QUICK_CHANNELS and record.tick >= self._g_trusted_from:
            self.fail(found)
        elif found:
            self.failure, self.ticks, self.max_error = before
            self.unchecked_ticks += self._output_ticks
            peaks_g = (outputs.peak_braking_g, outputs.peak_cornering_g)
            self.reference.catch_up(outputs.state, outputs.reason, peaks_g)
            if not self.reference.supervisor.armed:  # no filter moves it to where the board parked
                self.reference.limiter.rest(outputs.positions)

    def _compare(self, record: TickRecord) -> None:
        tick, inputs, outputs, reference = (
            record.tick,
            record.inputs,
            record.outputs,
            self.reference,
        )
        if decision := reference.arbiter.adopted:
            self.borderline_ticks += 1
            if len(self.borderline) < _MAX_LISTED:
                name = str(decision.name).lower()
                self.borderline.append(Borderline(self._time_of(tick), name))
        if outputs:
            self.ticks += 1
            self._compare_outputs(tick, outputs)
        if reference.loop:
            self._compare_each(tick, "duty_pct", "duty", inputs.duties, reference.loop.duties, 100)
            if inputs.efforts:
                efforts = reference.loop.efforts
                self._compare_each(tick, "duty_pct", "effort", inputs.efforts, efforts, 100)

    def conclude(self) -> None:
        """The failures that only a whole run can show."""
        end_s = self._time_of(self._next_tick)
        if not self.ticks:
            self.fail(Failure(end_s, "ticks", "No tick was compared."))
        elif self.unchecked_ticks > self._next_tick / 2 and not self.expects_gaps:
            message = (
                f"{self.unchecked_ticks:,} of {self._next_tick:,} ticks went unchecked after lost "
                "reports, and the limit is half. Check the cable, and that nothing else is keeping "
                "this computer busy."
            )
            self.fail(Failure(end_s, "ticks", message))
        elif self.borderline_ticks > MAX_BORDERLINE_SHARE * self.ticks:
            message = (
                f"{self.borderline_ticks} of {self.ticks} ticks were borderline, and the limit is "
                f"{MAX_BORDERLINE_SHARE:.1%}. The input sits on a threshold."
            )
            self.fail(Failure(end_s, "borderline", message))

    def _note_gap(self, tick: int) -> None:
        lost = tick - self._next_tick
        self.unchecked_ticks += lost
        self._trusted_from = tick + round(_CATCH_UP_S * self._rate_hz)
        self._g_trusted_from = (
            self._trusted_from if self._follows_imu else tick + self._forget_ticks
        )
        while self.pending_tunes:  # the tick that applied it may be among the lost ones
            self.reference.washout.tune(self.pending_tunes.popleft().cueing)
        if self.reference.next_game:
            self.reference.switch(self.reference.next_game)
        if self._strict:
            time_s = self._time_of(self._next_tick)
            message = (
                f"At {time_s:.3f} s the reports of {lost} ticks were lost. Check the cable, and "
                "that nothing else is keeping this computer busy."
            )
            self.fail(Failure(time_s, "ticks", message))

    def _compare_events(self, tick: int) -> None:
        reported = [event for event in self._reported if event.tick <= tick]
        self._reported = [event for event in self._reported if event.tick > tick]
        expected, self._expected = self._expected, []
        for event in expected:
            self.reference_crashes.take(event)
        if not self._strict and tick <= self._damaged_until:
            came = [event for event in expected if event.kind in {each.kind for each in reported}]
            self.lost_events += len(expected) - len(came)
            expected = came
        if tick >= self._trusted_from and (difference := first_difference(reported, expected)):
            self._differ(tick, "crashes", *difference)

    def _compare_outputs(self, tick: int, outputs: TickOutputs) -> None:
        reference = self.reference
        supervisor, estimator = reference.supervisor, reference.estimator
        if outputs.state is not supervisor.state:
            self._differ(tick, "state", str(outputs.state), str(supervisor.state))
        elif outputs.reason != supervisor.reason:
            names = (explain(r).name if r else "none" for r in (outputs.reason, supervisor.reason))
            self._differ(tick, "reason", next(names), next(names))
        for channel, firmware, expected in (
            ("long_g", outputs.long_g, estimator.long_g),
            ("lat_g", outputs.lateral_g, estimator.lateral_g),
            ("peak_braking_g", outputs.peak_braking_g, estimator.braking.sure_g),
            ("peak_cornering_g", outputs.peak_cornering_g, estimator.cornering.sure_g),
        ):
            if abs(firmware - expected) > self.max_error[channel]:
                self._note_error(tick, channel, channel, firmware, expected, 1)
        # A position runs from -1 to 1, so 1 % of the travel is 0.02.
        positions = reference.limiter.positions
        self._compare_each(tick, "actuator_pct", "actuator", outputs.positions, positions, 50)
        self._compare_each(tick, "up", "up", outputs.up, reference.inertial.up, 1)
        for channel, firmware, expected in (
            ("roll_deg", outputs.roll_rad, reference.pose[3]),
            ("pitch_deg", outputs.pitch_rad, reference.pose[4]),
        ):
            if degrees(abs(firmware - expected)) > self.max_error["pose_deg"]:
                self._note_error(tick, "pose_deg", channel, degrees(firmware), degrees(expected), 1)

    def _compare_each(
        self,
        tick: int,
        group: str,
        stem: str,
        firmware: Sequence[float],
        expected: Sequence[float],
        scale: float,
    ) -> None:
        for index, value in enumerate(firmware):
            if abs(value - expected[index]) * scale > self.max_error[group]:
                errors = list(map(abs, map(sub, firmware, expected)))
                worst = errors.index(max(errors))
                channel = f"{stem}_{'xyz'[worst] if group == 'up' else worst + 1}"
                self._note_error(tick, group, channel, firmware[worst], expected[worst], scale)

    def _note_error(
        self, tick: int, group: str, channel: str, firmware: float, expected: float, scale: float
    ) -> None:
        self.max_error[group] = abs(firmware - expected) * scale
        if self.max_error[group] > TOLERANCES[group]:
            self._differ(
                tick, channel, round(firmware, 4), round(expected, 4), TOLERANCES[group] / scale
            )

    def _differ(
        self,
        tick: int,
        channel: str,
        firmware: float | str,
        expected: float | str,
        tolerance: float | None = None,
    ) -> None:
        time_s = self._time_of(tick)
        message = f"At {time_s:.3f} s, {channel}: firmware {firmware}, reference {expected}"
        message += f" (they may differ by {tolerance:g})." if tolerance else "."
        self.fail(Failure(time_s, channel, message, firmware, expected, tolerance))
