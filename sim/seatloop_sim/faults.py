"""Faults that a simulated board can be made to suffer, as `NAME@TIME`."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, isfinite, radians

from seatloop.errors import BoardError
from seatloop_sim.boards.board import SimulatedBoard
from seatloop_sim.boards.virtual import VirtualBoard
from seatloop_sim.plant.bench import Plant

_BOOT_TEXT = b"rst:0x1 (POWERON_RESET),boot:0x13\r\nMicroPython v1.25.0\r\n>>> "
_BLACKOUT_S = 1.0
_ASKEW_RAD = radians(15)
_SHORT_SHARE = 0.5


@dataclass
class Fault:
    name: str
    time_s: float
    """On the run's clock."""
    took_effect: bool = False

    def __str__(self) -> str:
        return f"{self.name}@{self.time_s:g}"


def parse_faults(texts: Sequence[str]) -> list[Fault]:
    faults = []
    for text in texts:
        name, _, time = text.partition("@")
        try:
            time_s = float(time or 0)
        except ValueError:
            time_s = -1
        if name not in FAULTS or not (isfinite(time_s) and time_s >= 0):
            raise BoardError(
                f"--fault {text} is not NAME@SECONDS. The names are: {', '.join(FAULTS)}."
            )
        faults.append(Fault(name, time_s))
    return faults


