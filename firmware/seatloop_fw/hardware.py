"""Opens the hardware that the settings describe, and starts the tick's timer."""

from machine import Timer

from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import copy, words
from seatloop_fw.hal import last_outputs, speed
from seatloop_fw.hal.imu import Imu
from seatloop_fw.settings import BoardSettings, KindSettings, Settings
from seatloop_fw.tick import Tick


class Hardware:
    """Raises ImportError for a kind of actuator that is missing from the board, or stale."""

    def __init__(self, settings: ptr32) -> None:
        speed.run_at(settings[BoardSettings.CLOCK_MHZ])
        # The outputs go first, so that they are off while the IMU takes its time to start. Their
        # machine code must also be loaded before the tick's buffers grow a classic ESP32's heap.
        actuators = _open_actuators(settings)
        try:
            self.tick = Tick(settings, Imu(settings), actuators)
            self._timer = Timer(settings[BoardSettings.TIMER_ID])
            rate_hz = settings[BoardSettings.RATE_HZ]
            self._timer.init(mode=Timer.PERIODIC, freq=rate_hz, callback=self.tick.run)
        except BaseException:
            actuators.close()
            raise

    def close(self) -> None:
        self.tick.paused = True
        self.tick.actuators.stop()
        self._timer.deinit()
        self.tick.watchdog.release()
        self.tick.actuators.close()
        last_outputs.remember([])


def _open_actuators(settings: ptr32) -> Actuators:
    legs = _section(settings, Settings.KIND, Settings.WORDS)
    belts = _section(settings, Settings.BELTS, Settings.KIND)
    if not belts[KindSettings.COUNT]:
        last_outputs.remember(_outputs_in(legs))
        return _open_kind(legs)
    from seatloop_fw.belts import WithBelts

    last_outputs.remember(_outputs_in(legs) + _outputs_in(belts))
    others = _open_kind(legs)
    try:
        return WithBelts(others, _open_kind(belts), settings)
    except BaseException:
        others.close()
        raise


def _section(settings: ptr32, start: int, end: int) -> ptr32:
    own = words(end - start)
    copy(own, settings, start, end - start)
    return own


def _outputs_in(own: ptr32) -> "list[int]":
    pins = [own[slot] for slot in range(KindSettings.OUTPUT_PINS, KindSettings.WORDS)]
    return [pin for pin in pins if pin >= 0]


def _open_kind(own: ptr32) -> Actuators:
    letters = [own[slot] for slot in range(KindSettings.PACKAGE, KindSettings.KIND_HASH)]
    package = b"".join(word.to_bytes(3, "big") for word in letters).rstrip(b"\0").decode()
    driver = __import__(package + ".driver", None, None, ("Driver",)).Driver
    if driver.layout_hash != own[KindSettings.KIND_HASH]:
        raise ImportError("stale " + package)
    actuators: Actuators = driver(own)
    return actuators
