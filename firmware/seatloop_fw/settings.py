"""The settings that the host computes from a profile: a hardware section, and one per stage.

Add a word at the end of its section, and let 0 mean the old behaviour. Settings that a board has
stored then still open.
"""

from seatloop_fw import wire
from seatloop_fw.layout import Layout, fingerprint, section, word
from seatloop_fw.signals import Signal  # noqa: F401 - for the hash
from seatloop_fw.wire import MAX_ACTUATORS


class BoardSettings(Layout):
    """A pin number of -1 means that the part is not fitted."""

    RATE_HZ = word()
    TIMER_ID = word()
    WATCHDOG_MS = word()
    STOP_PIN = word()
    BUTTON_PIN = word()
    STANDALONE = word()
    LINK_TIMEOUT_TICKS = word()
    REPORT_TICKS = word()
    OUTPUT_TICKS = word()
    CREDIT_BYTES = word()
    BYTES_PER_SECOND = word()
    I2C_BUS = word()
    SDA_PIN = word()
    SCL_PIN = word()
    I2C_HZ = word()
    BACKGROUND_READ = word()
    IMU_OFF_RIG = word()
    IMU_STUCK_TICKS = word()
    CLOCK_MHZ = word()  # 0 leaves it as it is


class RecordSettings(Layout):
    ENTRY_COUNT = word()
    INPUT_COUNT = word()
    # A byte each for the signal, the bits that are dropped and the width
    ENTRIES = word(22 + 4 * MAX_ACTUATORS)


class Calibration(Layout):
    """The sensor stage's copy of each matrix is multiplied by the IMU chip's scale factor."""

    ACCELEROMETER_MATRIX_Q14 = word(9)  # to 1/2048 g
    GYROSCOPE_MATRIX_Q14 = word(9)  # to 1/1024 rad/s
    OFFSETS_Q16 = word(6)


class SensorSettings(Calibration):
    REST_TICKS = word()


class TiltSettings(Layout):
    RATE_HZ = word()
    WEIGHT_Q22 = word()  # the tick period divided by the time constant; up to 2^13
    ADVANCE_Q22 = word()  # the age of a reading, in seconds; up to 2^15
    IN_CAR = word()  # an IMU that is the motion source is fixed to a car
    LEVEL = word()  # and it has no gyroscope, so the car is taken to be level


class MotionSettings(Layout):
    PERIOD_US = word()
    GAP_US = word()
    STALE_TICKS = word()


class CrashSettings(Layout):
    FLOOR_Q16 = word()
    SLOW_US = word()
    FAST_US = word()
    VERTICAL_WEIGHT_Q15 = word()
    DAMAGE_PER_MPS = word()
    MAX_DAMAGE_Q8 = word()
    MIN_DAMAGE_Q8 = word()
    FULL_JERK_Q8 = word()  # g a second
    GROUP_DISTANCE_UM = word()
    QUIET_US = word()
    CRASH_TIMEOUT_US = word()
    STILL_MMPS = word()


class EstimatorSettings(Layout):
    MIN_INTERVAL_US = word()
    MAX_INTERVAL_US = word()
    MAX_SPEED_MMPS = word()
    MAX_ACCELERATION_Q16 = word()  # below 16 g
    SMOOTHING_US = word()
    BRAKING_Q16 = word()
    BRAKING_SPEED_MMPS = word()
    CORNERING_SPEED_MMPS = word()
    ONSET_US = word()
    RINGING_US = word()


class ShapingSettings(Layout):
    GATE_Q16 = word()
    JOLT_TICKS = word()
    HOLD_TICKS = word()
    RECOVER_TICKS = word()
    GAIN_Q16 = word(8)  # as a fraction of the cue's limit, per g or per rad/s; within +-256
    LIMIT_Q20 = word(8)  # up to 1: radians, or the rig's unit of length


