"""When to tell the board that the host is still there."""

from seatloop.board import framing
from seatloop_fw import wire

_INTERVAL_S = 0.02
_SLOW_INTERVAL_S = 0.06
_SLOW_PROGRESS_S = 0.005
_LONGEST_USUAL_GAP_S = 0.2
_HEARTBEAT = framing.encode(wire.HEARTBEAT_FRAME, [], [])
_LONGER_THAN_ANY_FRAME = _HEARTBEAT * 25


class Heartbeats:
    """All times are on the port's clock."""

    def __init__(self, now_s: float) -> None:
        self._sent_s = self._heard_s = now_s
        self._usual_gap_s = _LONGEST_USUAL_GAP_S
        self._board_s = self._filled_after_s = 0.0

    def silence_s(self, now_s: float) -> float:
        return now_s - self._heard_s

    def heard(self, now_s: float) -> None:
        if gap_s := min(self.silence_s(now_s), _LONGEST_USUAL_GAP_S):
            self._usual_gap_s += (gap_s - self._usual_gap_s) / 8
        self._heard_s, self._filled_after_s = now_s, 0.0

    def sent_sample(self, now_s: float) -> None:
        """Count a sample as a heartbeat, so that no heartbeat delays the next sample."""
        self._note_sent(now_s)

    def due(self, now_s: float, board_s: float | None) -> bytes:
        """What to write now. `board_s` is how far a run's reports have got."""
        waited_s = now_s - self._sent_s
        if waited_s < _INTERVAL_S:
            return b""
        if board_s is None:
            self._note_sent(now_s)
            return _HEARTBEAT
        # A board that runs slower than our clock, as an emulated one does, needs fewer.
        if waited_s < _SLOW_INTERVAL_S and 0 <= board_s - self._board_s < _SLOW_PROGRESS_S:
            return b""
        self._board_s = board_s
        self._note_sent(now_s)
        # Reports stop while the board waits for the rest of a truncated frame, so a burst of
        # heartbeats is sent to complete it. The burst also stalls a slow board's reports, so each
        # try waits twice as long as the last.
        if self.silence_s(now_s) <= max(5 * self._usual_gap_s, 2 * self._filled_after_s):
            return _HEARTBEAT
        self._filled_after_s = self.silence_s(now_s)
        return _LONGER_THAN_ANY_FRAME

    def _note_sent(self, now_s: float) -> None:
        # Time that the host spent not polling doesn't count as the board's silence.
        self._heard_s = min(now_s, self._heard_s + max(0, now_s - self._sent_s - 10 * _INTERVAL_S))
        self._sent_s = now_s
