from seatloop_fw.layout import word
from seatloop_fw.settings import KindSettings
from seatloop_fw.wire import MAX_ACTUATORS

PIO_HZ = 2_000_000
# The timing of the program in `pulses`, in PIO cycles
WORD_CYCLES = 27
SET_UP_CYCLES = 20
LEAST_HIGH_CYCLES = 2
PULSE_CYCLES = 5  # per pulse, plus twice the delay
MOST_PULSES_A_WORD = 511


class StepSettings(KindSettings):
    """The output pins are each axis's step and direction, and then the enable that they share."""

    HOME_LEVEL = word()  # the level of a home input when it is active
    HOLDS = word()  # whether the drives stay enabled after a stop
    TRAIN_CYCLES = word()  # over which a tick's pulses are spread
    MOST_PULSES = word()  # in one tick
    WAKE_TICKS = word()
    # Homing distances, each given as the ticks that it takes at the homing speed
    MARGIN_TICKS = word()
    TWIST_TICKS = word()
    SEARCH_TICKS = word(MAX_ACTUATORS)
    HOMING_Q12 = word(MAX_ACTUATORS)  # pulses a tick; below 2^22
    TWIST_Q8 = word(MAX_ACTUATORS)  # how each leg's rise twists the frame
    SPAN = word(MAX_ACTUATORS)  # pulses from neutral to an end; below 2^16
    REVERSED = word(MAX_ACTUATORS)
    READY_PINS = word(MAX_ACTUATORS)
    HOME_PINS = word(MAX_ACTUATORS)
