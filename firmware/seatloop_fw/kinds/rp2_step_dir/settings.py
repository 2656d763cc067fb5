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
    """The output pins are each axis's step and direction, the pin that enables or releases the
    drives, and the belts' own enable or -1. A set of axes has a bit for each.
    """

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
    RELEASE_LEVEL = word()  # the level of the drives' pin that releases them
    LEGS = word()  # the axes that carry the rig
    SURE_LEGS = word()  # those that may be released wherever they have homed
    RELIEF_TICKS = word()  # how far a leg rises past the end of its torque signal, at once
    FOLLOWS_DOWN = word()  # whether the legs follow one that has tripped and fallen
    # A move to the low end after a stop: always for a belt, and for a leg when it follows one down.
    LOWERING_TICKS = word(MAX_ACTUATORS)  # 0 for an axis that stays
