"""What the stages of one tick pass to each other, and which of that is reported."""

from seatloop_fw.layout import Layout, word
from seatloop_fw.wire import MAX_ACTUATORS, SIGNED


class Signal(Layout):
    INPUTS = word()
    COMMAND = word()
    SEQUENCE = word()
    DECISIONS = word()
    COUNTS = word(6)
    MODE = word()
    MOTION = word()
    EXTRA_COUNT = word()
    HAS_EFFECTS = word()
    ACCELERATION_Q16 = word(3)
    RATES_Q16 = word(3)
    UP_Q14 = word(3)
    STATE = word()
    REASON = word()
    DRIVING = word()
    ENGAGED = word()  # nonzero from the start of the arming ramp until a park has settled
    BLEND_Q14 = word()  # how far the motion has faded in
    OFFSET_Q14 = word()  # the weight of the position at arming, which ramps from 1 to 0
    PARKING_Q14 = word()  # progress towards the park position
    SCALE_Q14 = word()  # the factor that shrinks the pose to fit the travel
    LOAD_Q14 = word()  # above 1, a crank is too near dead centre
    LIMITS = word()
    TRIP = word()
    TICK = word()
    IN_IMPACT = word()
    INTERVAL_US = word()
    HORIZONTAL_Q16 = word(3)
    VERTICAL_Q16 = word()
    SPEED_MMPS = word()
    FORWARD_MMPS = word()
    NEW_DAMAGE_Q4 = word()
    LONG_Q16 = word()
    LATERAL_Q16 = word()
    PEAK_BRAKING_Q16 = word()
    PEAK_CORNERING_Q16 = word()
    MUTED_Q16 = word()  # how far a crash has muted the cues
    LINES = word()  # a home bit for each drive, then a not-ready bit for each drive
    FELT_Q16 = word(6)  # specific force less 1 g upward, then body rates
    CUE_Q26 = word(8)
    POSE_Q22 = word(6)  # lengths within +-2, angles within +-0.5 rad
    AXES_Q14 = word(MAX_ACTUATORS)
    TARGET_Q14 = word(MAX_ACTUATORS)
    POSITION_Q14 = word(MAX_ACTUATORS)
    FOUND_Q22 = word(MAX_ACTUATORS)  # the measured position, or else the last setpoint
    POT_COUNTS = word(MAX_ACTUATORS)
    DUTY_Q10 = word(MAX_ACTUATORS)
    EFFORT_Q10 = word(MAX_ACTUATORS)  # the part of the duty that the stall trips judge
    CUE_BOOST_Q8 = word()


def record_of(
    actuator_count: int, loop_count: int, homes: bool = False, feeds_forward: bool = False
) -> "tuple[list[tuple[int, int, int]], int]":
    """The fields of a tick's record, as (signal, bits dropped, width), and how many are inputs.

    Inputs come first and are sent on every tick. Outputs may be decimated. A position loop's
    signals count as inputs, because the reference model can't close that loop by itself.
    The first `loop_count` actuators have one.
    """

    def each(first: int, count: int, dropped: int, width: int) -> "list[tuple[int, int, int]]":
        return [(first + index, dropped, width) for index in range(count)]

    fields = [(Signal.INPUTS, 0, 7), (Signal.COMMAND, 0, 3), (Signal.SEQUENCE, 0, 10)]
    fields += [(Signal.DECISIONS, 0, 8), *each(Signal.COUNTS, 6, 0, SIGNED | 16)]
    positions = each(Signal.POSITION_Q14, actuator_count, 0, SIGNED | 18)
    if loop_count:
        fields += positions + each(Signal.POT_COUNTS, loop_count, 0, 12)
        fields += each(Signal.DUTY_Q10, loop_count, 0, SIGNED | 12)
    if feeds_forward:
        fields += each(Signal.EFFORT_Q10, loop_count, 0, SIGNED | 12)
    if homes:
        fields += [(Signal.TRIP, 0, 7), (Signal.LINES, 0, 2 * MAX_ACTUATORS)]
    input_count = len(fields)
    fields += [(Signal.STATE, 0, 3), (Signal.REASON, 0, 7), (Signal.LIMITS, 0, 2)]
    forces = Signal.LONG_Q16, Signal.LATERAL_Q16, Signal.PEAK_BRAKING_Q16, Signal.PEAK_CORNERING_Q16
    fields += [(signal, 5, SIGNED | 16) for signal in forces]
    fields += each(Signal.UP_Q14, 3, 1, SIGNED | 15) + each(Signal.POSE_Q22 + 3, 2, 9, SIGNED | 14)
    return fields + ([] if loop_count else positions), input_count
