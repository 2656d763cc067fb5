"""What a run's verdict means and what to do next, in words that the page and the terminal share."""

from collections.abc import Sequence

from seatloop.judge.firmware.comparison import Failure
from seatloop.run.injection import injection_note
from seatloop.run.summary import BoardFacts, RunSummary

CHANNELS = {
    "long_g": ("Longitudinal G", "g"),
    "lat_g": ("Lateral G", "g"),
    "peak_braking_g": ("Peak braking", "g"),
    "peak_cornering_g": ("Peak cornering", "g"),
    "actuator_pct": ("Actuator setpoints", "% of travel"),
    "pose_deg": ("Roll and pitch", "degrees"),
    "up": ("Tilt filter's up vector", "of a unit vector"),
    "duty_pct": ("Motor duty cycle", "%"),
}
"""The name and unit of each key of a summary's `max_error`."""

# The part of the firmware that computes a channel, by the start of the channel's name.
_SOURCES = {
    ("long_g", "lat_g", "peak_"): "the G-force estimator (stages/estimator.py)",
    ("crashes",): "the crash detector (stages/crash.py)",
    ("state", "reason"): "the safety states (stages/safety.py)",
    ("up_",): "the tilt filter (stages/tilt.py)",
    ("roll_deg", "pitch_deg"): "the cueing (stages/washout.py)",
    ("actuator_",): "the cueing, the kinematics (stages/legs.py) and the limiter",
    ("duty_",): "the motors' position loop",
}
_REMEDIES = {
    "input": (
        "Correct the input as described above, or choose another part of it with `--start` and "
        "`--end`. `seatloop demo` shows whether the board passes on a good input."
    ),
    "motion": (
        "Keep the seat empty until the rig follows its setpoints. Correct the cause given above, "
        "confirm each actuator's direction with `seatloop jog`, and run this again."
    ),
    "idle": (
        "Start the game and drive, with the rig armed. If its telemetry doesn't arrive, "
        "`seatloop doctor --from GAME` shows what to set."
    ),
    "ticks": (
        "Tick reports did not reach this computer. Use a short USB cable with no hub, close busy "
        "programs, and run this again. If reports are still lost, lower `board.rate_hz`."
    ),
    "samples": (
        "The board ran but ignored its input. Test the link with `seatloop doctor`, and put the "
        "current firmware on the board with `seatloop flash`."
    ),
    "borderline": (
        "The input stays too close to a threshold to be checked. Use another input, or another "
        "part of this one. The report's timeline names the threshold."
    ),
}
_NEVER_INJECTED = ("input", "borderline", "heat")
_REPORT_IT = "report it as a bug in seatloop, with the run.mcap beside the report"


def failure_sentence(failure: Failure) -> str:
    opening = "The firmware disagrees with the reference. " if is_mismatch(failure) else ""
    return opening + failure.message


def largest_error(summary: RunSummary) -> str:
    """Nothing, unless a channel exceeded its tolerance.

    The channels have different units, so each error is judged against its own tolerance.
    """
    ratios = {name: summary.max_error[name] / summary.tolerance[name] for name in CHANNELS}
    channel, ratio = max(ratios.items(), key=lambda pair: pair[1])
    if ratio <= 1 or not summary.ticks:
        return ""
    name, unit = CHANNELS[channel]
    return (
        f"The largest error is in `{channel}` ({name}): {summary.max_error[channel]:.4g} {unit}, "
        f"which is {ratio:,.{0 if ratio >= 10 else 2}f} times its tolerance of "
        f"{summary.tolerance[channel]:g}."
    )


def outcome(summary: RunSummary) -> list[str]:
    """The sentences that come before the three verdicts. A plain pass has none."""
    failure = summary.failure.message if summary.failure else ""
    notes = (largest_error(summary), firmware_note(summary.board))
    return list(filter(None, (injection_note(summary.faults), failure, *notes)))


def firmware_note(board: BoardFacts) -> str:
    if not board.firmware_folder:
        return ""
    return f"`--firmware` was in use: the board ran the copy in {board.firmware_folder}."


