"""The desktop crash tracker: any number of vehicles, and listeners for their events."""

from collections.abc import Callable
from dataclasses import dataclass

from seatloop.profile.detection import CrashSettings, EstimatorSettings
from seatloop.reference.crash_detector import CrashDetector
from seatloop.reference.crash_records import Crash, CrashEvent, TracePoint
from seatloop.reference.motion import Differentiator, interruption
from seatloop.samples import TelemetrySample
from seatloop.ticks.readings import Reader

Listener = Callable[[CrashEvent], None]


@dataclass
class _Vehicle:
    settings: CrashSettings
    owner: object
    reader: Reader
    differentiator: Differentiator
    detector: CrashDetector
    time_s: float = 0.0


class CrashTracker:
    """Tracks crashes. It keeps no finished crash, so collect them in a listener."""

    def __init__(self) -> None:
        self._vehicles: dict[str, _Vehicle] = {}
        self._listeners: list[Listener] = []

    @property
    def vehicles(self) -> list[str]:
        return list(self._vehicles)

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` with every event. Returns a function that ends the subscription."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def add(
        self,
        vehicle: str,
        settings: CrashSettings | None = None,
        *,
        owner: object = None,
        trace_length: int = 0,
    ) -> None:
        """Track a vehicle. `owner` is any caller's data. `trace` keeps `trace_length` samples."""
        if vehicle in self._vehicles:
            raise ValueError(f"{vehicle!r} is already tracked; remove or reset it instead")
        settings = settings or CrashSettings()
        self._vehicles[vehicle] = _Vehicle(
            settings,
            owner,
            Reader(),
            Differentiator(EstimatorSettings().max_interval_s),
            CrashDetector(vehicle, settings, self._announce, trace_length=trace_length),
        )

    def update(self, vehicle: str, sample: TelemetrySample) -> bool:
        """Take a vehicle's next sample. Returns whether it added damage."""
        tracked = self._find(vehicle)
        tracked.time_s = sample.time_s
        reading = tracked.reader.read(sample)
        return reading is not None and tracked.detector.take(tracked.differentiator.take(reading))

    def remove(self, vehicle: str) -> None:
        """Stop tracking a vehicle, and end any crash that it is in."""
        tracked = self._find(vehicle)
        tracked.detector.take(interruption(tracked.time_s))
        del self._vehicles[vehicle]

    def reset(self, vehicle: str) -> None:
        """End any crash and start afresh, with the same settings and owner."""
        tracked = self._find(vehicle)
        self.remove(vehicle)
        trace_length = tracked.detector.trace.maxlen or 0
        self.add(vehicle, tracked.settings, owner=tracked.owner, trace_length=trace_length)

    def is_crashing(self, vehicle: str) -> bool:
        return self.current_crash(vehicle) is not None

    def current_crash(self, vehicle: str) -> Crash | None:
        return self._find(vehicle).detector.crash

    def owner(self, vehicle: str) -> object:
        return self._find(vehicle).owner

    def trace(self, vehicle: str) -> list[TracePoint]:
        return list(self._find(vehicle).detector.trace)

    def _find(self, vehicle: str) -> _Vehicle:
        if vehicle not in self._vehicles:
            raise KeyError(f"{vehicle!r} is not tracked; add it first")
        return self._vehicles[vehicle]

    def _announce(self, event: CrashEvent) -> None:
        for listener in list(self._listeners):
            listener(event)
