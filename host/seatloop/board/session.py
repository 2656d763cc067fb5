"""One run of a board: its clock, arming, the pacing of its samples, and parking."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Protocol, TypeVar

from seatloop.board import frames
from seatloop.board.bandwidth import plan_link
from seatloop.board.client import Board
from seatloop.board.records import EventRecord, TickOutputs, TickRecord
from seatloop.board.thinning import Thinner, most_samples_hz
from seatloop.effects.reader import RigReader
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.samples import ImuSample, Sample, TelemetrySample
from seatloop.ticks import RunStart
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.readings import Reading
from seatloop.ticks.states import Source, State, Stop
from seatloop_fw import wire
from seatloop_sim import SimulatedPort

LEAD_S = 0.2
"""Scheduled samples are sent this long before their tick, so link delays can't make them late."""
MAX_WAITING = 48  # the board holds 64
LIVE_SHARE = 0.95
"""The largest fraction of ticks that get a live sample. The board's queue drains on the rest."""
_MOST_IN_A_BURST = 32
_ROW_HZ = 250
_OVERLAP_TICKS = 4
_REPORT_TICKS = 8  # a multiple of the ticks between two rows, and between two outputs
_IN_FLIGHT_S = 0.1
_NOTICE_S = 0.02  # for a frame to reach a simulated board
_PATIENCE_S = 2.0  # beyond the profile's ramps

Progress = Callable[[float], object]
Step = Callable[[], object]


class Timed(Protocol):
    @property
    def time_s(self) -> float: ...


_Timed = TypeVar("_Timed", bound=Timed)
_Sample = TypeVar("_Sample", bound=Sample)


class Observer:
    """Receives what passes over a session's link. A subclass overrides what it needs."""

    def take_sample(self, sample: Sample) -> None:
        """The input, before any thinning."""

    def expect(self, sequence: int, sample: Reading | Sequence[float]) -> None:
        """What went to the board, as the board will read it."""

    def take_tick(self, record: TickRecord) -> None: ...

    def take_event(self, event: EventRecord) -> None: ...

    def note_tuning(self, profile: Profile) -> None: ...

    def note_game(self, game: str, profile: Profile, *, is_change: bool) -> None:
        """The samples are this game's from now on. With `is_change`, a SWITCH is on its way."""

    def note_clock_set(self, back_s: float) -> None:
        """The rig has homed and the clock is set back. Earlier times move back by `back_s`."""

    def note_damaged_frame(self) -> None: ...

    def note_loss(self, error: BoardError) -> None: ...

    def note_return(self, profile: Profile, start: RunStart, first_tick: int) -> None:
        """A lost board has been started afresh. Its ticks go on from `first_tick`."""


