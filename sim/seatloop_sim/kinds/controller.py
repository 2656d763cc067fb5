"""Stand-ins for other makers' controllers: the SMC3 from its source, the Thanos from its log."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop_sim.kinds.positioner import Positioner
from seatloop_sim.plant.pins import STEP_S, Pins


class _Settings(Protocol):
    protocol: str | None
    reversed: tuple[bool, ...]
    span: float


class ControlledActuator(Positioner):
    """It goes where its controller sends it. A level is -1 to 1 over the controller's range."""

    WIRES = ("axis",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        settings = cast(_Settings, profile.actuators)
        self.axis = index
        self.wanted_level: float | None = None
        """None while the controller doesn't drive it."""
        self.is_pot_loose = False
        self._has_pot = settings.protocol == "smc3"
        self._reach = profile.travels[index] / settings.span
        self._reach *= -1 if settings.reversed[index] else 1

    @property
    def level(self) -> float:
        return self.position / self._reach

    @level.setter
    def level(self, level: float) -> None:
        self.position = level * self._reach

    def is_powered(self, pins: Pins) -> bool:
        return self.wanted_level is not None

    def reverse(self) -> None:
        self._reach *= -1

    def step(self, pins: Pins) -> None:
        self.follow(None if self.wanted_level is None else self.wanted_level * self._reach)

    def suffer(self, fault: str) -> bool:
        self.is_pot_loose |= fault == "pot-loose" and self._has_pot
        return fault == "pot-loose" and self._has_pot


class StandIn(ABC):
    """A controller, with the computer's end of its serial line. Neither has a stop command."""

    def __init__(self, actuators: Sequence[ControlledActuator]) -> None:
        self.actuators = actuators
        self.mirrored: Sequence[float] | None = None
        """The levels last sent to a real controller. If there is one, this rig copies its rig."""
        self._replies = bytearray()

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        replies, self._replies = bytes(self._replies), bytearray()
        return replies

    def step(self) -> None:
        """Let a millisecond pass."""
        if self.mirrored is None:
            self._control()
        else:
            for actuator in self.actuators:
                actuator.wanted_level = self.mirrored[actuator.axis]

    @abstractmethod
    def _control(self) -> None: ...

    def restart(self) -> bool:
        """False if this stand-in can't."""
        return False


class Smc3StandIn(StandIn):
    """SMC3.ino 0.70 on an Uno, which has just restarted because its port was opened."""

    def __init__(self, actuators: Sequence[ControlledActuator]) -> None:
        super().__init__(actuators)
        self.cutoffs, self.clips = [23] * 3, [100] * 3
        """The margins at each end of a pot's 0 to 1023, which owners set in its EEPROM."""
        self.restart()

    def restart(self) -> bool:
        self.booting_s = 1.0
        """The time left in the bootloader, with the motors off."""
        self.targets, self.is_disabled = [512] * 3, [False] * 3
        self._pots = [512] * 3
        self._frame = bytearray()
        return True

    def write(self, data: bytes) -> None:
        """It finds "[", takes four more bytes, and drops them all unless the last is "]"."""
        for byte in data if self.booting_s <= 0 else b"":
            if self._frame or byte == ord("["):
                self._frame.append(byte)
            if len(self._frame) == 5:
                if byte == ord("]"):
                    self._obey(bytes(self._frame[1:4]))
                self._frame.clear()

    def _control(self) -> None:
        self.booting_s -= STEP_S
        for actuator in self.actuators:
            actuator.wanted_level = self._drive(actuator) if self.booting_s <= 0 else None

    def _drive(self, actuator: ControlledActuator) -> float | None:
        """The profile's travel is what the builder measured between the clips."""
        motor = actuator.axis
        reach = 511.5 - self.clips[motor]
        pot = 0 if actuator.is_pot_loose else round(511.5 + reach * actuator.level)
        pot = self._pots[motor] = min(1023, max(0, pot))
        # The sketch tests every motor against the first one's lower cut-off.
        self.is_disabled[motor] |= not self.cutoffs[0] <= pot <= 1023 - self.cutoffs[motor]
        if self.is_disabled[motor]:
            return None
        if abs(pot - 511.5) > reach:
            return 0.0  # it is driven back hard, whatever its target
        return (self.targets[motor] - 511.5) / reach

    def _obey(self, command: bytes) -> None:
        letter = command[2:]
        if (motor := b"ABC".find(command[:1])) >= 0:
            clip = self.clips[motor]
            self.targets[motor] = min(1023 - clip, max(clip, int.from_bytes(command[1:])))
        elif command == b"ena":
            self.is_disabled = [False] * 3
        elif command[:2] != b"rd":
            return
        elif (motor := b"ABC".find(letter)) >= 0:
            self._reply(letter, self._pots[motor] // 4, self.targets[motor] // 4)
        elif (motor := b"STU".find(letter)) >= 0:
            self._reply(letter, self.cutoffs[motor], self.clips[motor])
        elif letter in b"abcY":
            self._reply(letter, 16 + sum(off << n for n, off in enumerate(self.is_disabled)), 0)

    def _reply(self, letter: bytes, first: int, second: int) -> None:
        self._replies += b"[%b%c%c]" % (letter, first, second)


class ThanosStandIn(StandIn):
    """It starts parked, comes online slowly, and with no frames goes to standby and then parks.

    Its owner sets that speed and those timeouts, so the figures here are only examples.
    """

    _SLOW_STEP = 0.5 * STEP_S
    _STANDBY_S, _PARK_S = 3.0, 8.0

    def __init__(self, actuators: Sequence[ControlledActuator], leg_count: int) -> None:
        super().__init__(actuators)
        self.targets = [0] * 8
        self._parks = [-1.0 if n < leg_count else 0.0 for n in range(len(actuators))]
        self._levels = list(self._parks)
        self._is_online = [False] * len(actuators)
        self._silent_s = self._PARK_S
        self._waiting = bytearray()
        for actuator, level in zip(actuators, self._levels, strict=True):
            actuator.level = level

    def write(self, data: bytes) -> None:
        """It looks for the delimiters at their places, and slides on a byte if they are missing."""
        waiting = self._waiting
        waiting += data
        while len(waiting) >= 20:
            is_frame = waiting[:2] == b"\xff\xff" and waiting[18:20] == b"\x0a\x0d"
            if is_frame:
                self.targets, self._silent_s = list(struct.unpack(">8H", waiting[2:18])), 0.0
            del waiting[: 20 if is_frame else 1]

    def _control(self) -> None:
        self._silent_s += STEP_S
        is_heard = self._silent_s < self._STANDBY_S
        goals = [word / 32767.5 - 1 for word in self.targets[: len(self._parks)]]
        if not is_heard:
            goals = self._parks if self._silent_s >= self._PARK_S else [0.0] * len(goals)
        for axis, goal in enumerate(goals):
            gap, slow = goal - self._levels[axis], self._SLOW_STEP
            # An axis follows the frames from the moment that its slow approach meets them.
            self._is_online[axis] = is_heard and (self._is_online[axis] or abs(gap) < 20 * slow)
            self._levels[axis] += gap if self._is_online[axis] else max(-slow, min(slow, gap))
        for actuator in self.actuators:
            actuator.wanted_level = self._levels[actuator.axis]


def stand_in_for(profile: Profile, actuators: Sequence[object]) -> StandIn | None:
    controlled = [each for each in actuators if isinstance(each, ControlledActuator)]
    protocol = controlled and cast(_Settings, profile.actuators).protocol
    if protocol == "thanos":
        return ThanosStandIn(controlled, profile.leg_count)
    return Smc3StandIn(controlled) if protocol else None
