"""Fits a board's reports into its link by batching, then decimating outputs, then raising baud."""

from dataclasses import dataclass
from math import ceil

from seatloop.board.framing import bit_count
from seatloop.board.records import record_fields
from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.profile.chips import BOOT_BAUD
from seatloop_fw import wire

_FRAME_OVERHEAD_BYTES = 5  # the kind, the CRC and the newline
_MAX_UART_FRAME_BYTES = 128  # an ESP32's FIFO
_MAX_LOAD = 0.9
_MIN_OUTPUT_HZ = 100
_USB_FRAME_S = 0.001
_USB_REPORT_HZ = 125  # a write costs a Pico more than packing a tick does


@dataclass(frozen=True)
class LinkPlan:
    baud: int | None
    """None on USB, where it means nothing."""
    report_ticks: int
    output_ticks: int


def sample_delay_s(profile: Profile) -> float:
    """The calculated mean time from the host's write to the tick that takes the sample."""
    baud = plan_link(profile).baud
    travel_s = 10 * _sample_bytes(profile) / baud if baud else _USB_FRAME_S / 2
    return travel_s + 0.5 / profile.board.rate_hz


def plan_link(profile: Profile) -> LinkPlan:
    rate_hz = profile.board.rate_hz
    if profile.chip.console == "usb":
        return LinkPlan(None, report_ticks=max(4, rate_hz // _USB_REPORT_HZ), output_ticks=1)
    bauds = [BOOT_BAUD]
    if profile.link.fast_baud:
        bauds.append(profile.link.fast_baud)

    fields, input_count = record_fields(profile)
    input_bits = bit_count(field[2] for field in fields[:input_count])
    output_bits = bit_count(field[2] for field in fields[input_count:])
    needed = 0.0

    def frame_bytes(ticks: int, with_outputs: float) -> int:
        bits = bit_count(wire.Report.WIDTHS) + ticks * input_bits + with_outputs * output_bits
        return ceil(bits / 7) + _FRAME_OVERHEAD_BYTES

    for baud in bauds:
        for output_ticks in (n for n in (1, 2, 4, 8) if rate_hz / n >= _MIN_OUTPUT_HZ):
            ticks = max(
                n
                for n in range(1, 9)
                if frame_bytes(n, ceil(n / output_ticks)) <= _MAX_UART_FRAME_BYTES
            )
            reports = frame_bytes(ticks, ticks / output_ticks) * rate_hz / ticks
            needed = max(reports, _sample_bytes(profile) * profile.link.max_telemetry_hz)
            if needed <= _MAX_LOAD * baud / 10:
                return LinkPlan(baud, ticks, output_ticks)
    raise ProfileError(
        f"The {profile.rig.name} rig at {rate_hz} Hz needs {needed:,.0f} bytes a second on the "
        f"link, and {bauds[-1]} baud carries {_MAX_LOAD * bauds[-1] / 10:,.0f}. Lower "
        "board.rate_hz or link.max_telemetry_hz, or raise link.fast_baud."
    )


def _sample_bytes(profile: Profile) -> float:
    sample = wire.WithEffects if profile.effects.gains else wire.Telemetry
    return bit_count(sample.WIDTHS) / 7 + _FRAME_OVERHEAD_BYTES
