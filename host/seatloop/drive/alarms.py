"""Which sound a drive's status calls for. Each has its own number of tones, for a plain bell."""

from math import inf

from seatloop.drive.status import STOPPED, Status
from seatloop.system.sound import Tone

STOP: list[Tone] = [(440, 0.4)]
HOT: list[Tone] = [(1175, 0.12), (1175, 0.12)]
FAULT: list[Tone] = [(880, 0.18), (660, 0.18), (440, 0.35)]

_REMINDER_S = 60.0


class Alarms:
    def __init__(self) -> None:
        self._stop = ""
        self._warned_s = -inf

    def due(self, status: Status | None) -> list[Tone]:
        """A stop sounds once. A hot motor sounds every minute, for as long as it is driven so."""
        if status is None:
            return []
        before, self._stop = self._stop, status.why if status.remedy else ""
        if self._stop and self._stop != before:
            return STOP if status.state == STOPPED else FAULT
        is_heating = status.heat and status.state == "running"
        if is_heating and status.time_s - self._warned_s >= _REMINDER_S:
            self._warned_s = status.time_s
            return HOT
        return []
