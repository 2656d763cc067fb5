"""The link, the ticks and the memory, beside what the emulated Pico predicts."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from seatloop.board.client import BoardStoppedError
from seatloop.check.benchmark import measure_ticks
from seatloop.commission import doctor
from seatloop.commission.bench import Workshop
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.profile.loading import with_changes
from seatloop.selftest.checks import Check, at_most, from_finding, holds, not_tested
from seatloop.selftest.examination import Examination
from seatloop.ticks.states import Source
from seatloop_fw import wire

TICK_CHECKS = (
    "Deadlines",
    "Longest tick",
    "CPU",
    "Latency",
    "Allocation",
    "Jitter",
    "Quiet watchdog",
)

_ROUND_TRIPS = 200
_RATES_HZ = (1000, 500, 250)
_MOST_BUSY_PCT = 95
_MOST_LATENCY_MS = 16  # a game's frame, at 60 a second
_MOST_BYTES_A_TICK = 1  # the least allocation, even once a sample, comes to 1.6
_WATCHDOG_REMEDY = "Double board.watchdog_ms, run this again, and send us both selftest.zip files."


class Prediction(NamedTuple):
    busy_pct: float | None = None
    tick_us: float | None = None
    latency_ms: float | None = None
    heap_kb: float | None = None


# Measured on the emulated Pico, with the shipped `pico`. No other chip can be emulated.
_EMULATED_PICO = {
    "seat-mover": Prediction(62, 502, 1.68, 99),
    "seat-mover-wiper": Prediction(76, 641, 1.77, 87),
    "stewart": Prediction(72, 610, 1.79, 99),
    "four-post-step": Prediction(73, 626, 1.91, 88),
}


def _prediction(profile: Profile) -> Prediction:
    board = profile.board
    is_as_emulated = (board.chip, board.clock_mhz, board.rate_hz) == ("rp2040", 200, 1000)
    return _EMULATED_PICO.get(profile.rig.name, Prediction()) if is_as_emulated else Prediction()


def check_link(examination: Examination) -> Iterator[Check]:
    board, profile = examination.board, examination.profile
    bench = Workshop(board)
    yield from (from_finding(f) for f in doctor.check_link(bench, profile) if f.subject == "Link")
    if board.kind != "physical":
        yield not_tested("Round trip", "A simulated board has no real port.")
        return
    bench.start(profile, Source.TELEMETRY)
    trips_ms = []
    for _ in range(_ROUND_TRIPS):
        trips_ms.append(1000 * doctor.round_trip_s(board))
        bench.poll()
    bench.finish()
    p50, p90, p99, worst = np.percentile(trips_ms, (50, 90, 99, 100)).round(1).tolist()
    examination.figures["round_trip_ms"] = {"p50": p50, "p90": p90, "p99": p99, "max": worst}
    detail = f"Half took {p50} ms or less, 90 % {p90}, 99 % {p99}, and the slowest {worst}."
    limit_ms = 1000 * doctor.MAX_ROUND_TRIP_S
    yield at_most("Round trip", p99, limit_ms, "ms", detail, doctor.LINK_REMEDY)


def check_ticks(examination: Examination) -> Iterator[Check]:
    board, profile = examination.board, examination.profile
    predicted = _prediction(profile)
    if board.kind == "virtual":
        yield from (
            not_tested(name, "A virtual board's code takes no time.") for name in TICK_CHECKS
        )
    else:
        figures = examination.figures["benchmark"] = _measure(examination, profile)
        remedy = "" if _holds(figures, profile) else _slow_down(examination)
        if figures:
            yield from _judge(figures, profile, remedy, predicted)
            yield from _check_under_watchdog(examination, profile, remedy)
        else:
            yield holds("Deadlines", False, "It overran, or was too busy to answer.", remedy)
    board.configure(examination.profile)
    for finding in doctor.check_memory(board):
        yield from_finding(finding).against(predicted.heap_kb)


def _measure(examination: Examination, profile: Profile, **options: Any) -> dict[str, Any]:
    """Nothing, if the board gave up as overrun, or its ticks left it no time to answer."""
    board, seconds = examination.board, examination.seconds(10, 0.5)
    try:
        return measure_ticks(board, profile, seconds, outputs=False, **options)
    except BoardError as error:
        is_overrun = isinstance(error, BoardStoppedError) and error.reason == wire.OVERRUN
        if not is_overrun and examination.answers():
            raise
    examination.revive()
    return {}


def _judge(
    figures: dict[str, Any], profile: Profile, remedy: str, predicted: Prediction
) -> Iterator[Check]:
    ticks, late, rate_hz = figures["ticks"], figures["missed_deadlines"], profile.board.rate_hz
    late += figures["dropped_ticks"]
    detail = f"{late} of {ticks:,} ticks at {rate_hz} Hz were late, or their reports dropped."
    late_pct = round(100 * late / ticks, 2)
    yield at_most("Deadlines", late_pct, 100 * doctor.MAX_LATE_SHARE, "%", detail, remedy).against(
        0
    )
    yield at_most(
        "Longest tick", figures["tick_us_max"], 1_000_000 // rate_hz, "us", remedy=remedy
    ).against(predicted.tick_us)
    yield at_most("CPU", figures["cpu_busy_pct"], _MOST_BUSY_PCT, "% busy", remedy=remedy).against(
        predicted.busy_pct
    )
    latency_ms = round(figures["latency_us_max"] / 1000, 2)
    detail = "The worst time from a sample's arrival to the outputs."
    yield at_most("Latency", latency_ms, _MOST_LATENCY_MS, "ms", detail, remedy).against(
        predicted.latency_ms
    )
    yield at_most(
        "Allocation",
        round(figures["alloc_bytes_per_tick"], 2),
        _MOST_BYTES_A_TICK,
        "bytes a tick",
        remedy="Garbage collection will pause the ticks. Run `seatloop flash --reinstall`.",
    )


def _holds(figures: dict[str, Any], profile: Profile) -> bool:
    checks = _judge(figures, profile, "", Prediction()) if figures else ()
    return bool(figures) and all(c.status == "pass" for c in checks if c.name != "Allocation")


def _slow_down(examination: Examination) -> str:
    """Go on at the first lower rate that holds, and name it. A faster clock may crash a clone."""
    profile = examination.profile
    for rate_hz in (rate_hz for rate_hz in _RATES_HZ if rate_hz < profile.board.rate_hz):
        slower = with_changes(profile, f"board.rate_hz={rate_hz}")
        if _holds(_measure(examination, slower), slower):
            examination.profile = slower
            return (
                f"Set rate_hz = {rate_hz} under [board] in board.toml. That was tried and held, "
                "and the later checks used it."
            )
    return (
        "No lower rate held. Try a rig with fewer actuators, no IMU or no effects, and send us "
        "selftest.zip."
    )


def _check_under_watchdog(
    examination: Examination, profile: Profile, remedy: str
) -> Iterator[Check]:
    """A second run, because counting the jitter takes some of the CPU."""
    board = examination.board
    board.load(profile)
    board.ask(wire.TELL_JITTER)  # loads its code now, and not between two ticks
    try:
        if not _measure(examination, profile, before_arming=partial(board.ask, wire.WATCH_TICKS)):
            yield not_tested("Jitter", "The board had too little time left to count it.")
            return
    except BoardStoppedError as error:
        if error.reason != wire.BOARD_RESET or not board.identity.watchdog_reset:
            raise
        yield holds("Quiet watchdog", False, str(error), _WATCHDOG_REMEDY)
        return
    counted = board.ask(wire.TELL_JITTER)
    period_us = 1_000_000 // profile.board.rate_hz
    shares = np.cumsum(counted["ticks"]) / sum(counted["ticks"])
    p50, p99 = (
        round((1 + int(np.searchsorted(shares, share))) * period_us / counted["bins_a_period"])
        for share in (0.5, 0.99)
    )
    detail = f"Half of the ticks began within {p50} us of a period after the last, 99 % {p99}."
    remedy = remedy or "Lower board.rate_hz, and take your own timers out of boot.py."
    yield at_most("Jitter", p99, period_us, "us", detail, remedy)
    detail = f"It was on for {sum(counted['ticks']):,} busy ticks, and never reset the board."
    yield holds("Quiet watchdog", True, detail)
