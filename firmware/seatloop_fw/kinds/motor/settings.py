from seatloop_fw.layout import word
from seatloop_fw.settings import KindSettings
from seatloop_fw.wire import MAX_ACTUATORS


class MotorSettings(KindSettings):
    """Each motor has three output pins: PWM, then both directions, or direction and enable."""

    PWM_HZ = word()
    IS_IBT2 = word()
    DEAD_MAN_PIN = word()
    POT_PINS = word(MAX_ACTUATORS)
    PROPORTIONAL_Q8 = word()  # up to 100
    INTEGRAL_Q20 = word()  # each tick; below 2^17
    LEAK_TICKS = word()
    DERIVATIVE_Q8 = word()  # the derivative gain divided by the smoothing time; up to 100
    SMOOTHING_Q12 = word()
    MIN_DUTY_Q10 = word()
    DEAD_ZONE_Q14 = word()
    MAX_DUTY_Q10 = word()
    PROBE_DUTY_Q10 = word()
    POT_LOW = word()
    POT_HIGH = word()
    POT_TICKS = word()
    JUMP_COUNTS = word()
    EFFORT_Q10 = word()
    PROGRESS_COUNTS = word()
    EFFORT_TICKS = word()
    FOLLOWING_Q14 = word()
    FOLLOWING_TICKS = word()
    MAX_STEP_Q22 = word()
    POT_CENTER = word(MAX_ACTUATORS)
    POT_SCALE_Q25 = word(MAX_ACTUATORS)
    POLARITY = word(MAX_ACTUATORS)  # 1 where a positive duty raises the pot's count, else -1
    # Letting the rig down, at the end of a park
    FADE_Q26 = word()  # the change of duty a tick
    STILL_TICKS = word()
    SINK_STEP_Q12 = word(MAX_ACTUATORS)  # pot counts a tick
    # Feed-forward. Each gain is a mantissa below 2^15 and a shift.
    IS_FED = word()
    SPEED_FEED = word(2)
    ACCELERATION_FEED = word(2)
