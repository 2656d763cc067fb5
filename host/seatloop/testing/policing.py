"""Faults that fail a test even when its own assertions pass."""

from collections.abc import Iterator, Mapping

from seatloop.run.run import Run

_COUNTERS = {
    "missed_deadlines": "ticks ended late",
    "bad_frames": "frames reached the board damaged",
    "bad_reports": "frames reached the computer damaged",
    "dropped_samples": "samples were dropped by the board",
    "dropped_events": "crash events were dropped by the board",
    "lost_ticks": "ticks' reports were lost on the way",
    "imu_errors": "ticks had no live reading from the IMU",
}
_ALLOWED = {"imu_errors": 2}  # the first read of a run can find the bus busy


def unasked_faults(run: Run, counters: Mapping[str, int], *, stop_was_sent: bool) -> Iterator[str]:
    for stop in run.stops:
        if stop.name != "parked" and not (stop.name == "stopped" and stop_was_sent):
            yield str(stop)
    counts = {
        **counters,
        "bad_reports": run.session.board.deframer.bad_frames,
        "lost_ticks": run.session.board.order.lost_ticks,
    }
    for name, meaning in _COUNTERS.items():
        if counts.get(name, 0) > _ALLOWED.get(name, 0):
            yield f"{counts[name]} {meaning} ({name}). Try `seatloop doctor`."
