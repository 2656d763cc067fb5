"""The board's safety states, its sources of motion, and its reasons for stopping."""

from dataclasses import dataclass
from enum import IntEnum

from seatloop_fw import wire


class State(IntEnum):
    DISARMED = wire.DISARMED
    ARMING = wire.ARMING
    RUNNING = wire.RUNNING
    HOLDING = wire.HOLDING
    PARKING = wire.PARKING
    FAULT = wire.FAULT
    HOMING = wire.HOMING

    def __str__(self) -> str:
        return self.name.lower()


class Source(IntEnum):
    TELEMETRY = wire.FROM_TELEMETRY
    AXES = wire.FROM_AXES
    DUTY = wire.FROM_DUTY
    IMU = wire.FROM_IMU
    INJECTED_IMU = wire.FROM_INJECTED_IMU


@dataclass(frozen=True)
class Stop:
    name: str
    reason: str
    remedy: str
    aftermath: str = ""
    """What is still powered, and what will move next. `Profile.explain` fills it in."""

    @property
    def parks(self) -> bool:
        """Whether the rig ramps to its park position, rather than stopping at once."""
        return self.name in ("parked", "link-lost", "imu-lost")

    @property
    def advice(self) -> str:
        """All that follows the reason."""
        return f"{self.remedy} {self.aftermath}".rstrip()

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}"


_STOPS = {
    wire.PARKED: ("parked", "The rig was parked", "Arm it to go on."),
    wire.HOST_STOP: (
        "stopped",
        "Stop was pressed on the computer",
        "Arm it again when it is safe.",
    ),
    wire.EMERGENCY_STOP: (
        "emergency-stop",
        "The emergency stop is pressed, or its wire is open",
        "Release it, check that it joins pins.emergency_stop to ground, and arm again.",
    ),
    wire.LINK_LOST: (
        "link-lost",
        "The board stopped hearing from the computer, and parked",
        "Check the USB cable and that the computer didn't sleep, then start again.",
    ),
    wire.IMU_LOST: (
        "imu-lost",
        "The IMU that was driving the rig stopped giving readings",
        "Check its wires and its supply with `seatloop doctor`, then start again.",
    ),
    wire.OVERRUN: (
        "overrun",
        "The board couldn't finish its ticks in time",
        "Lower board.rate_hz; `seatloop benchmark` shows how long a tick takes.",
    ),
    wire.TICK_ERROR: (
        "firmware-error",
        "The firmware met an error and stopped",
        "Reset the board. If it happens again, run `seatloop flash`, and report it with run.mcap.",
    ),
    wire.BOARD_RESET: (
        "board-reset",
        "The board restarted",
        "Give the actuators a supply of their own, check the USB cable, and start again.",
    ),
    wire.POT_RANGE: (
        "pot-range",
        "Pot {number} read outside actuators.pot_range",
        "Check its three wires and that it is tight on its shaft; `seatloop jog` shows its counts.",
    ),
    wire.POT_JUMP: (
        "pot-jump",
        "Pot {number} jumped further in one tick than its motor can move",
        "Look for a worn track or a loose wire, and keep its wires away from the motor's.",
    ),
    wire.STALLED: (
        "stalled",
        "Motor {number} was driven but didn't move",
        "Check for a jam, a blown fuse, no motor supply, or a pot that slips on its shaft.",
    ),
    wire.WRONG_WAY: (
        "wrong-way",
        "Motor {number} moved away from where it was sent",
        "Swap its two wires, or let `seatloop jog` find its direction.",
    ),
    wire.FOLLOWING_ERROR: (
        "following-error",
        "Motor {number} stayed too far behind its command",
        "Lower the rig's speed limit or its load, or raise actuators.max_duty.",
    ),
    wire.HOMING_FAILED: (
        "homing-failed",
        "Homing failed: drive {number} didn't signal home in time, or didn't stop signalling",
        "Check for a jam, its home wire and switch or torque output, and its direction with "
        "`seatloop jog`. If the frame is twisted, empty the seat and switch the drives off.",
    ),
    wire.DRIVE_ALARM: (
        "drive-alarm",
        "Drive {number} isn't ready: it has an alarm, no power, or an unplugged cable",
        "Read the drive's display, clear the cause, and arm again. The rig will home first.",
    ),
}


def explain(code: int, suspects: str = "") -> Stop:
    """Decode a stop code. Its low four bits are the reason, and the rest the actuator's index.

    `suspects` replaces the actuator's number, where the board can't tell several apart.
    """
    name, reason, remedy = _STOPS.get(
        code & 15, ("unknown", f"The board gave reason {code}", "Run `seatloop flash`.")
    )
    return Stop(name, reason.format(number=suspects or (code >> 4) + 1), remedy)
