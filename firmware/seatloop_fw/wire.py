"""The ids, flags and frames that the host and the firmware share. docs/firmware.md explains them.

A suffix gives the unit, and `_qN` means N fraction bits. Accelerations are in g.
"""

from seatloop_fw.layout import Layout, bits

PROTOCOL_VERSION = 2
MAX_ACTUATORS = 8
MAX_LEGS = 6
MAX_EXTRAS = 4
MAX_POSITION_Q14 = (8 << 14) - 1  # a measured position may be far outside the travel

# Frames from the host. Each kind has one length.
HEARTBEAT_FRAME = ord("H")
COMMAND_FRAME = ord("C")
SETTINGS_FRAME = ord("S")
TELEMETRY_FRAME = ord("T")
EFFECTS_FRAME = ord("V")
IMU_FRAME = ord("I")
AXES_FRAME = ord("A")
# Frames from the board. Each ends with a newline.
REPLY_FRAME = ord("K")
TEXT_FRAME = ord("J")
REPORT_FRAME = ord("R")
EVENT_FRAME = ord("E")

# Commands that act inside a tick, which reports them as one of its inputs.
SWITCH = 1  # to another game's settings, at neutral
ARM = 2
PARK = 3
STOP = 4
CLEAR = 5
TUNE = 6
END_INPUT = 7
# Commands for the main program.
HELLO = 16
CONFIGURE = 17
DESCRIBE = 18
STATUS = 19
FINISH = 20
SAVE_CALIBRATION = 21
BENCHMARK = 22
SET_BAUD = 23
START = 24
MEMORY = 25
RESEND = 26
# Commands of the self-test. `selftest.py` says what each does.
RUN_SCENARIO = 48
RESET = 49
WATCH_TICKS = 50
TELL_JITTER = 51
TIME_IMU = 52
TELL_FLASHED_PINS = 53
TRY_JUMPER = 54
HANG = 55
READ_PIN = 56
TIME_DEAD_MAN = 57

# A reply's result.
DONE = 0
UNKNOWN_COMMAND = 1
NOT_CONFIGURED = 2
BUSY = 3
BAD_SETTINGS = 4
HARDWARE_ERROR = 5

# START's argument: one source, and whether the pins may move.
FROM_TELEMETRY = 0
FROM_AXES = 1
FROM_DUTY = 2
FROM_IMU = 3
FROM_INJECTED_IMU = 4
SOURCE_MASK = 7
OUTPUTS_ENABLED = 8
HOSTLESS = 16
MAY_SWITCH = 32

# Safety states.
DISARMED = 0
ARMING = 1
RUNNING = 2
HOLDING = 3
PARKING = 4
FAULT = 5
HOMING = 6

# Why the rig stopped. Every reason after PARKED is a latched fault.
NO_REASON = 0
PARKED = 1
HOST_STOP = 2
EMERGENCY_STOP = 3
LINK_LOST = 4
IMU_LOST = 5
OVERRUN = 6
TICK_ERROR = 7
BOARD_RESET = 8
POT_RANGE = 9
POT_JUMP = 10
STALLED = 11
WRONG_WAY = 12
FOLLOWING_ERROR = 13
HOMING_FAILED = 14
DRIVE_ALARM = 15

# Bits of the `inputs` signal.
SAMPLE_TAKEN = 1
IMU_READ = 2
STOP_OPEN = 4
LINK_SILENT = 8
BUTTON_DOWN = 16
OVERLOADED = 32
NOT_READY = 64  # the actuators need time before they can follow a command

# Bits of the `decisions` signal. Each is a threshold test that rounding could tip either way, so
# the reference model may adopt the board's result.
DAMAGED = 1
CONFIRMED = 2  # of a sample with damage
PUSHED = 2  # of one without
MOVED_ON = 4
OVER_G = 8
SLOWING = 16
AT_REST = 32
JOLTED = 64
LAGGING = 128

# Bits of the `motion` signal. A telemetry frame's flags are the first seven.
INTERRUPTED = 1
RESTARTED = 2
NOT_FINITE = 4
IS_VELOCITY = 8
HAS_SPEED = 16
BRAKE_RELEASED = 32
HAS_DAMAGE = 64
ARRIVED = 128  # a sample came this tick
FRESH = 256  # and that sample gave an acceleration
BROKEN = 512  # a discontinuity: earlier samples don't connect with later ones
CLIPPED = 1024
LEVEL_NOW = 2048  # reset the tilt filter to the accelerometer's reading

# Bits of the `limits` signal.
TRAVEL_LIMITED = 1
SPEED_LIMITED = 2

# Crash events.
CRASH_STARTED = 1
IMPACT_STARTED = 2
IMPACT_ENDED = 3
CRASH_ENDED = 4

