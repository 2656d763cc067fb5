"""Crash events as the firmware reports them: compared, and gathered into crashes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import isclose

from seatloop.board.records import EventRecord
from seatloop.board.session import Observer
from seatloop.profile import Profile
from seatloop.reference import Crash, CrashEvent, CrashEventKind, CrashTracker
from seatloop.samples import Sample, TelemetrySample
from seatloop_fw import wire

_KINDS = {
    CrashEventKind.CRASH_STARTED: wire.CRASH_STARTED,
    CrashEventKind.IMPACT_STARTED: wire.IMPACT_STARTED,
    CrashEventKind.IMPACT_ENDED: wire.IMPACT_ENDED,
    CrashEventKind.CRASH_ENDED: wire.CRASH_ENDED,
}
_NAMES = {number: str(kind) for kind, number in _KINDS.items()}
# Each figure's absolute and relative tolerance.
_TOLERANCES = {"peak_g": (0.005, 0.001), "delta_v_mps": (0.01, 0.002), "damage": (10, 0.005)}
_MAX_CRASHES = 10_000


@dataclass(frozen=True)
class CrashFacts:
    start_s: float
    end_s: float | None = None
    impacts: int = 0
    peak_g: float = 0.0
    delta_v_mps: float = 0.0
    clipped: bool = False
    damage: int = 0


@dataclass(frozen=True, kw_only=True)
class DesktopCrashFacts(CrashFacts):
    speed_mps: float | None
    place: str | None
    touched: list[str]


def as_record(event: CrashEvent, rate_hz: int) -> EventRecord:
    impact = event.impact
    return EventRecord(
        kind=_KINDS[event.kind],
        tick=round(event.time_s * rate_hz),
        first_tick=round(impact.start_s * rate_hz),
        damage=impact.total_damage,
        peak_g=impact.peak_g,
        delta_v_mps=impact.delta_v_mps,
        clipped=impact.clipped,
    )


def first_difference(
    firmware: Sequence[EventRecord], reference: Sequence[EventRecord]
) -> tuple[str, str] | None:
    for ours, theirs in zip_longest(firmware, reference):
        if not (ours and theirs and _agree(ours, theirs)):
            return _describe(ours), _describe(theirs)
    return None


def _agree(a: EventRecord, b: EventRecord) -> bool:
    if (a.kind, a.tick) != (b.kind, b.tick):
        return False
    return a.kind == wire.CRASH_ENDED or (
        (a.first_tick, a.clipped) == (b.first_tick, b.clipped)
        and all(
            isclose(getattr(a, name), getattr(b, name), abs_tol=absolute, rel_tol=relative)
            for name, (absolute, relative) in _TOLERANCES.items()
        )
    )


def _describe(event: EventRecord | None) -> str:
    if event is None:
        return "no event"
    return (
        f"{_NAMES.get(event.kind, 'unknown event')} [from tick {event.first_tick}, damage "
        f"{event.damage:.0f}, {event.peak_g:.3f} g, {event.delta_v_mps:.3f} m/s"
        f"{', clipped' if event.clipped else ''}]"
    )


class CrashLog:
    def __init__(self, time_of: Callable[[int], float]) -> None:
        self.crashes: list[CrashFacts] = []
        self._time_of = time_of
        self._is_open = False

    def take(self, event: EventRecord) -> None:
        if event.kind == wire.CRASH_STARTED and len(self.crashes) < _MAX_CRASHES:
            self.crashes.append(CrashFacts(self._time_of(event.first_tick)))
            self._is_open = True
        if not self._is_open:
            return
        crash = replace(self.crashes[-1], end_s=self._time_of(event.tick))
        if event.kind == wire.IMPACT_ENDED:
            crash = replace(
                crash,
                impacts=crash.impacts + 1,
                peak_g=max(crash.peak_g, round(event.peak_g, 3)),
                delta_v_mps=round(crash.delta_v_mps + event.delta_v_mps, 3),
                clipped=crash.clipped or event.clipped,
                damage=crash.damage + round(event.damage),
            )
        self.crashes[-1] = crash
        self._is_open = event.kind != wire.CRASH_ENDED


class DesktopCrashLog(Observer):
    """The full tracker's crashes, from telemetry that hasn't been thinned."""

    def __init__(self, profile: Profile) -> None:
        self.crashes: list[DesktopCrashFacts] = []
        self._tracker = CrashTracker()
        self._tracker.add("car", profile.crash)
        self._tracker.subscribe(self._note)

    def take_sample(self, sample: Sample) -> None:
        if isinstance(sample, TelemetrySample):
            self._tracker.update("car", sample)

    def note_game(self, game: str, profile: Profile, *, is_change: bool) -> None:
        self.close()
        self._tracker.add("car", profile.crash)

    def close(self) -> None:
        """Ends a crash that is still going on."""
        self._tracker.remove("car")

    def _note(self, event: CrashEvent) -> None:
        if event.kind is CrashEventKind.CRASH_ENDED and len(self.crashes) < _MAX_CRASHES:
            self.crashes.append(_facts_of(event.crash))


def _facts_of(crash: Crash) -> DesktopCrashFacts:
    return DesktopCrashFacts(
        start_s=round(crash.start_s, 3),
        end_s=round(crash.end_s or crash.start_s, 3),
        impacts=len(crash.impacts),
        peak_g=round(max(impact.peak_g for impact in crash.impacts), 3),
        delta_v_mps=round(sum(impact.delta_v_mps for impact in crash.impacts), 3),
        damage=round(crash.total_damage),
        speed_mps=None if crash.speed_mps is None else round(crash.speed_mps, 2),
        place=crash.impacts[0].place,
        touched=sorted(crash.touched),
    )
