"""A run's three verdicts, each in a short line that the page and the terminal share."""

from seatloop.report.diagnosis import is_mismatch, largest_error
from seatloop.report.page import Finding
from seatloop.run.summary import RunSummary

# Failures after which the agreement that was seen proves too little.
_DOUBTS = ("ticks", "samples", "borderline", "input", "idle")


def three_verdicts(summary: RunSummary) -> list[Finding]:
    return [_firmware(summary), _rig(summary), _cue(summary)]


def _firmware(summary: RunSummary) -> Finding:
    failure, ticks = summary.failure, f"{summary.ticks:,} ticks"
    if failure and is_mismatch(failure):
        return Finding("Firmware", f"differs from the reference at {failure.time_s:.3f} s", "bad")
    if not summary.ticks:
        return Finding("Firmware", "unproven, because no tick was compared", "warn")
    if largest_error(summary):
        return Finding("Firmware", "differs from the reference", "bad")
    if failure and failure.channel in _DOUBTS:
        return Finding("Firmware", f"unproven, though {ticks} agree with the reference", "warn")
    return Finding("Firmware", f"agrees with the reference on {ticks}", "good")


def _rig(summary: RunSummary) -> Finding:
    motion = summary.motion
    if motion.verdict == "wrong":
        return Finding("Rig", "doesn't follow its command", "bad")
    if motion.verdict == "unmeasured":
        return Finding("Rig", _with_cause("unmeasured", motion.message), "warn")
    again = " again" * bool(summary.failure and summary.failure.channel == "motion")
    return Finding("Rig", f"follows its command{again}, {motion.lag_ms or 0:.0f} ms late", "good")


def _cue(summary: RunSummary) -> Finding:
    cue = summary.cue
    if cue.score is None:
        return Finding("Cue", _with_cause("not scored", cue.message), "warn")
    late = "" if cue.lag_ms is None else f", {cue.lag_ms:.0f} ms behind the game"
    basis = ", by the commands alone" * (cue.basis == "command")
    return Finding("Cue", f"scores {round(cue.score)} of 100{late}{basis}", "plain")


def _with_cause(words: str, message: str) -> str:
    return words + "".join(message.partition(", because ")[1:]).removesuffix(".")
