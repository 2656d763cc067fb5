"""Talks to one board: acknowledged commands, unacknowledged samples, and the stream of reports."""

import contextlib
import json
import random
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from seatloop.board import framing
from seatloop.board.bandwidth import plan_link
from seatloop.board.heartbeats import Heartbeats
from seatloop.board.ordering import TickOrder
from seatloop.board.port import Kind, Port, SerialPort
from seatloop.board.records import EventRecord, RecordReader, TickRecord
from seatloop.board.relay import Relay
from seatloop.board.settings import compile_settings
from seatloop.errors import BoardError, PortLostError
from seatloop.profile import Profile
from seatloop.profile.chips import BOOT_BAUD
from seatloop.profile.rates import clock_advice
from seatloop.ticks import RunStart
from seatloop.ticks.calibration import Calibration, scales_of
from seatloop.ticks.states import Source, State, explain
from seatloop_fw import wire
from seatloop_fw.settings import LAYOUT_HASH
from seatloop_sim import SimulatedPort, kind_of

_RETRY_S = 0.15
_CONNECT_S = 6.0  # an ESP32 that resets as its port opens must boot first
_COMMAND_S = 3.0
_CONFIGURE_S = 30.0  # the IMU takes 0.3 s to start, and far longer on an emulator
_SILENCE_S = 2.0
_REAPPEAR_S = 3.0
_BAUD_CHANGE_S = 0.03  # twice what the board waits, for its reply to leave at the old rate
_EXIT_S = 1.0  # for the firmware to close its hardware
_CTRL_C, _CTRL_D = b"\x03", b"\x04"
_EMULATED_PATIENCE = 5  # timeout multiplier: an emulator's clock runs far slower than ours

_COUNTERS = [name.lower() for name in wire.Counters.FIELDS]
_REPLY = framing.Fields(wire.Reply.WIDTHS)
_REPLY_VALUE = framing.Fields([wire.REPLY_VALUE])


class BoardStoppedError(BoardError):
    """The board stopped reporting in mid-run. `reason` is a stop reason from `wire`."""

    def __init__(
        self, reason: int, profile: Profile | None, detail: str = "", advice: str = ""
    ) -> None:
        stop = profile.explain(reason) if profile else explain(reason)
        super().__init__(f"{stop.reason}{f' ({detail})' if detail else ''}. {stop.advice}{advice}")
        self.reason = reason


@dataclass(frozen=True)
class Identity:
    runtime: str
    platform: str
    machine: str
    serial: str
    last_reason: int
    """Why it last stopped, before this connection."""
    watchdog_reset: bool
    calibration: Calibration | None