def next_step(summary: RunSummary) -> str:
    if summary.failure:
        return step_after_failure(summary.failure, summary.board, summary.faults)
    board = summary.board
    if summary.mode == "script":
        return "This is the record of a test or a measurement. Read its own result for the outcome."
    if board.kind == "physical" and not board.outputs:
        return "The outputs were off. To move the rig, empty the seat and add `--arm`."
    if summary.mode == "drive":
        return _step_after_drive(summary)
    if board.firmware_folder:
        return "To try this copy on a real board, give the same `--firmware` to `seatloop flash`."
    if board.kind != "physical":
        return (
            "This board was simulated. To check a real one, run `seatloop flash`, and then this "
            "command with `--port auto`."
        )
    return "Drive the rig from a game with `seatloop drive`, with the seat empty at first."


def step_after_failure(failure: Failure, board: BoardFacts, faults: Sequence[str]) -> str:
    """`faults` are those that were injected. None excuses a mismatch."""
    if is_mismatch(failure):
        return _step_after_mismatch(failure, board)
    if faults and failure.channel not in _NEVER_INJECTED and failure.firmware != "stopped":
        return (
            "Run this again without `--fault`. If that passes, nothing needs mending: the advice "
            "above is for a real rig with this fault."
        )
    is_firmware_suspect = failure.channel == "samples" or failure.firmware == "firmware-error"
    if board.firmware_folder and is_firmware_suspect:
        return "Run this again without `--firmware`. If that passes, the fault is in your copy."
    if failure.channel == "stop":
        step = _step_after_stop(failure, board)
    else:
        step = _REMEDIES.get(failure.channel, "Correct the cause given above, and run this again.")
    if board.firmware_folder and failure.channel != "input":
        step += " To rule out your copy of the firmware, also run it without `--firmware`."
    return step


def is_mismatch(failure: Failure) -> bool:
    return failure.reference is not None


def _step_after_mismatch(failure: Failure, board: BoardFacts) -> str:
    if board.firmware_folder:
        sources = (name for starts, name in _SOURCES.items() if failure.channel.startswith(starts))
        where = next((f", first seen in {source}" for source in sources), "")
        return (
            f"Your copy no longer follows the reference's rule{where}. If you meant to change "
            "that rule, change `seatloop.reference` to match: `--firmware` replaces only the "
            "board's half, so do both in a clone, as docs/firmware.md shows. If you didn't, "
            "compare your copy with seatloop's, and run this again without `--firmware`."
        )
    if board.kind == "physical":
        return (
            "The board may hold other firmware. Run `seatloop flash`, and then run this again. If "
            f"it still fails, {_REPORT_IT}."
        )
    if not board.port.startswith(("sim://", "emu://")):
        return (
            "If `seatloop simulate` was started with `--firmware`, start it without that and run "
            f"this again. Otherwise, {_REPORT_IT}."
        )
    return f"The board ran seatloop's own firmware, so {_REPORT_IT}."


def _step_after_stop(failure: Failure, board: BoardFacts) -> str:
    if failure.firmware == "stopped":
        return "Stop was pressed, so the run counts as failed. Run it again when it is safe."
    if board.kind != "physical":
        return (
            "The board was simulated, so look for the cause of the stop in any `--fault` option "
            "and in the profile. Correct it, and run this again."
        )
    return (
        "With the seat empty, correct the cause of the stop as described above. Then test the "
        "wiring with `seatloop doctor`, and run this again."
    )


def _step_after_drive(summary: RunSummary) -> str:
    if summary.cue.score is not None:
        return (
            "To fit the cueing to this drive, give the run.mcap beside the report to `seatloop "
            "tune`. To try other settings on it, give it to `seatloop check`."
        )
    if summary.input.source == "telemetry":
        return "To get a cue score, arm the rig and drive a lap with braking and corners."
    return "Only a car's telemetry gets a cue score. To get one, drive from a game or a lap."