class WashoutSettings(Layout):
    TILT_STEP_Q26 = word()
    CHANNEL_COUNT = word()
    CHANNELS = word(8)  # the cues that this rig can reproduce
    FILTERS = word(8 * 4 * 2)  # a mantissa below 2^15 and a shift, for 4 filters of each channel
    EASED_STEP_Q26 = word()  # the tilt rate limit after a crash, a data gap or a settings change
    EASE_TICKS = word()  # how long that limit applies; 0 disables it
    LEAD_TICKS = word()  # up to 100
    MOST_SINE_Q22 = word(2)  # the largest roll and pitch tilt that the lead may reach
    # The tracker, which replaces the tilt's rate limit and that lead. Time is in ticks.
    CORNER = word(2)  # up to 1/4, as a mantissa below 2^15 and a shift; 0 turns the tracker off
    TRACKER_LEAD_TICKS = word()
    MOST_SPEED_Q34 = word()  # below 2^28
    MOST_CHANGE_Q34 = word()  # of the speed; below 2^28
    REACH_Q30 = word(2)  # the error that asks for the top speed, and for the eased speed


class EffectsSettings(Layout):
    WEIGHT_Q16 = word()  # the effects' smoothing weight; 0 if there are no effects


class Leg(Layout):
    JOINT_Q11 = word(3)  # from the centre of rotation
    HOME_Q14 = word(3)
    HEADING_Q14 = word(2)
    RATIO_Q16 = word()  # the rig's unit of length divided by the rod's length
    REACH_Q14 = word()  # a joint's displacement is clamped to this on each axis
    BIAS_Q14 = word()
    NEUTRAL_Q14 = word()


class LegsSettings(Layout):
    LEG_COUNT = word()
    LEG_KIND = word()
    LEGS = word(wire.MAX_LEGS * Leg.WORDS)
    ANGLE_Q14 = word(66)  # a crank's position for each 1/64 of the tangent of half its angle


class LimiterSettings(Layout):
    ACTUATOR_COUNT = word()
    RECOVERY_Q22 = word()
    GROUP_ENDS = word(MAX_ACTUATORS)  # one past each group's last actuator
    MAX_STEP_Q22 = word(MAX_ACTUATORS)  # for each group; below 2^19
    PARK_Q14 = word(MAX_ACTUATORS)
    MAX_CHANGE_Q26 = word(MAX_ACTUATORS)  # each group's acceleration limit; below 2^19; 0 is none


class SafetySettings(Layout):
    RAMP_TICKS = word()
    SETTLE_TICKS = word()
    IMU_TIMEOUT_TICKS = word()
    BUTTON_TICKS = word()
    PARK_TICKS = word()  # 0 if the rig parks at neutral
    HOMES = word()
    LET_DOWN_TICKS = word()  # the longest that a park waits for the actuators to lower the rig


class Extra(Layout):
    GAIN_Q16 = word(3)  # for forward force, left force and slip; within +-32
    SMOOTHING_Q24 = word()
    RETURN_Q24 = word()  # the washout weight; 0 for a sustained cue


class ExtrasSettings(Layout):
    COUNT = word()
    FIRST = word()  # the actuator index of the first extra
    EXTRAS = word(wire.MAX_EXTRAS * Extra.WORDS)
    SLACKEN_TICKS = word()  # for belts of their own kind to go from tight to slack


class KindSettings(Layout):
    """The settings common to all kinds of actuator. Each kind appends its own."""

    PACKAGE = word(16)  # the name of the kind's firmware package, three characters to a word
    KIND_HASH = word()
    COUNT = word()
    RATE_HZ = word()
    OUTPUT_PINS = word(3 * MAX_ACTUATORS + 2)  # unused entries are -1


class Settings(Layout):
    BOARD = section(BoardSettings)  # first, so `BoardSettings` indexes work here too
    RECORD = section(RecordSettings)
    SENSOR = section(SensorSettings)
    TILT = section(TiltSettings)
    MOTION = section(MotionSettings)
    CRASH = section(CrashSettings)
    ESTIMATOR = section(EstimatorSettings)
    SHAPING = section(ShapingSettings)
    WASHOUT = section(WashoutSettings)
    LEGS = section(LegsSettings)
    LIMITER = section(LimiterSettings)
    SAFETY = section(SafetySettings)
    EXTRAS = section(ExtrasSettings)
    EFFECTS = section(EffectsSettings)
    BELTS = section(KindSettings, spare_words=48)  # all 0, unless they are of their own kind
    KIND = section(KindSettings, spare_words=96)


LAYOUT_HASH = fingerprint(vars(wire), globals())