class Board:
    """Owns its port. Closing it parks the rig."""

    def __init__(self, port: Port, wait_s: float = _CONNECT_S) -> None:
        self.port = port
        self.imu: dict[str, Any] = {"name": None}
        """What the board found on its I2C bus: name, address, identity, scan, error."""
        self.relay: Relay | None = None
        """The relay to the rig's own controller, if it has one. It is closed with the board."""
        self.listeners: list[Callable[[TickRecord | EventRecord], object]] = []
        """Called with each report as it is polled, by whichever session."""
        self.deframer = framing.Deframer()
        self.order = TickOrder(mends=False)
        self._profile: Profile | None = None
        self._calibration = Calibration()
        self._settings: list[int] = []
        self._reader: RecordReader | None = None
        self._has_finished_run = False
        self._records: deque[TickRecord | EventRecord] = deque()
        self._replies: dict[int, tuple[int, list[int]]] = {}
        self._text: dict[str, Any] = {}
        # Start at random, so that a reply meant for the previous host isn't taken for ours.
        self._sequence = random.randrange(256)
        self._sample_sequence = self._first_tick = 0
        self._baud = BOOT_BAUD
        self._heartbeats = Heartbeats(port.now_s())
        self._patience = 1
        try:
            self.identity = self._greet(wait_s)
        except BaseException:
            port.close()
            raise
        is_slow = isinstance(port, SerialPort) and self.kind == "emulated"
        self._patience = _EMULATED_PATIENCE if is_slow else 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def kind(self) -> Kind:
        # `seatloop simulate` serves simulated boards on ordinary ports, so go by the identity.
        return kind_of(self.identity.machine, self.identity.serial)

    @property
    def moves_a_real_rig(self) -> bool:
        return self.kind == "physical" or bool(self.relay and self.relay.is_real)

    def configure(self, profile: Profile, calibration: Calibration | None = None) -> None:
        """Send a profile, with the board's own calibration unless another is given."""
        if self.identity.platform != profile.chip.port:
            raise BoardError(
                f"{self.port.name} is an {self.identity.platform} board, but the profile is for "
                f"the {profile.board.name}. Name the right one with --board."
            )
        self._calibration = calibration or self.identity.calibration or Calibration()
        self._switch_baud(plan_link(profile).baud or BOOT_BAUD)
        self._upload(compile_settings(profile, self._calibration))
        self.command(wire.CONFIGURE, wait_s=_CONFIGURE_S)
        self.imu = self.ask(wire.DESCRIBE)
        self._profile = profile

    def load(self, profile: Profile) -> None:
        """Send a profile, but open none of its pins. A run then needs `configure` again."""
        self._profile = None
        self._upload(compile_settings(profile))

    def slow_down(self) -> None:
        """Before a silence or a reset, after which the board is back at its first baud rate."""
        self._switch_baud(BOOT_BAUD)

    def restart_program(self) -> None:
        """By Ctrl-C and a soft reset, which reach even a board that is too busy to listen."""
        self.port.write(_CTRL_C)
        self._keep_quiet(_EXIT_S)
        self._baud = BOOT_BAUD
        self.port.set_baud(BOOT_BAUD)
        self.port.write(_CTRL_C + _CTRL_D)

    def greet_again(self, wait_s: float = _CONNECT_S) -> None:
        """After a reset or a failure. A run then needs `configure` again."""
        self._reader = self._profile = None
        self._records.clear()
        self._baud = BOOT_BAUD
        with contextlib.suppress(OSError):  # the port may be away for now
            self.port.set_baud(BOOT_BAUD)
        deadline_s = self._after(wait_s)
        while True:
            try:
                self.identity = self._greet(wait_s)
                return
            except PortLostError:
                if self.port.now_s() > deadline_s:
                    raise

    def tune(self, profile: Profile, code: int = wire.TUNE) -> None:
        """Change the cueing in mid-run, or all of a game's settings with SWITCH."""
        self._upload(compile_settings(profile, self._calibration))
        self.command(code)

    def start(
        self,
        source: Source,
        *,
        outputs: bool,
        mends: bool = False,
        may_switch: bool = False,
        first_tick: int = 0,
    ) -> tuple[RunStart, int]:
        """Reset the stages and begin reporting. Also returns the board's clock then, in us.

        With `mends`, lost reports are requested again. A `first_tick` carries on an earlier run.
        """
        profile = self._profile
        assert profile, "configure first"
        self._switch_baud(plan_link(profile).baud or BOOT_BAUD)
        self._reader = RecordReader(profile, plan_link(profile).output_ticks, first_tick)
        self._first_tick, lost_ticks = first_tick, self.order.lost_ticks if first_tick else 0
        self.order = TickOrder(mends=mends, first_tick=first_tick, lost_ticks=lost_ticks)
        self._records.clear()
        high, low, state, reason, *positions = self.command(
            wire.START, source | wire.OUTPUTS_ENABLED * outputs | wire.MAY_SWITCH * may_switch
        )
        return RunStart(
            source=source,
            outputs_enabled=outputs and (source is not Source.IMU or profile.imu.off_rig),
            state=State(state),
            reason=reason,
            positions=[word / (1 << 14) for word in positions[: profile.actuator_count]],
            calibration=self._calibration,
            scales=scales_of(None if source is Source.INJECTED_IMU else self.imu["name"]),
        ), high << 15 | low

    def send_sample(self, kind: int, fields: Sequence[int], due_tick: int | None = None) -> int:
        """Send a sample for `due_tick`, or else the next tick. Returns its sequence number."""
        self._sample_sequence = (self._sample_sequence + 1) & wire.SEQUENCE_MASK
        self._write(kind, [self._sample_sequence, self._due(due_tick), *fields])
        self._heartbeats.sent_sample(self.port.now_s())
        return self._sample_sequence

    def poll(self, *, wait: bool = True) -> list[TickRecord | EventRecord]:
        """The new reports. Call this often, because it also keeps the link alive."""
        self._exchange(wait)
        if self._reader and (tick := self.order.tick_to_ask_for()) is not None:
            self._sequence = (self._sequence + 1) & 0xFF  # don't wait for the reply
            own_tick = (tick - self._first_tick) & wire.TICK_MASK
            self._write(wire.COMMAND_FRAME, [self._sequence, wire.DUE_NOW, wire.RESEND, own_tick])
        if self._records:
            records = list(self._records)
            self._records.clear()
            for listener in self.listeners:
                for record in records:
                    listener(record)
            return records
        if "reason" in self._text:
            self._reader = None
            raise BoardStoppedError(self._text.pop("reason"), self._profile, self._firmware_error())
        if self._heartbeats.silence_s(self.port.now_s()) > _SILENCE_S * self._patience:
            raise self._find_out_why()
        return []

    def counters(self) -> dict[str, int]:
        return dict(zip(_COUNTERS, self.command(wire.STATUS), strict=True))

    def finish(self) -> dict[str, int]:
        """End the reports, and park if the rig isn't at rest. Returns the run's counters."""
        counters = dict(zip(_COUNTERS, self.command(wire.FINISH), strict=True))
        self._reader, self._has_finished_run = None, True
        return counters

    def command(
        self, code: int, argument: int = 0, due_tick: int | None = None, wait_s: float = _COMMAND_S
    ) -> list[int]:
        """Send a command, retrying until it succeeds. Returns the values in the reply."""
        deadline_s = self._after(wait_s)
        while True:
            fields = [self._due(due_tick), code, argument]
            result, values = self._request(wire.COMMAND_FRAME, fields, deadline_s)
            if result == wire.DONE:
                return values
            if result == wire.HARDWARE_ERROR:
                raise BoardError(
                    f"The board refused its profile: {self._firmware_error()}. Check [pins] "
                    "and board.chip against the board that is plugged in. After a MemoryError, "
                    "reset the board, which unloads what earlier profiles used."
                )
            if result == wire.BAD_SETTINGS:
                self._refuse_copy(
                    "lacks this kind of actuator, or lays out its settings differently"
                )
                raise BoardError(
                    "The board has no firmware for the profile's kind of actuator, or has it "
                    "from another version. Run `seatloop flash` with this rig."
                )
            if result == wire.NOT_CONFIGURED:
                raise BoardStoppedError(wire.BOARD_RESET, self._profile)
            if result != wire.BUSY:
                raise BoardError(f"The board doesn't know command {code}. Run `seatloop flash`.")
            # Extend the deadline while the board is busy parking, however long its ramp is.
            if code == wire.HELLO:
                deadline_s = max(deadline_s, self.port.now_s() + 1)
            self._pause(0.005)

    def ask(self, code: int, argument: int = 0, wait_s: float = _COMMAND_S) -> dict[str, Any]:
        """A command that is answered with JSON."""
        for _ in range(5):
            self._text = {}
            self.command(code, argument, wait_s=wait_s)
            if text := self._text:
                self._text = {}
                return text
        raise self._no_answer()

    def close(self) -> None:
        if self.relay:
            self.relay.close()
        with contextlib.suppress(BoardError):
            if self._reader:
                self.finish()
            # A board that outlives this command would take the silence for a lost link.
            may_be_parking = self._has_finished_run and isinstance(self.port, SerialPort)
            if may_be_parking or self._baud != BOOT_BAUD:
                self.command(wire.HELLO, wait_s=0.5)  # HELLO waits for the rig to park
                self._switch_baud(BOOT_BAUD)
        self.port.close()

    def _greet(self, wait_s: float) -> Identity:
        facts = self.ask(wire.HELLO, wire.PROTOCOL_VERSION, wait_s)
        if facts.get("protocol") != wire.PROTOCOL_VERSION:
            self._refuse_copy(f"speaks protocol {facts.get('protocol')}")
            raise BoardError(
                f"The firmware on {self.port.name} speaks protocol {facts.get('protocol')}, and "
                f"this seatloop speaks {wire.PROTOCOL_VERSION}. Reflash it: seatloop flash"
            )
        if facts.get("layout") != LAYOUT_HASH:
            self._refuse_copy("lays out its settings, signals or frames differently")
            raise BoardError(
                f"The firmware on {self.port.name} has a different data layout from this "
                "seatloop, so it is from another version. Reflash it: seatloop flash"
            )
        self._settings = []  # after HELLO the board needs every settings chunk again
        words = facts["calibration"]
        return Identity(
            runtime=str(facts["runtime"]),
            platform=str(facts["platform"]),
            machine=str(facts["machine"]),
            serial=str(facts["serial"]),
            last_reason=facts["reason"],
            watchdog_reset=facts["watchdog_reset"],
            calibration=Calibration.from_words(words) if words else None,
        )

    def _refuse_copy(self, difference: str) -> None:
        """Raises if the board runs `--firmware`, which no flashing would mend."""
        if isinstance(self.port, SimulatedPort) and self.port.firmware_folder:
            raise BoardError(
                f"The copy in {self.port.firmware_folder} {difference}, so this seatloop can't "
                "talk to it. The computer reads those declarations too, and --firmware replaces "
                "them only on the board. Make the change in a clone of seatloop, install that "
                "with `pip install -e .`, and leave out --firmware. docs/firmware.md has the steps."
            )

    def _find_out_why(self) -> BoardStoppedError:
        self._reader = None
        self._baud = BOOT_BAUD
        self.port.set_baud(BOOT_BAUD)
        try:
            identity = self._greet(wait_s=2)
        except BoardError:
            return BoardStoppedError(wire.LINK_LOST, self._profile, "it no longer answers")
        if identity.last_reason > wire.PARKED:
            return BoardStoppedError(identity.last_reason, self._profile)
        by_watchdog = "by its watchdog: a tick never finished" if identity.watchdog_reset else ""
        profile = self._profile
        advice = clock_advice(profile.board) if profile and self.kind == "physical" else ""
        return BoardStoppedError(wire.BOARD_RESET, profile, by_watchdog, advice)

    def _switch_baud(self, baud: int) -> None:
        if baud != self._baud:
            self.command(wire.SET_BAUD, baud)
            self._baud = baud
            self.port.set_baud(baud)
            # Send nothing meanwhile: a byte heard at the wrong rate could be taken for Ctrl-C.
            self._keep_quiet(_BAUD_CHANGE_S)

    def _keep_quiet(self, seconds: float) -> None:
        end_s = self._after(seconds)
        while self.port.now_s() < end_s:
            self.port.read()

    def _upload(self, settings: list[int]) -> None:
        for chunk, start in enumerate(range(0, len(settings), wire.CHUNK_WORDS)):
            words = settings[start : start + wire.CHUNK_WORDS]
            if words != self._settings[start : start + wire.CHUNK_WORDS]:
                words += [0] * (wire.CHUNK_WORDS - len(words))
                halves = [half for word in words for half in (word >> 16, word)]
                deadline_s = self._after(_COMMAND_S)
                self._request(wire.SETTINGS_FRAME, [chunk, *halves], deadline_s)
        self._settings = settings

    def _request(self, kind: int, fields: list[int], deadline_s: float) -> tuple[int, list[int]]:
        self._sequence = (self._sequence + 1) & 0xFF
        self._replies.clear()
        while self.port.now_s() < deadline_s:
            self._write(kind, [self._sequence, *fields])
            retry_s = self._after(_RETRY_S)
            while self.port.now_s() < retry_s:
                self._exchange()
                if self._sequence in self._replies:
                    return self._replies[self._sequence]
        raise self._no_answer()

    def _due(self, tick: int | None) -> int:
        return wire.DUE_NOW if tick is None else (tick - self._first_tick) & wire.DUE_MASK

    def _after(self, seconds: float) -> float:
        """A deadline, which is later for a board whose clock runs slow."""
        return self.port.now_s() + seconds * self._patience

    def _pause(self, seconds: float) -> None:
        end_s = self.port.now_s() + seconds
        while self.port.now_s() < end_s:
            self._exchange()

    def _write(self, kind: int, values: Sequence[int]) -> None:
        try:
            self.port.write(framing.encode(kind, wire.HOST_FRAMES[kind], values))
        except PortLostError as lost:
            self._regain_port(lost)

    def _regain_port(self, lost: PortLostError) -> None:
        """A board with USB of its own drops its port when it resets, and offers it again."""
        was_running, self._reader = self._reader is not None, None
        deadline_s = self.port.now_s() + _REAPPEAR_S
        while not self.port.reopen():
            if self.port.now_s() > deadline_s:
                raise lost
        if was_running:
            raise self._find_out_why() from lost

    def _exchange(self, wait: bool = True) -> None:
        now_s = self.port.now_s()
        board_s = None
        if self._reader and self._profile:
            board_s = self._reader.next_tick / self._profile.board.rate_hz
        try:
            if heartbeats := self._heartbeats.due(now_s, board_s):
                self.port.write(heartbeats)
            data = self.port.read(wait)
        except PortLostError as lost:
            self._regain_port(lost)
            return
        for payload in self.deframer.feed(data):
            self._heartbeats.heard(now_s)
            try:
                self._take(payload)
            except (ValueError, RecursionError):
                self.deframer.bad_frames += 1

    def _take(self, payload: framing.Payload) -> None:
        if payload.kind == wire.REPORT_FRAME and self._reader:
            self._records.extend(self.order.take(self._reader.report(payload)))
        elif payload.kind == wire.EVENT_FRAME and self._reader:
            self._records.append(self._reader.event(payload))
        elif payload.kind == wire.REPLY_FRAME:
            sequence, result = payload.take(_REPLY)
            count = payload.bits_left // _REPLY_VALUE.bits
            self._replies[sequence] = (
                result,
                [payload.take(_REPLY_VALUE)[0] for _ in range(count)],
            )
        elif payload.kind == wire.TEXT_FRAME:
            facts = json.loads(payload.text())
            self._text = facts if isinstance(facts, dict) else {}

    def _firmware_error(self) -> str:
        """The firmware's error, with the traceback that the board printed before reporting it."""
        _, _, traceback = self.deframer.text.rpartition("Traceback")
        calls = re.findall(r'File "(.*?)"(, line \d+)?, in (\S+)', traceback)
        places = [f"{function} ({file}{line})" for file, line, function in reversed(calls)]
        return ", in ".join([str(self._text.get("error", "")), *places])

    def _no_answer(self) -> BoardError:
        last_lines = self.deframer.last_lines()
        said = f" It last printed: {last_lines}" if last_lines else ""
        return BoardError(
            f"The seatloop firmware doesn't answer on {self.port.name}. Reset the board, or "
            f"install the firmware with `seatloop flash`.{said}"
        )
