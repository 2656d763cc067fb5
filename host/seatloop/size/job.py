"""Sizes a rig for one recording, and writes the results."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from seatloop.inputs import Recording
from seatloop.inputs.timing import part_of
from seatloop.judge.cue.verdict import CueVerdict, backward_axes, wrong_way_warning
from seatloop.lap.actuator import speed_limit_key, units_of, within_top_speed
from seatloop.lap.advice import HEAT, advise, margins_of
from seatloop.lap.playback import CHUNK_TICKS, play
from seatloop.lap.study import Study
from seatloop.lap.summary import Candidate, Margin, SizedCandidate, SizedInput, SizeSummary, Tuning
from seatloop.profile import Profile
from seatloop.rig.payload import Payload
from seatloop.run.cue_file import CueFile
from seatloop.run.folder import write_summary
from seatloop.size.tuning import peak_load_with

RARELY_PCT = 1.0
_POOR_SCORE = 40


def size_lap(
    profile: Profile,
    recording: Recording,
    payload: Payload,
    candidate: Candidate,
    folder: Path,
    *,
    start_s: float = 0,
    end_s: float,
    progress: Callable[[float], object] = lambda _: None,
) -> tuple[SizeSummary, Study]:
    """`end_s` is from `span_of`."""
    limited = within_top_speed(profile)
    study = Study(limited, payload, candidate.max_load, start_s)
    ticks = play(limited, recording.kind, part_of(recording.samples(), start_s, end_s), start_s)
    with closing(CueFile(folder)) as cue_file:
        study.cue.listeners.append(cue_file)
        while study.take(islice(ticks, CHUNK_TICKS)):
            progress(study.time_s)
        study.cue.catch_up()
    cue = study.cue.verdict()

    def retuned(factor: float, *, direct: bool = profile.cueing.direct) -> float:
        samples = part_of(recording.samples(), start_s, end_s)
        cueing = limited.cueing.model_copy(update={"direct": direct})
        other = limited.model_copy(update={"cueing": cueing})
        return peak_load_with(factor, other, payload, recording.kind, samples, start_s)

    units, demand = units_of(profile.rig), study.demand
    needs, margins = demand.needs(), margins_of(demand, candidate.max_load, units["load"])
    verdict, message = _judge(study, margins, cue)
    summary = SizeSummary(
        verdict=verdict,
        message=message,
        input=SizedInput(
            recording.name, recording.format, recording.game, start_s=start_s, end_s=end_s
        ),
        rig=profile.rig.name,
        units=units,
        payload=payload,
        needs=needs,
        candidate=SizedCandidate(
            **asdict(candidate), speed_limit=limited.rig.speed_limit, travel=profile.rig.travel
        ),
        ticks=study.ticks,
        limited_ticks={name: study.limited_ticks[name] for name in ("travel", "speed")},
        limited_pct=study.limited_pct(),
        peak_load=demand.peak_load(),
        margins=margins,
        motor=advise(demand, demand.drivetrain) if demand.drivetrain else None,
        tuning=Tuning(
            static_load=max(abs(need.static_load) for need in needs),
            halved_load=retuned(0.5),
            doubled_load=retuned(2),
            washout_load=retuned(1, direct=False) if profile.cueing.direct else None,
        ),
        cue=cue,
        felt=study.felt(),
        profile=profile.model_dump(mode="json") | {"plant": limited.plant.model_dump()},
        warnings=[
            *recording.warnings,
            *wrong_way_warning(cue),
            *_warnings(profile, limited.plant.top_speed, study),
        ],
    )
    write_summary(folder, asdict(summary))
    return summary, study


def _judge(study: Study, margins: list[Margin], cue: CueVerdict) -> tuple[str, str]:
    shares = study.limited_pct()
    failed = [margin for margin in margins if margin.margin_pct < 0]
    if weak := next((margin for margin in failed if margin.name != HEAT), None):
        return "too weak", (
            f"{_deciding(weak)} It falls short for {shares.load:.2g} % of the lap, where the rig "
            "would sag or stall, which the other figures leave out."
        )
    if failed:
        return "too hot", f"It is strong and fast enough, and overheats. {_deciding(failed[0])}"
    is_limited = shares.any > RARELY_PCT
    message = f"{_deciding(margins[0])} " if margins and not is_limited else ""
    message += (
        f"The rig is at its speed limit for {shares.speed:.1f} % of the lap, and at its travel "
        f"limit for {shares.travel:.1f} %."
    )
    if margins and is_limited:
        message += f" It is strong enough, with {margins[0].margin_pct:.0f} % to spare."
    if cue.score is not None:
        message += f" {cue.message}"
    if not margins:
        message += " Strength isn't judged, as no force, torque or motor was given."
    if backward_axes(cue) and (cue.score or 0) < 0:
        return "wrong way", message
    return "limited" if is_limited else "within limits", message


def _deciding(margin: Margin) -> str:
    amount = f"{abs(margin.margin_pct):.0f} % {'over' if margin.margin_pct < 0 else 'to spare'}"
    need = (
        f"it needs {margin.needed:.4g} {margin.unit} and has {margin.available:.4g} {margin.unit}"
    )
    if margin.unit.startswith("%"):
        need = f"at worst it needs {margin.needed:.0f} {margin.unit}"
    return f"{margin.name} decides: {need}, {amount}."


def _warnings(profile: Profile, top_speed: float, study: Study) -> Iterator[str]:
    rig = profile.rig
    setting, unit = f"rig.{speed_limit_key(rig)}", f"{units_of(rig)['position']}/s"
    if top_speed < rig.speed_limit:
        yield (
            f"These figures take {setting} to be {top_speed:g}, the actuator's top speed. The "
            f"profile has {rig.speed_limit:g}: lower it, so that the legs slow down together."
        )
    elif top_speed > rig.speed_limit and study.limited_ticks["speed"]:
        yield (
            f"The board's limit of {rig.speed_limit:g} {unit} holds back an actuator that can do "
            f"{top_speed:g}. To use more of it, raise {setting}."
        )
    if ticks := study.limited_ticks["reach"]:
        yield (
            f"For {ticks / profile.board.rate_hz:.2f} s the cueing asks for a pose that the cranks "
            "can't reach, so the needs are too low there. Use longer cranks, or lower cueing.gain."
        )
    # With the head high above the pivot, any delay in a direct cue's ripple gives a large force
    # error. So warn only if the score is poor too.
    if (study.felt().force_error_pct or 0) > 100 and (study.cue.verdict().score or 0) < _POOR_SCORE:
        yield (
            "The error in what the driver feels is larger than the cue itself. The actuator is too "
            "late for this cueing, or a motor's loop is unstable with it: see its chart."
        )
    if profile.motor and not profile.motor.rotor_inertia_kgm2:
        yield (
            "The motor has no rotor_inertia_kgm2, so its own inertia is left out. Through gears "
            "or a screw, that can triple the torque."
        )
    if profile.extras.fitted():
        yield "Only the legs are sized, not the extra axes."
    if not any(need.stroke for need in study.demand.needs()):
        yield "Nothing in this input moves the rig, so only the static loads mean anything."
