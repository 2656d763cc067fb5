"""The RP2040's system clock and core voltage, where rp2040py has a fixed 125 MHz.

rp2040py's clock gives every cycle 8 ns, so it is used as a cycle counter. The timer, the watchdog,
USB and the ADC don't run from the system clock, so they get a second clock in true time.
"""

from collections.abc import Callable
from typing import Any

from rp2040py.clock.simulation_clock import SimulationClock

from seatloop.errors import BoardError

BOOT_HZ = 125_000_000
CYCLE_NS = 1e9 / BOOT_HZ
"""The length of a cycle on rp2040py's own clock, at any CPU speed."""

_CRYSTAL_HZ = 12_000_000
_PLL_PAGE, _FEEDBACK_REGISTER, _POST_DIVIDERS_REGISTER = 0x40028, 0x8, 0xC
# The datasheet rates the chip to 133 MHz, and to 200 with its core at 1.15 V (section 2.15.3).
_RATINGS = ((133_000_000, 1.10), (200_000_000, 1.15))


class TrueClock(SimulationClock):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.cycles = SimulationClock()
        """For the processor to tick."""
        self.speed = 1.0
        self._changed_ns = self._changed_cycles_ns = 0.0
        self._alarms: list[_Alarm] = []

    @property
    def nanos(self) -> float:
        return self._changed_ns + float(self.cycles.nanos - self._changed_cycles_ns) / self.speed

    def create_alarm(self, callback: Callable[[], object]) -> "_Alarm":
        self._alarms.append(_Alarm(self, callback))
        return self._alarms[-1]

    def run_at(self, frequency_hz: float) -> None:
        self._changed_ns, self._changed_cycles_ns = self.nanos, self.cycles.nanos
        self.speed = frequency_hz / BOOT_HZ
        for alarm in self._alarms:
            if alarm.due_ns is not None:
                alarm.schedule(max(0.0, alarm.due_ns - self.nanos))


class _Alarm:
    def __init__(self, clock: TrueClock, callback: Callable[[], object]) -> None:
        self.due_ns: float | None = None
        self._clock, self._callback = clock, callback
        self._alarm = clock.cycles.create_alarm(self._ring)

    def schedule(self, delay_ns: float) -> None:
        self.due_ns = self._clock.nanos + delay_ns
        self._alarm.schedule(delay_ns * self._clock.speed)

    def cancel(self) -> None:
        self.due_ns = None
        self._alarm.cancel()

    def _ring(self) -> None:
        self.due_ns = None
        self._callback()


def fit_pll(mcu: Any, clock: TrueClock) -> None:
    """Follow what the guest writes to the system PLL, and refuse a speed that isn't rated."""
    feedback = 0

    def write(offset: int, value: int) -> None:
        nonlocal feedback
        if offset == _FEEDBACK_REGISTER:
            feedback = value
        elif offset == _POST_DIVIDERS_REGISTER:
            mcu.clk_sys = _CRYSTAL_HZ * feedback // (value >> 16 & 7) // (value >> 12 & 7)
            _require_rating(
                mcu.clk_sys, round(0.55 + 0.05 * (mcu.vreg_and_chip_reset.vreg >> 4 & 15), 2)
            )
            clock.run_at(mcu.clk_sys)

    mcu.peripherals[_PLL_PAGE].write_uint32 = write


def _require_rating(frequency_hz: int, core_v: float) -> None:
    if not any(frequency_hz <= most_hz and core_v >= least_v for most_hz, least_v in _RATINGS):
        raise BoardError(
            f"The firmware ran the RP2040 at {frequency_hz / 1e6:g} MHz with its core at "
            f"{core_v:.2f} V. It is rated to 133 MHz, or to 200 at 1.15 V. Check any "
            "--firmware copy."
        )
