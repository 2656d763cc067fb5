"""The runs that are checked against the reference, and recorded: a lap, the rig, and the hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import acos, degrees, hypot
from pathlib import Path

import numpy as np

from seatloop.board.records import EventRecord, TickRecord
from seatloop.commission.bench import Workshop
from seatloop.commission.wiring_check import check_actuators
from seatloop.inputs import Recording
from seatloop.inputs.timing import part_of
from seatloop.profile.loading import with_changes
from seatloop.run.playing import check_live_imu, check_recording
from seatloop.run.summary import RunSummary
from seatloop.samples import Vector
from seatloop.selftest.checks import Check, from_finding, not_tested
from seatloop.selftest.examination import Examination
from seatloop.selftest.person import Gesture
from seatloop_fw import wire
from seatloop_sim import MANOEUVRES

FOLDERS = LAP, RIG, HAND = ("lap", "rig", "hand")
HAND_CHECKS = ("Hand", "Tilt", "Shake", "Tap")

_CORNERING_FROM_S = 5
_GESTURES: dict[Gesture, str] = {
    "tilt": "Tilt it slowly, well over, each way.",
    "shake": "Hold it level, and shake it to and fro.",
    "tap": "Rap its edge sharply with a pen, a few times.",
}
_LEAST_TILT_DEG, _LEAST_SHAKE_G = 30, 0.2
_SHOW_S = 0.1


def check_lap(examination: Examination) -> Iterator[Check]:
    yield _play_lap(examination, "Lap", LAP, examination.seconds(8, 1), outputs=False)


def check_rig(examination: Examination) -> Iterator[Check]:
    profile, person = examination.profile, examination.person
    if not examination.may_move:
        why = "Nothing is moved without --arm."
    elif any(check.status == "fail" for check in examination.checks):
        why = "Nothing is moved until the failures are mended."
    else:
        person.tell("The rig will now move. Space or Esc stops it.")
        bench = Workshop(examination.board, person.wants_stop)
        has_imu = examination.has_imu and not profile.imu.off_rig
        findings = list(check_actuators(bench, profile, has_imu=has_imu))
        bench.finish()
        yield from map(from_finding, findings)
        if profile.actuators.is_relayed or any(finding.failed for finding in findings):
            yield not_tested("Armed lap", "It needs sound actuators on the board's own pins.")
        else:
            yield _play_lap(examination, "Armed lap", RIG, examination.seconds(15, 4), outputs=True)
        return
    yield from (not_tested(name, why) for name in ("Actuators", "Armed lap"))


def _play_lap(
    examination: Examination, name: str, folder: str, seconds: float, *, outputs: bool
) -> Check:
    board = examination.board
    end_s = _CORNERING_FROM_S + seconds
    # Made beforehand, since a board in real time won't wait while the car gets up to speed.
    samples = list(part_of(MANOEUVRES["slalom"](seed=0), _CORNERING_FROM_S, end_s))
    slalom = Recording("car:slalom", "the built-in car", "telemetry", None, samples.__iter__, [])

    def obey_stop(_: float) -> None:
        if outputs and examination.person.wants_stop():
            board.command(wire.STOP)

    summary = examination.runs[folder] = check_recording(
        board,
        examination.profile,
        slalom,
        _made(examination.folder / folder),
        outputs=outputs,
        start_s=_CORNERING_FROM_S,
        end_s=end_s,
        progress=obey_stop,
    )
    return _judge_run(name, folder, summary)


def _made(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return folder


def _judge_run(name: str, folder: str, summary: RunSummary) -> Check:
    errors = summary.max_error
    worst_pct = round(100 * max(errors[key] / summary.tolerance[key] for key in errors), 1)
    figure = (worst_pct, 100, "% of a tolerance")
    if summary.failure and summary.failure.channel == "borderline":  # no fault of the board's
        return not_tested(name, f"{summary.failure.message} Run this again.")
    if summary.failure:
        remedy = f"Open {folder}/report.html, beside this test's report, for the next step."
        return Check(name, "fail", *figure, summary.failure.message, remedy)
    detail = f"{summary.ticks:,} ticks agree with the reference."
    return Check(
        name, "pass", *figure, f"{detail} {summary.motion.message}" if folder == RIG else detail
    )


@dataclass
class _Felt:
    """What the board has reported of the hand so far."""

    first_up: Vector | None = None
    tilt_deg: float = 0.0
    most_tilt_deg: float = 0.0
    now_g: float = 0.0
    most_g: float = 0.0
    taps: int = 0
    tap_g: float = 0.0

    def take(self, record: TickRecord | EventRecord) -> None:
        if isinstance(record, EventRecord):
            self.taps += record.kind == wire.CRASH_STARTED
            self.tap_g = max(self.tap_g, record.peak_g)
        elif (outputs := record.outputs) and any(outputs.up):
            self.first_up = self.first_up or outputs.up
            self.tilt_deg = degrees(acos(np.clip(np.dot(self.first_up, outputs.up), -1, 1)))
            self.now_g = hypot(outputs.long_g, outputs.lateral_g)
            self.most_tilt_deg = max(self.most_tilt_deg, self.tilt_deg)
            self.most_g = max(self.most_g, self.now_g)

    def __str__(self) -> str:
        crashes = f"{self.taps}, up to {self.tap_g:.1f} g" if self.taps else "none"
        return f"tilt {self.tilt_deg:3.0f} deg | {self.now_g:.2f} g | crashes: {crashes}"


def check_hand(examination: Examination) -> Iterator[Check]:
    board, person = examination.board, examination.person
    if not examination.has_imu:
        yield from (not_tested(name, "There is no working IMU.") for name in HAND_CHECKS)
        return
    if not examination.ask("Will you move the IMU in your hand for a minute? Nothing else moves."):
        yield from (not_tested(name, "Nobody was there to move the IMU.") for name in HAND_CHECKS)
        return
    each_s, felt = examination.seconds(20, 1.5), _Felt()
    waiting, shown_s = list(_GESTURES.items()), 0.0

    def guide(time_s: float) -> None:
        nonlocal shown_s
        if waiting and time_s >= each_s * (len(_GESTURES) - len(waiting)):
            gesture, instruction = waiting.pop(0)
            person.tell(instruction)
            person.move_imu(gesture, each_s)
        if time_s >= shown_s + _SHOW_S:
            shown_s = time_s
            person.show(str(felt))

    profile = with_changes(examination.profile, "imu.carried_by=hand", "imu.level=false")
    folder, seconds = _made(examination.folder / HAND), each_s * len(_GESTURES)
    board.listeners.append(felt.take)
    try:
        summary = check_live_imu(board, profile, folder, seconds, outputs=False, progress=guide)
    finally:
        board.listeners.remove(felt.take)
    examination.runs[HAND] = summary
    yield _judge_run("Hand", HAND, summary)
    for name, value, least, unit, detail in (
        ("Tilt", round(felt.most_tilt_deg), _LEAST_TILT_DEG, "degrees", ""),
        ("Shake", round(felt.most_g, 2), _LEAST_SHAKE_G, "g", ""),
        ("Tap", felt.taps, 1, "crashes", f"The hardest was {felt.tap_g:.1f} g."),
    ):
        if summary.failure:
            yield not_tested(name, "The run in the hand didn't pass.")
        elif value < least:  # the reference saw no more, so the hand may be the cause
            yield not_tested(name, f"The IMU felt {value:g} {unit}, of {least:g}. Try it harder.")
        else:
            yield Check(name, "pass", value, least, unit, detail)