# How a leg is solved.
POST = 0
LINEAR = 1
CRANK = 2

# A frame's fields are packed most significant bit first.
SIGNED = 128
TICK_MASK = 0xFFFFFF
DUE_MASK = 0x3FFF
DUE_NOW = 0x4000
SEQUENCE_MASK = 0x3FF
CHUNK_WORDS = 16


class Command(Layout):
    SEQUENCE = bits(8)
    DUE = bits(15)
    CODE = bits(6)
    ARGUMENT = bits(24)


class Chunk(Layout):
    SEQUENCE = bits(8)
    NUMBER = bits(6)
    HALVES = bits(16, 2 * CHUNK_WORDS)


class Sample(Layout):
    SEQUENCE = bits(10)
    DUE = bits(15)


class Telemetry(Sample):
    FLAGS = bits(7)
    INTERVAL_US = bits(20)
    VECTOR = bits(SIGNED | 24, 3)  # world velocity in 0.1 mm/s, or level acceleration in mm/s^2
    SPEED_MMPS = bits(19)
    FORWARD_MMPS = bits(SIGNED | 20)
    NEW_DAMAGE_Q4 = bits(24)
    ATTITUDE_Q15 = bits(SIGNED | 17, 6)  # cosine and sine of yaw, pitch and roll
    RATES_Q10 = bits(SIGNED | 15, 3)
    CUE_BOOST_Q8 = bits(SIGNED | 9)  # the scale of the cued forces, less 1


class WithEffects(Telemetry):
    """The sample frame that replaces `Telemetry` in a run with effects."""

    EFFECTS_Q14 = bits(SIGNED | 13, 3)  # heave, roll and pitch, in the pose's units


class Counts(Sample):
    COUNTS = bits(SIGNED | 16, 6)


class Axes(Sample):
    AXES_Q14 = bits(SIGNED | 16, MAX_ACTUATORS)


HOST_FRAMES = {
    HEARTBEAT_FRAME: (),
    COMMAND_FRAME: Command.WIDTHS,
    SETTINGS_FRAME: Chunk.WIDTHS,
    TELEMETRY_FRAME: Telemetry.WIDTHS,
    EFFECTS_FRAME: WithEffects.WIDTHS,
    IMU_FRAME: Counts.WIDTHS,
    AXES_FRAME: Axes.WIDTHS,
}
REPLY_VALUE = SIGNED | 24


class Reply(Layout):
    """A reply's header. Any number of values may follow it."""

    SEQUENCE = bits(8)
    RESULT = bits(6)


class Started(Layout):
    """The values in START's reply: the initial state, which the reference model can't know."""

    CLOCK_HIGH = bits(REPLY_VALUE)  # at tick 0, in 2^15 us
    CLOCK_LOW = bits(REPLY_VALUE)
    STATE = bits(REPLY_VALUE)
    REASON = bits(REPLY_VALUE)
    POSITION_Q14 = bits(REPLY_VALUE, MAX_ACTUATORS)


class Counters(Layout):
    """The values in a STATUS or FINISH reply. Only FINISH measures the heap: it outlasts a tick."""

    STATE = bits(REPLY_VALUE)
    REASON = bits(REPLY_VALUE)
    TICKS = bits(REPLY_VALUE)
    MISSED_DEADLINES = bits(REPLY_VALUE)
    TICK_US_MAX = bits(REPLY_VALUE)
    LATENCY_US_MAX = bits(REPLY_VALUE)
    BAD_FRAMES = bits(REPLY_VALUE)
    DROPPED_SAMPLES = bits(REPLY_VALUE)
    DROPPED_TICKS = bits(REPLY_VALUE)
    DROPPED_EVENTS = bits(REPLY_VALUE)
    IMU_ERRORS = bits(REPLY_VALUE)
    REJECTED_INTERVAL = bits(REPLY_VALUE)
    REJECTED_NOT_FINITE = bits(REPLY_VALUE)
    REJECTED_SPEED = bits(REPLY_VALUE)
    REJECTED_ACCELERATION = bits(REPLY_VALUE)
    SPARE_1024_US = bits(REPLY_VALUE)
    ALLOCATED_BYTES = bits(REPLY_VALUE)


class Report(Layout):
    """A report's header. The records of that tick and the following ticks come after it."""

    FIRST_TICK = bits(24)


class Event(Layout):
    KIND = bits(3)
    TICK = bits(24)
    FIRST_TICK = bits(24)
    DAMAGE = bits(24)
    PEAK_Q12 = bits(24)
    DELTA_V_Q12 = bits(24)
    CLIPPED = bits(1)
