"""Warnings for problems that a run's counters show, but that don't fail it."""

from collections.abc import Iterator

from seatloop.judge.cue.verdict import wrong_way_warning
from seatloop.profile.hardware import BoardSettings
from seatloop.profile.rates import rate_advice
from seatloop.run.summary import RunSummary


def warnings_for(summary: RunSummary) -> Iterator[str]:
    board, counters = summary.board, summary.counters
    if advice := rate_advice(BoardSettings(**summary.profile["board"]), board.kind):
        yield advice
    if summary.input.source != "injected_imu":
        if not board.imu:
            yield "No IMU answered, so the rig's motion wasn't measured. Try `seatloop doctor`."
        elif counters.get("imu_errors", 0) > 2:  # the first read of a run can find the bus busy
            yield (
                f"The IMU gave no live reading on {counters['imu_errors']} ticks. Check its wires "
                "and supply with `seatloop doctor`."
            )
    if summary.motion.verdict != "wrong":
        yield from wrong_way_warning(summary.cue)
    if missed := counters.get("missed_deadlines"):
        yield f"{missed} ticks missed their deadline. If there are many, lower board.rate_hz."
    if damaged := counters.get("bad_frames", 0) + counters["bad_reports"]:
        yield f"Frames were damaged on the link, and ignored: {damaged}. Try a shorter USB cable."
    if summary.lost_ticks and summary.verdict == "pass":
        yield (
            f"The reports of {summary.lost_ticks} ticks were lost or had to be sent again, and "
            f"{summary.unchecked_s:.2f} s went unchecked. Check the cable, and close programs "
            "that keep this computer busy."
        )
