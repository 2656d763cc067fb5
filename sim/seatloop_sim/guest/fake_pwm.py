"""`machine.PWM`, from each port's machine_pwm.c and ESP-IDF's ledc_ll.h."""

import port

_HALF_U16 = 32768


class PWM:
    _in_use = set()

    def __init__(self, pin: object, freq: int = 0, duty_u16: "int | None" = None) -> None:
        if pin.number in port.options["input_only"]:
            raise ValueError("pin can only be input")
        self._in_use.add(pin.number)
        if len(self._in_use) > port.options["pwm_channels"]:
            raise RuntimeError("out of PWM channels")
        is_esp32 = port.platform == "esp32"
        if is_esp32 and duty_u16 is None:
            freq, duty_u16 = freq or 5000, _HALF_U16
        self._pin, self._frequency_hz, self._duty_u16 = pin.number, freq, -1
        self._period_ms = 1000 // freq if freq else 0
        self._has_one_slot = port.chip == "esp32" and self._period_ms > 1
        self._busy_until_ms = 0
        if is_esp32 and port.version <= (1, 25) and self._period_ms > 1:
            self._start_at_half_duty(duty_u16)
        else:
            self.duty_u16(duty_u16 or 0)

    def _start_at_half_duty(self, duty: int) -> None:
        """Start at 50 %. The requested duty is a second write, which a classic ESP32 can lose."""
        self.duty_u16(_HALF_U16)
        if not self._has_one_slot:
            self._duty_u16 = duty
            port.world.set_pin_later(self._period_ms, self._pin, duty, self._frequency_hz)

    def duty_u16(self, duty: int) -> None:
        world = port.world
        if world.order:
            world.suffer_orders()
        if not isinstance(duty, int):
            raise TypeError("can't convert float to int")
        if not 0 <= duty <= 65535:
            if port.platform == "esp32":
                raise ValueError("duty_u16 must be from 0 to 65536")
            duty = 65535
        if self._has_one_slot and not self._claim_slot(world):
            return
        if duty != self._duty_u16:
            self._duty_u16 = duty
            world.set_pin(self._pin, duty, self._frequency_hz)

    def _claim_slot(self, world: object) -> bool:
        """A classic ESP32 takes one write per period. A second is lost, or blocks from 1.29."""
        if world.now_ms < self._busy_until_ms:
            if port.version < (1, 29):
                return False
            world.stall(self._busy_until_ms - world.now_ms)
        self._busy_until_ms = (world.now_ms // self._period_ms + 1) * self._period_ms
        return True

    def deinit(self) -> None:
        self._in_use.discard(self._pin)
        stays_high = port.platform == "rp2" and self._duty_u16
        port.world.set_pin(self._pin, 65535 if stays_high else 0, 0)