class Session:
    """Starts the board at once, disarmed. Its times are the board's, however slowly that runs."""

    def __init__(
        self,
        board: Board,
        profile: Profile,
        source: Source,
        *,
        outputs: bool,
        mends: bool = False,
        start_s: float = 0.0,
        lead_in_s: float = 0.0,
        calibration: Calibration | None = None,
        is_configured: bool = False,
        homes_first: bool = False,
        games: Mapping[str, Profile] | None = None,
    ) -> None:
        """The clock reads `start_s` after `lead_in_s`. With `mends`, lost reports are resent.

        With `homes_first`, `home` postpones `start_s` until the rig is ready. `games` has the
        profiles that `take_up` may change to.
        """
        self.board, self.profile, self.start_s, self.mends = board, profile, start_s, mends
        self.samples = self.samples_sent = 0
        self.tick = -1
        """The last tick that the observers received."""
        self.last_due_tick = -1
        self.heard_s = board.port.now_s()
        """When a report last came, by the port's clock."""
        self.latest: TickOutputs | None = None
        self.is_lost = False
        """The board has gone, and takes no more commands."""
        self.halted: Stop | None = None
        """Why the host itself has stopped the rig, until it is armed again."""
        self.watchers: list[Callable[[TickRecord], None]] = []
        """Called in order with each tick. The observers are among them."""
        self.thinner = Thinner(most_samples_hz(profile))
        self._rate_hz = profile.board.rate_hz
        self.row_ticks = max(plan_link(profile).output_ticks, self._rate_hz // _ROW_HZ)
        """The ticks between two rows of a trace. The clock's zero falls on a row."""
        self.zero_tick = self.row_ticks * round(lead_in_s * self._rate_hz / self.row_ticks)
        self._observers: list[Observer] = []
        self._games, self._game = games, ""
        self._quiet_tick = 0
        """When all that has been sent is over, and the rig is back at neutral."""
        self._reader = RigReader(profile)
        self.fit = self._reader.fit
        """None unless the profile fits the cue to the car."""
        self._samples_a_tick = min(LIVE_SHARE, 1.1 * most_samples_hz(profile) / self._rate_hz)
        self._booked_tick = -inf
        self._bad_reports = board.deframer.bad_frames
        self._backlog: deque[TickRecord | EventRecord] = deque()

        if not is_configured:
            board.configure(profile, calibration)
        if board.relay:
            self.watchers.append(self._relay_tick)
        elif profile.actuators.is_relayed:
            outputs = False  # there is no controller to relay them to
        self.simulation = board.port if isinstance(board.port, SimulatedPort) else None
        self._start(source, outputs, 0)
        self.homes = profile.actuators.homes and self.start.outputs_enabled
        self.is_clock_set = not (homes_first and self.homes)

    @property
    def time_s(self) -> float:
        return self.time_of(self.tick)

    @property
    def state(self) -> State:
        return (self.latest or self.start).state

    @property
    def is_at_rest(self) -> bool:
        return self.state in (State.DISARMED, State.FAULT)

    @property
    def injected_faults(self) -> list[str]:
        return self.simulation.faults.in_effect() if self.simulation else []

    def time_of(self, tick: int) -> float:
        return round(self.start_s + (tick - self.zero_tick) / self._rate_hz, 6)

    def tick_of(self, time_s: float) -> int:
        return self.zero_tick + round((time_s - self.start_s) * self._rate_hz)

    def explain(self, code: int) -> Stop:
        """Decode a stop code. To the board, a fault that the host found is only a Stop."""
        if self.halted and code == wire.HOST_STOP:
            return self.profile.with_aftermath(self.halted)
        return self.profile.explain(code)

    def add_observer(self, observer: Observer) -> None:
        self._observers.append(observer)
        self.watchers.append(observer.take_tick)

    def note_sample(self, sample: _Sample) -> _Sample:
        """Count it as input, whichever way it reaches the board."""
        self.samples += 1
        for observer in self._observers:
            observer.take_sample(sample)
        return sample

    def take_up(self, game: str | None) -> bool:
        """Change to a game's profile, at neutral. Until this is True, its samples must wait."""
        if not game or game == self._game or self._games is None or self.is_lost:
            return True
        profile = self._games[game]
        is_change = bool(self._game) or profile != self.profile
        if is_change:
            if self.tick < self._quiet_tick:
                return False
            self.board.tune(profile, wire.SWITCH)
            self._reader = RigReader(profile)
            self.thinner.forget()
        self.profile, self.fit, self._game = profile, self._reader.fit, game
        for observer in self._observers:
            observer.note_game(game, profile, is_change=is_change)
        return True

    def send_telemetry(self, sample: TelemetrySample, due_tick: int | None = None) -> bool:
        """Send for `due_tick`, or at once. False if it was merged into the next sample."""
        if self.is_lost:
            return bool(self.note_sample(sample))
        # A game's clock can't be trusted to pace a live stream, so the board's ticks limit it too.
        now_tick = self.board.order.newest_tick
        burst_ticks = _MOST_IN_A_BURST / self._samples_a_tick
        has_room = due_tick is not None or self._booked_tick < now_tick + burst_ticks
        if reading := self.thinner.take(self._reader.read(sample), has_room=has_room):
            self._booked_tick = max(self._booked_tick, now_tick) + 1 / self._samples_a_tick
            kind, fields = frames.telemetry_kind(reading), frames.telemetry_fields(reading)
            self._announce(self._send(kind, fields, due_tick), frames.as_sent(fields))
            if self._games is not None:
                self._keep_busy(now_tick if due_tick is None else due_tick, reading)
        self.note_sample(sample)
        return reading is not None

    def send_imu(self, sample: ImuSample, due_tick: int) -> None:
        self._send(wire.IMU_FRAME, frames.imu_fields(sample), due_tick)

    def send_axes(self, positions: Sequence[float], due_tick: int | None = None) -> None:
        """Actuator positions, from -1 to 1."""
        fields = frames.axes_fields(positions)
        as_sent = [field / frames.ONE_Q14 for field in fields[: len(positions)]]
        self._announce(self._send(wire.AXES_FRAME, fields, due_tick), as_sent)
        self.samples += 1

    def send_on_time(
        self,
        samples: Iterator[_Timed],
        send: Callable[[_Timed, int], object],
        progress: Progress = lambda _: None,
    ) -> None:
        """Give each sample a tick of its own, at or after its time. Stops early on a fault."""
        lead_ticks = self.profile.ticks(LEAD_S)
        waiting: list[int] = []
        due_tick = -1
        for sample in samples:
            tick = max(due_tick + 1, self.tick_of(sample.time_s))
            while tick > self.tick + lead_ticks or len(waiting) >= MAX_WAITING:
                self._pump_before(tick)
                if self.state is State.FAULT:
                    return
                waiting = [due for due in waiting if due > self.tick]
                progress(self.time_s)
            if send(sample, tick) is not False:
                due_tick = tick
                waiting.append(tick)
        while self.tick < due_tick - lead_ticks // 2 and self.state is not State.FAULT:
            self._pump_before(due_tick)
        self.last_due_tick = due_tick

    def end_input(self, end_s: float, progress: Progress) -> None:
        """Let what is scheduled play out to `end_s`, and return once the rig has parked."""
        lead_ticks = self.profile.ticks(LEAD_S)
        end_tick = max(self.tick_of(end_s), self.last_due_tick) + 1
        while self.tick < end_tick - lead_ticks and self.state is not State.FAULT:
            self._pump_before(end_tick)
            progress(self.time_s)
        self.board.command(wire.END_INPUT, due_tick=None if self.state is State.FAULT else end_tick)
        last_tick = min(end_tick, self.tick + 2 * lead_ticks) + _OVERLAP_TICKS
        self.until(lambda: self.tick >= last_tick and self.state is not State.PARKING, "park")

    def clear(self) -> None:
        """Clear a latched fault, and stay disarmed."""
        self.board.command(wire.CLEAR)
        self.halted = None

    def arm(self, due_tick: int | None = None) -> None:
        """Arm the rig. Arming is a deliberate act, so it also clears a latched fault."""
        if self.state is State.FAULT:
            self.clear()
        self.board.command(wire.ARM, due_tick=due_tick)

    def home(self) -> None:
        """After `arm`, wait until a rig that homes has done so and risen, or has stopped."""
        if self.homes:
            waiting = (State.DISARMED, State.HOMING, State.ARMING)
            self.until(lambda: self.state not in waiting, "arm")
        if not self.is_clock_set and self.state is not State.FAULT:
            ticks = self.tick + self.profile.ticks(LEAD_S) - self.zero_tick
            self._put_clock_back(ticks - ticks % self.row_ticks)

    def begin_parking(self) -> None:
        """Ease to neutral, then turn the outputs off."""
        self.board.command(wire.PARK)

    def wait_until_parked(self, step: Step | None = None, linger_s: float = 0.0) -> None:
        """Returns once the outputs have been off for `linger_s`."""
        end_s = self.time_s + linger_s

        def has_rested() -> bool:
            nonlocal end_s
            if not self.is_at_rest:
                end_s = self.time_s + linger_s
            return self.is_at_rest and self.time_s >= end_s

        self.until(has_rested, "park", step)

    def park(self, step: Step | None = None) -> None:
        self.begin_parking()
        self.wait_until_parked(step)

    def stop(self) -> None:
        """Stop at once, holding what can be held, and latch."""
        if self.board.relay:
            self.board.relay.hold()
        if not self.is_lost:
            self.board.command(wire.STOP)

    def halt(self, cause: Stop) -> None:
        """Stop, for a fault that only the host can see."""
        if not self.halted and not self.is_at_rest:
            self.halted = cause
            self.stop()

    def tune(self, profile: Profile) -> None:
        """Apply a profile's cueing in mid-run."""
        if profile.cueing.axes().keys() != self.profile.cueing.axes().keys():
            raise BoardError(
                "A cueing axis can't be added or removed in mid-run. Set its gain to 0."
            )
        self.board.tune(profile)
        self.profile = profile
        for observer in self._observers:
            observer.note_tuning(profile)

    def until(
        self, is_done: Callable[[], bool], command: str | None = None, step: Step | None = None
    ) -> None:
        """Call `step`, or else `pump`, until `is_done`. Naming a `command` adds a timeout."""
        safety = self.profile.safety
        deadline_s = self.time_s + 2 * safety.ramp_s + safety.settle_s + _PATIENCE_S
        deadline_s += self.profile.park_s
        if command == "arm":
            deadline_s += self.profile.actuators.longest_homing_s(self.profile.leg_bank)
        while not self.is_lost and not is_done():
            if command and self.time_s > deadline_s:
                raise BoardError(
                    f"The board was told to {command}, and is still {self.state}. Cut the "
                    "actuators' power, reset the board, and run `seatloop doctor`."
                )
            (step or self.pump)()

    def pump(self, *, wait: bool = True, most: float | None = None) -> bool:
        """Read the link, and hand up to `most` ticks to the observers. True if more is due."""
        if not self._backlog or most is None:
            self._backlog += (records := self.board.poll(wait=wait))
            self.heard_s = self.board.port.now_s() if records else self.heard_s
        if most is None:
            # A virtual board runs in parallel with the host, so take ticks at the pace it makes
            # them.
            steps = self.simulation.latest_steps if self.simulation else inf
            most = max(steps * self._rate_hz / 1000, 1, len(self._backlog) - 2 * _OVERLAP_TICKS)
        self._digest(most)
        return bool(self._backlog or (self.simulation and self.simulation.is_behind))

    def lose_board(self, error: BoardError) -> None:
        """Note that the link has failed. The results so far can still be written."""
        self.is_lost = True
        self._digest(inf)
        if self.board.relay:
            self.board.relay.come_to_rest()
        for observer in self._observers:
            observer.note_loss(error)

    def resume(self) -> None:
        """Carry on, disarmed, with a lost board that has been configured again."""
        first_tick = (self.tick // _REPORT_TICKS + 1) * _REPORT_TICKS
        self._start(self.start.source, self.start.outputs_enabled, first_tick)
        self.latest, self.halted, self.is_lost = None, None, False
        self.tick = self._quiet_tick = first_tick - 1
        self.heard_s = self.board.port.now_s()
        for observer in self._observers:
            observer.note_return(self.profile, self.start, first_tick)

    def finish(self) -> dict[str, int]:
        """End the reports. Returns the board's counters, unless it is lost."""
        self._digest(inf)
        counters = {} if self.is_lost else self.board.finish()
        if self.board.relay:
            self.board.relay.come_to_rest()
        return counters

    def _start(self, source: Source, outputs: bool, first_tick: int) -> None:
        self.start, clock_us = self.board.start(
            source,
            outputs=outputs,
            mends=self.mends,
            may_switch=self._games is not None,
            first_tick=first_tick,
        )
        if self.simulation:
            # The plant's time at which the session's clock reads zero.
            self.plant_zero_s = self.simulation.time_of(clock_us) - self.time_of(first_tick)

    def _keep_busy(self, tick: int, reading: Reading) -> None:
        safety = self.profile.safety
        lasts_s = _IN_FLIGHT_S + (0 if reading.interrupted else safety.stale_s + safety.ramp_s)
        self._quiet_tick = max(self._quiet_tick, tick + self.profile.ticks(lasts_s))

    def _relay_tick(self, record: TickRecord) -> None:
        relay = self.board.relay
        assert relay
        relay.take_tick(record)
        if relay.trouble:
            self.halt(relay.trouble)

    def _put_clock_back(self, ticks: int) -> None:
        self.zero_tick += ticks
        self.is_clock_set = True
        if self.simulation:
            self.plant_zero_s += ticks / self._rate_hz
            self.simulation.faults.begin(self.plant_zero_s)
        for observer in self._observers:
            observer.note_clock_set(ticks / self._rate_hz)

    def _pump_before(self, tick: int) -> None:
        """Pump, knowing that the board needs nothing from us until this tick."""
        if not self.simulation:
            self.pump()
            return
        self.simulation.undisturbed_until_s = self.plant_zero_s + self.time_of(tick) - _NOTICE_S
        try:
            self.pump()
        finally:
            self.simulation.undisturbed_until_s = 0.0

    def _send(self, kind: int, fields: Sequence[int], due_tick: int | None) -> int:
        if self.is_lost:
            return -1
        self.samples_sent += 1
        return self.board.send_sample(kind, fields, due_tick)

    def _announce(self, sequence: int, sample: Reading | Sequence[float]) -> None:
        for observer in self._observers:
            observer.expect(sequence, sample)

    def _digest(self, most: float) -> None:
        if self._bad_reports != self.board.deframer.bad_frames:
            self._bad_reports = self.board.deframer.bad_frames
            for observer in self._observers:
                observer.note_damaged_frame()
        for _ in range(int(min(len(self._backlog), most))):
            record = self._backlog.popleft()
            if isinstance(record, TickRecord):
                self.tick, self.latest = record.tick, record.outputs or self.latest
                for watcher in self.watchers:
                    watcher(record)
            else:
                for observer in self._observers:
                    observer.take_event(record)
