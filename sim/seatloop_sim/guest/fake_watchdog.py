"""`machine.WDT`, and the watchdogs' registers in `machine.mem32`.

On an ESP32, ESP-IDF gives stage 0 of timer group 0's watchdog an interrupt. Its panic restarts the
CPUs and leaves the GPIO and PWM hardware running.
"""

import messages
import port

_RP2_LONGEST_MS = 8388
_RP2_CLEAR = (0x4005B000, 0x400DB000)
_RP2_ENABLE = 1 << 30
_TIMER_GROUP_0 = {"esp32": 0x3FF5F000, "esp32s3": 0x6001F000, "esp32c3": 0x6001F000}
_CONFIG0 = 0x48
_PROTECT = 0x64
_KEY = 0x50D83AA1
_AS_IDF_SETS_IT = 1 << 31 | 1 << 29 | 3 << 27
_C3_UPDATE = 1 << 22
_RESET_SYSTEM = 3


class WDT:
    def __init__(self, timeout: int) -> None:
        if timeout <= 0 or (port.platform == "rp2" and timeout > _RP2_LONGEST_MS):
            raise ValueError("timeout exceeds 8388")
        world = port.world
        world.watchdog_ms = mem32.timeout_ms = timeout
        world.watchdog_bite = messages.WATCHDOG_RESET if port.platform == "rp2" else messages.PANIC
        mem32.config = _AS_IDF_SETS_IT
        self.feed()

    def feed(self) -> None:
        port.world.suffer_orders()
        port.world.fed_ms = port.world.now_ms


class _Registers:
    config = 0
    timeout_ms = 0
    _is_locked = True

    def __getitem__(self, address: int) -> int:
        if self._offset(address) != _CONFIG0:
            raise ValueError("the virtual board has no such register")
        return self.config

    def __setitem__(self, address: int, value: int) -> None:
        if port.platform == "rp2" and address in _RP2_CLEAR and value == _RP2_ENABLE:
            port.world.watchdog_ms = 0
        elif self._offset(address) == _PROTECT:
            self._is_locked = value != _KEY
        elif self._offset(address) != _CONFIG0:
            raise ValueError("the virtual board has no such register")
        elif not self._is_locked:
            self._configure(value)

    def _offset(self, address: int) -> int:
        return address - _TIMER_GROUP_0.get(port.chip, 0)

    def _configure(self, value: int) -> None:
        self.config = value & ~_C3_UPDATE
        if port.chip == "esp32c3" and not value & _C3_UPDATE:
            return  # a C3 applies the configuration only when this bit is set
        world = port.world
        world.watchdog_ms = self.timeout_ms if value >> 31 & 1 else 0
        resets_system = value >> 29 & 3 == _RESET_SYSTEM
        world.watchdog_bite = messages.WATCHDOG_RESET if resets_system else messages.PANIC


mem32 = _Registers()
