"""Reads the pots, runs the position loop and drives the H-bridges."""

import micropython
from machine import ADC, Pin
from micropython import const

from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import words
from seatloop_fw.hal import pwm
from seatloop_fw.hal.chip import IS_ESP32
from seatloop_fw.kinds.motor.dead_man import DeadMan, Toggled
from seatloop_fw.kinds.motor.loop import locate, new_state, step
from seatloop_fw.kinds.motor.settings import MotorSettings
from seatloop_fw.signals import Signal

_FULL_U16 = const(65535)
_OFF = const(0)
_FORWARD = const(1)
_BACKWARD = const(2)
_PENDING = const(4)  # added to a direction whose duty has yet to take effect
# A new duty takes effect when the PWM period ends. Above this frequency the delay is negligible.
_QUICK_PWM_HZ = const(4000)
# An ESP32's ADC is noisy. A reading is the mean of eight, and is smoothed unless it has jumped.
_ESP32_CONVERSIONS_LOG2 = const(3)
_NOISE_COUNTS = const(64)


class Driver(Actuators):
    layout_hash = MotorSettings.HASH
    senses = True

    def __init__(self, settings: ptr32) -> None:
        count, pwm_hz = settings[MotorSettings.COUNT], settings[MotorSettings.PWM_HZ]
        pins = [settings[MotorSettings.OUTPUT_PINS + index] for index in range(3 * count)]
        self._first = [Pin(pin, Pin.OUT, value=0) for pin in pins[1::3]]
        self._second = [Pin(pin, Pin.OUT, value=0) for pin in pins[2::3]]
        self._outputs = outputs = pwm.Outputs(pins[::3], pwm_hz)
        loop, motors = new_state(settings)
        self._is_slow = pwm_hz < _QUICK_PWM_HZ
        self._directions = words(count)
        # Unpacking a tuple in the tick is faster than looking up each attribute.
        pots = [_pot(settings[MotorSettings.POT_PINS + n]).read_u16 for n in range(count)]
        self._to_sense = (loop, pots, _ESP32_CONVERSIONS_LOG2 if IS_ESP32 else 0)
        self._to_drive = (
            loop,
            motors,
            words(count),
            words(count),
            self._directions,
            outputs.set_duties,
        )
        self._dead_man = _open_dead_man(
            settings[MotorSettings.DEAD_MAN_PIN], settings[MotorSettings.RATE_HZ]
        )
        self.confirm = self._dead_man.feed  # type: ignore[method-assign]

    @micropython.viper
    def sense(self, signals: ptr32) -> object:
        loop, pots, conversions_log2 = self._to_sense
        log2 = int(conversions_log2)
        slot = Signal.POT_COUNTS
        for read_pot in pots:
            total = 0
            for _ in range(1 << log2):
                total += int(read_pot())
            counts = total >> (4 + log2)
            change = counts - signals[slot]
            if log2 and change < _NOISE_COUNTS and change > -_NOISE_COUNTS:
                counts -= change >> 1
            signals[slot] = counts
            slot += 1
        locate(loop, signals)

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        own, motors, duty_words, wanted_words, direction_words, set_duties = self._to_drive
        loop = ptr32(own)
        duties = ptr32(duty_words)
        wanted = ptr32(wanted_words)
        directions = ptr32(direction_words)
        step(loop, signals, motors)
        count = loop[MotorSettings.COUNT]
        for index in range(count):
            duty = signals[Signal.DUTY_Q10 + index] << 6
            direction = _BACKWARD if duty < 0 else _FORWARD
            if duty < 0:
                duty = -duty
            if duty > _FULL_U16:
                duty = _FULL_U16
            if not signals[Signal.DRIVING]:
                direction = _OFF
                duty = 0
            elif loop[MotorSettings.IS_IBT2] and direction == _BACKWARD:
                duty = _FULL_U16 - duty  # the other half-bridge is high, so the low time drives
            duties[index] = duty
            wanted[index] = direction
            # Turn the bridge off while reversing. Mixing the old and new duty and direction would
            # give a pulse at full power.
            if direction != directions[index]:
                self._second[index](0)
                self._first[index](0)
        set_duties(duties, count)

        for index in range(count):
            direction = wanted[index]
            if direction == directions[index]:
                continue
            if self._is_slow and directions[index] != direction + _PENDING:
                directions[index] = direction + _PENDING
                continue
            directions[index] = direction
            if direction == (_BACKWARD if loop[MotorSettings.IS_IBT2] else _FORWARD):
                self._first[index](1)
            if direction == _BACKWARD or (loop[MotorSettings.IS_IBT2] and direction == _FORWARD):
                self._second[index](1)

    def stop(self) -> None:
        for index in range(len(self._first)):
            self._second[index](0)
            self._first[index](0)
            self._directions[index] = _OFF
            self._outputs.set_duty[index](0)

    def close(self) -> None:
        self.stop()
        self._dead_man.close()
        self._outputs.close()


def _pot(pin: int) -> ADC:
    pot = ADC(Pin(pin))
    if IS_ESP32:
        pot.atten(ADC.ATTN_11DB)  # type: ignore[attr-defined, unused-ignore]
    return pot


def _open_dead_man(pin: int, rate_hz: int) -> DeadMan:
    if pin < 0:
        return DeadMan()
    if IS_ESP32:
        return Toggled(pin)
    from seatloop_fw.kinds.motor.rp2_dead_man import Countdown

    return Countdown(pin, rate_hz)
