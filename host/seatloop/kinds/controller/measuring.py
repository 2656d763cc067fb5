"""The model that `measure` fits to an actuator behind another controller."""

from seatloop.board.relay import RELAY_S
from seatloop.measure.positioner import PositionerMeasuring


class ControlledMeasuring(PositionerMeasuring):
    frame_s = RELAY_S
    delay_note = "It includes the trip from the board, through this computer, to the controller."
