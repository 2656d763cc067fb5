"""A driver that does nothing, because an external controller uses none of the board's pins."""

import micropython

from seatloop_fw.actuators import Actuators
from seatloop_fw.settings import KindSettings


class Driver(Actuators):
    layout_hash = KindSettings.HASH

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        pass

    def stop(self) -> None:
        pass
