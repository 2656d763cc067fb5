"""An actuator behind another maker's controller."""

from seatloop.board.relay import RELAY_S
from seatloop.lap.positioner import Positioner


class ControlledModel(Positioner):
    frame_s = RELAY_S
    delay_note = "It includes the trip from the board, through this computer, to the controller."
