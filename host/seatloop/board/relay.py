"""Passes the board's limited positions on to a rig's own controller."""

import contextlib
import time
from typing import Protocol, cast

import serial

from seatloop.board.controllers import CONTROLLERS, split_controller
from seatloop.board.port import Port, opening_advice, resolve
from seatloop.board.records import TickRecord
from seatloop.errors import BoardError, ProfileError
from seatloop.profile import Profile
from seatloop.profile.loading import validated
from seatloop.states import State
from seatloop_fw import wire
from seatloop_sim import SimulatedPort

RELAY_S = 0.008
"""The interval between frames, which matches the board's reports over USB."""

_STAND_IN = "sim://"
_BOOT_S = 2.5  # an Arduino restarts when its port is opened
_ASK_S = 0.1
_WRITE_S = 0.1
_ASKED_FOR_STOPS = (wire.HOST_STOP, wire.EMERGENCY_STOP)


class _Settings(Protocol):
    reversed: tuple[bool, ...]
    span: float


def with_controller(profile: Profile, controller: str) -> Profile:
    """A copy of the profile whose actuators are driven through this controller."""
    protocol, _ = split_controller(controller)
    count, most = profile.actuator_count, CONTROLLERS[protocol].most_axes
    if count > most:
        raise ProfileError(
            f"The {profile.rig.name} rig has {count} actuators, and an {protocol} drives at most "
            f"{most}. Name your own rig with --rig."
        )
    table = profile.model_dump()
    if not profile.actuators.is_relayed:
        table["actuators"] = {"kind": "controller", "reversed": [False] * count}
    table["actuators"]["protocol"] = protocol
    return validated(table)


class Relay:
    """It sends nothing until the board is armed. From then on, a rig at rest is held still."""

    def __init__(self, controller: str, profile: Profile, board_port: Port) -> None:
        protocol, self._name = split_controller(controller)
        self._controller, self._profile = CONTROLLERS[protocol], profile
        settings = cast(_Settings, profile.actuators)
        self._scales = [settings.span * (-1 if back else 1) for back in settings.reversed]
        self._simulation = board_port if isinstance(board_port, SimulatedPort) else None
        if self._name == _STAND_IN and not self._simulation:
            raise BoardError(f"--controller {controller} is simulated, so it needs --port sim://.")
        self._line = None if self._name == _STAND_IN else self._open()
        self.is_real = self._line is not None
        self._interval_ticks = profile.ticks(RELAY_S)
        self._stood = self._ask_where_it_stands()
        self._positions = self._sent = [0.0] * len(self._scales)
        self._armed_ticks = 0
        self._is_armed = self._was_stopped = False

    def take_tick(self, record: TickRecord) -> None:
        if outputs := record.outputs:
            self._positions = outputs.positions
            self._was_stopped = outputs.reason in _ASKED_FOR_STOPS
            self._is_armed = outputs.state not in (State.DISARMED, State.FAULT)
        self._armed_ticks += self._is_armed
        if self._armed_ticks and (record.tick + 1) % self._interval_ticks == 0:
            left = _left_after(self._armed_ticks / self._profile.ticks(self._profile.safety.ramp_s))
            parts = zip(self._positions, self._scales, self._stood, strict=True)
            self._send([position * scale + left * stood for position, scale, stood in parts])

    def close(self) -> None:
        """Ramp the rig to neutral if the board couldn't, unless it was stopped on request."""
        if not self._line:
            return
        with self._line, contextlib.suppress(BoardError):
            if any(start := self._sent) and not self._was_stopped:
                count = round(self._profile.safety.ramp_s / RELAY_S)
                for number in range(1, count + 1):
                    self._send([position * _left_after(number / count) for position in start])
                    time.sleep(RELAY_S)

    def _open(self) -> serial.Serial:
        try:
            line: serial.Serial = serial.serial_for_url(
                resolve(self._name), self._controller.baud, timeout=_ASK_S, write_timeout=_WRITE_S
            )
        except (OSError, ValueError) as error:
            raise BoardError(
                f"Can't open the controller's port {self._name}: {error}. {opening_advice()}"
            ) from error
        return line

    def _ask_where_it_stands(self) -> list[float]:
        """Read the start positions. Without a reply, assume the middle, as after a restart."""
        count = len(self._scales)
        found: dict[int, float] = {}
        if self._line and (question := self._controller.question(count)):
            replies, deadline_s = b"", time.monotonic() + _BOOT_S
            while len(found) < count and time.monotonic() < deadline_s:
                self._write(question)
                with contextlib.suppress(OSError):  # the next write reports the error
                    replies += self._line.read(len(question))
                found = self._controller.answers(replies)
        return [found.get(index, 0.0) for index in range(count)]

    def _send(self, positions: list[float]) -> None:
        self._sent = [max(-1.0, min(1.0, position)) for position in positions]
        frames = self._controller.frames(self._sent)
        if self._simulation:
            self._simulation.send_to_controller(frames)
        self._write(frames)

    def _write(self, data: bytes) -> None:
        if self._line:
            try:
                self._line.write(data)
            except OSError as error:
                line, self._line = self._line, None
                line.close()
                raise BoardError(
                    f"Lost the controller on {self._name}: {error}. It holds its last position. "
                    "Check its cable, and start again."
                ) from error


def _left_after(share: float) -> float:
    """A smoothstep from 1 down to 0, as `share` goes from 0 to 1."""
    return 1 - share * share * (3 - 2 * share) if share < 1 else 0.0