class FaultSchedule:
    def __init__(self, board: SimulatedBoard, texts: Sequence[str]) -> None:
        self.faults: list[Fault] = []
        self.first_s = inf
        """On the plant's clock, when the first fault strikes or struck."""
        self._board = board
        self._random = random.Random(0)
        self._zero_s: float | None = None
        self._timers: list[tuple[float, Callable[[], object]]] = []
        board.plant.watchers.append(self._watch)
        for fault in parse_faults(texts):
            self.add(fault)

    def add(self, fault: Fault) -> None:
        self.faults.append(fault)
        if fault.name in _BEFORE_A_RUN:
            FAULTS[fault.name](self, fault)
        else:
            self._schedule(fault)

    def begin(self, zero_s: float) -> None:
        """Say when, on the plant's clock, the run's clock reads zero. The first call counts."""
        if self._zero_s is None:
            self._zero_s = zero_s
            for fault in self.faults:
                self._schedule(fault)

    def _schedule(self, fault: Fault) -> None:
        action = FAULTS[fault.name]
        if self._zero_s is not None and fault.name not in _BEFORE_A_RUN:
            self._at(self._zero_s + fault.time_s, lambda: action(self, fault))

    def in_effect(self) -> list[str]:
        return [str(fault) for fault in self.faults if fault.took_effect]

    def require_effect(self) -> None:
        if idle := [str(fault) for fault in self.faults if not fault.took_effect]:
            raise BoardError(
                f"--fault {', '.join(idle)} never took effect. Choose a time within the run, and "
                "a fault that this board, rig and command can suffer (docs/testing.md)."
            )

    def _at(self, time_s: float, action: Callable[[], object]) -> None:
        self.first_s = min(self.first_s, time_s)
        self._timers.append((time_s, action))
        self._timers.sort(key=lambda timer: timer[0])

    def _watch(self, plant: Plant) -> None:
        while self._timers and self._timers[0][0] <= plant.time_s:
            self._timers.pop(0)[1]()

    def _later(self, delay_s: float, action: Callable[[], object]) -> None:
        self._at(self._board.plant.time_s + delay_s, action)

    def _damage(self, fault: Fault, change: Callable[[bytes, int], bytes], *, up: bool) -> None:
        """Damage the next frame of 12 bytes or more, to the host if `up`, else to the board."""
        cable = self._board.cable
        wire = cable.to_host if up else cable.to_board

        def once(data: bytes) -> bytes:
            if len(data) < 12:
                return data
            wire.damage.remove(once)
            fault.took_effect = True
            return change(data, self._random.randrange(1, len(data) - 4))

        wire.damage.append(once)

    def _corrupt(self, data: bytes, at: int) -> bytes:
        # Flip one of the low seven bits, so that a frame's byte can't become Ctrl-C.
        flip = 1 << self._random.randrange(7)
        return data[:at] + bytes([data[at] ^ flip]) + data[at + 1 :]

    def corrupt_byte(self, fault: Fault) -> None:
        self._damage(fault, self._corrupt, up=False)

    def corrupt_report(self, fault: Fault) -> None:
        self._damage(fault, self._corrupt, up=True)

    def lose_byte(self, fault: Fault) -> None:
        self._damage(fault, lambda data, at: data[:at] + data[at + 1 :], up=False)

    def repeat_bytes(self, fault: Fault) -> None:
        self._damage(fault, lambda data, at: data + data + data[at:], up=False)

    def half_frame(self, fault: Fault) -> None:
        self._damage(fault, lambda data, _: data[: len(data) // 2], up=False)

    def boot_text(self, fault: Fault) -> None:
        self._board.cable.board_write(_BOOT_TEXT)
        self._board.cable.host_write(_BOOT_TEXT)
        fault.took_effect = True

    def cable_pulled(self, fault: Fault) -> None:
        """Unplug the cable for a second."""
        cable = self._board.cable
        cable.plugged_in, fault.took_effect = False, True
        self._later(_BLACKOUT_S, lambda: setattr(cable, "plugged_in", True))

    def host_killed(self, fault: Fault) -> None:
        """Silence the host for good, in the middle of a frame."""
        wire = self._board.cable.to_board

        def silence(data: bytes) -> bytes:
            was_dead, fault.took_effect = fault.took_effect, True
            return b"" if was_dead else data[: len(data) // 2]

        wire.damage.append(silence)

    def host_not_reading(self, fault: Fault) -> None:
        cable = self._board.cable
        cable.host_is_reading, fault.took_effect = False, True
        self._later(_BLACKOUT_S, lambda: setattr(cable, "host_is_reading", True))

    def reset(self, fault: Fault) -> None:
        self._board.reset()
        fault.took_effect = True

    def reset_on_connect(self, fault: Fault) -> None:
        self._later(0.002, lambda: self.reset(fault))

    def clock_wrap(self, fault: Fault) -> None:
        """Wrap the clock `fault.time_s` seconds after the board starts."""
        self._board.wind_clock(fault.time_s)
        self._later(fault.time_s, lambda: setattr(fault, "took_effect", True))

    def power_cut_in_write(self, fault: Fault) -> None:
        if isinstance(self._board, VirtualBoard):
            self._board.cut_power_in_next_write(lambda: setattr(fault, "took_effect", True))

    def imu_unplugged(self, fault: Fault) -> None:
        self._board.plant.bus = "unplugged"
        fault.took_effect = self._board.plant.imu is not None

    def imu_holds_bus(self, fault: Fault) -> None:
        self._board.plant.bus = "held"
        fault.took_effect = self._board.plant.imu is not None

    def imu_stuck(self, fault: Fault) -> None:
        if imu := self._board.plant.imu:
            imu.stuck = fault.took_effect = True

    def imu_brown_out(self, fault: Fault) -> None:
        if imu := self._board.plant.imu:
            imu.brown_out(self._board.plant.time_s)
            fault.took_effect = True

    def imu_askew(self, fault: Fault) -> None:
        self._board.plant.imu_yaw_rad = _ASKEW_RAD
        fault.took_effect = self._board.plant.imu is not None

    def tick_exception(self, fault: Fault) -> None:
        fault.took_effect = self._board.raise_in_tick()

    def tick_hang(self, fault: Fault) -> None:
        self._board.hang()
        fault.took_effect = True

    def emergency_stop(self, fault: Fault) -> None:
        plant = self._board.plant
        plant.stop_pressed = True
        fault.took_effect = plant.profile.pins.emergency_stop is not None

    def of_its_kind(self, fault: Fault) -> None:
        """Inject a fault that only some kinds of actuator can have."""
        fault.took_effect = self._board.plant.actuators[0].suffer(fault.name)

    def actuator_jammed(self, fault: Fault) -> None:
        self._board.plant.actuators[0].jammed = fault.took_effect = True

    def actuator_short(self, fault: Fault) -> None:
        self._board.plant.shorten(0, _SHORT_SHARE)
        fault.took_effect = True

    def controller_reset(self, fault: Fault) -> None:
        controller = self._board.plant.controller
        fault.took_effect = controller is not None and controller.restart()

    def actuator_reversed(self, fault: Fault) -> None:
        self._board.plant.actuators[0].reverse()
        fault.took_effect = True

    def actuators_swapped(self, fault: Fault) -> None:
        self._board.plant.swap(0, 1)
        fault.took_effect = True


_BEFORE_A_RUN = ("reset-on-connect", "clock-wrap", "power-cut-in-write", "home-switch-open")
_OF_SOME_KINDS = ("pot-loose", "motor-reversed", "home-switch-open", "drive-alarm", "steps-lost")
FAULTS: dict[str, Callable[[FaultSchedule, Fault], None]] = {
    action.__name__.replace("_", "-"): action
    for action in (
        FaultSchedule.corrupt_byte,
        FaultSchedule.corrupt_report,
        FaultSchedule.lose_byte,
        FaultSchedule.repeat_bytes,
        FaultSchedule.half_frame,
        FaultSchedule.boot_text,
        FaultSchedule.cable_pulled,
        FaultSchedule.host_killed,
        FaultSchedule.host_not_reading,
        FaultSchedule.reset,
        FaultSchedule.imu_unplugged,
        FaultSchedule.imu_holds_bus,
        FaultSchedule.imu_stuck,
        FaultSchedule.imu_brown_out,
        FaultSchedule.imu_askew,
        FaultSchedule.tick_exception,
        FaultSchedule.tick_hang,
        FaultSchedule.emergency_stop,
        FaultSchedule.actuator_jammed,
        FaultSchedule.actuator_short,
        FaultSchedule.controller_reset,
        FaultSchedule.actuator_reversed,
        FaultSchedule.actuators_swapped,
        FaultSchedule.reset_on_connect,
        FaultSchedule.clock_wrap,
        FaultSchedule.power_cut_in_write,
    )
} | dict.fromkeys(_OF_SOME_KINDS, FaultSchedule.of_its_kind)
