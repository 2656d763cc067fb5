"""What the board knows of its drives."""

from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import copy, words
from seatloop_fw.kinds.rp2_step_dir.settings import StepSettings
from seatloop_fw.layout import word

# The phases. From `CLEARING` to `RETREATING` the rig is homing.
WAKING = const(0)
CLEARING = const(1)
SEEKING = const(2)
BACKING_OFF = const(3)
RETREATING = const(4)
HOMED = const(5)
LANDED = const(6)  # homed again, in a park
LOWERING = const(7)  # after a stop


class Slot(StepSettings):
    LAST_LINES = word(2)
    # These outlast a stop, and a new profile with the same drives.
    IS_HOLDING = word()  # whether the drives are enabled
    HAS_HOMED = word()
    BOTTOM_KNOWN = word()  # the legs whose home is known to be their lower end
    GOAL = word(wire.MAX_ACTUATORS)  # in pulses, from where the axis last had no power
    SENT = word(wire.MAX_ACTUATORS)
    # The fields from here on are cleared whenever the rig is at rest.
    PHASE = word()
    PHASE_TICKS = word()
    TRIP = word()
    FAILURE = word()  # the trip that follows a retreat
    FOLLOWING = word()  # the axes that follow their setpoints
    IS_LANDING = word()  # whether the legs are homing again, in a park
    MAY_RELEASE = word()  # once they have
    FOUND = word()  # a bit for each axis
    TWISTED_TICKS = word()
    STILL_TICKS = word()  # since the axes last rose from home
    STRAINED_TICKS = word()  # rises while a leg signals torque, and falls otherwise
    FOLLOWED_TICKS = word()  # since the legs began to follow one down; -1 if they must stay
    SEARCHED_Q8 = word(wire.MAX_ACTUATORS)
    RISEN_Q1 = word(wire.MAX_ACTUATORS)  # ticks above home
    CLEAR_TICKS = word(wire.MAX_ACTUATORS)
    FRACTION_Q12 = word(wire.MAX_ACTUATORS)
    NEUTRAL = word(wire.MAX_ACTUATORS)
    HEIGHT = word(wire.MAX_ACTUATORS)  # above the low end, at the stop


def new_state(settings: ptr32) -> ptr32:
    state = words(Slot.WORDS)
    copy(state, settings, 0, StepSettings.WORDS)
    state[Slot.IS_HOLDING] = state[Slot.RELEASE_LEVEL]  # as the undriven pin has left them
    return state
