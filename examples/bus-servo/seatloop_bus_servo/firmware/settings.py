from seatloop_fw.layout import word
from seatloop_fw.settings import KindSettings
from seatloop_fw.wire import MAX_ACTUATORS

MOST_STEPS = 1023


class BusSettings(KindSettings):
    UART = word()
    WAKE_TICKS = word()
    IDS = word(MAX_ACTUATORS)
    CENTER_STEPS = word(MAX_ACTUATORS)
    SPAN_STEPS = word(MAX_ACTUATORS)  # from the centre to position 1; negative when reversed
    PARK_Q14 = word(MAX_ACTUATORS)  # each servo's assumed position at power-on
