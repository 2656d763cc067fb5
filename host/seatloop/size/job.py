"""Sizes a rig for one recording, and writes the results."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from seatloop.errors import InputError
from seatloop.judge.cue.verdict import CueVerdict, backward_axes, wrong_way_warning
from seatloop.lap.candidate import speed_limit_key
from seatloop.lap.demand import HEAT, RARELY_PCT, Demand, Margin, load_unit, verdict_within_limits
from seatloop.lap.player import Player
from seatloop.lap.tape import Lap
from seatloop.profile import Profile
from seatloop.rig.mechanics import ROW_HZ
from seatloop.rig.payload import payload_of
from seatloop.rig.strength import plant_of, strength_of
from seatloop.run.cue_file import CueFile
from seatloop.run.folder import write_summary
from seatloop.size.advice import advise
from seatloop.size.causes import Causes
from seatloop.size.extras import Extras
from seatloop.size.study import Study
from seatloop.size.summary import Candidate, Cause, SizeSummary
from seatloop.system.words import rounded

_POOR_SCORE = 40
_CAUSES: dict[Cause, str] = {
    "static load": "the static load",
    "crash": "a crash's jolt",
    "effect": "a road effect",
    "cueing": "the cueing",
}


def size_lap(
    profile: Profile,
    lap: Lap,
    name: str,
    max_load: float | None,
    folder: Path,
    progress: Callable[[float], object] = lambda _: None,
) -> tuple[SizeSummary, Study]:
    """`name` is the candidate's, which is in the profile."""
    player, study, causes = Player(profile), Study(profile, max_load), Causes(profile, max_load)
    extras = Extras(profile)
    with closing(CueFile(folder)) as cue_file:
        study.cue.listeners.append(cue_file)
        for tape in lap.tapes(profile):
            if motion := player.play(tape):
                study.add(motion)
            causes.play(tape)
            extras.play(tape)
            progress(tape["time_s"][-1])
    rig, demand, cue = profile.rig, study.demand, study.cue.verdict()
    if not demand.rows:
        raise InputError(f"{lap.recording.name} lasts under 8 ms here. Size a whole lap.")
    of_legs, worst, row_ticks = demand.margins(), causes.worst(demand), profile.ticks(1 / ROW_HZ)
    margins = sorted(of_legs + extras.margins(), key=lambda margin: margin.margin_pct)
    # Strength decides before heat, and the legs before a belt or a slide.
    short = (margin for margin in margins if margin.margin_pct < 0)
    failed = min(short, key=lambda each: (each.name == HEAT, each not in of_legs), default=None)
    cause = causes.of(failed, demand) if failed and failed in of_legs else None
    unjudged = demand.unjudged
    if len(extras.margins()) < len(extras.studies) and "strength" not in unjudged:
        unjudged = ["strength", *unjudged]
    verdict, message = _judge(demand, margins, failed, cue, unjudged)
    if cause and cause != worst.cause:
        message += f" The cause is {_CAUSES[cause]}."
    message += (
        f" The worst load, {rounded(demand.peak.load)} {load_unit(profile)} on actuator "
        f"{worst.actuator} at {worst.time_s:.1f} s, comes from {_CAUSES[worst.cause]}."
    )
    plant = plant_of(profile, strength_of(profile, 0))
    summary = SizeSummary(
        verdict=verdict,
        message=message,
        input=lap.facts,
        rig=rig.name,
        units={"position": rig.unit, "load": load_unit(profile)},
        payload=payload_of(profile),
        needs=[*study.needs(), *(each.need() for each in extras.studies)],
        extras=[each.label for each in extras.studies],
        candidate=Candidate(name, max_load, rig.speed_limit, rig.travel),
        ticks=demand.rows * row_ticks,
        limited_ticks={at: round(demand.rows_at[at] * row_ticks) for at in ("travel", "speed")},
        limited_pct=demand.shares(),
        peak_load=demand.peak.load,
        worst=worst,
        margins=margins,
        cause=cause,
        unjudged=unjudged,
        motor=advise(profile, study),
        tuning=causes.tuning(),
        cue=cue,
        felt=study.felt(),
        profile=profile.model_dump(mode="json") | {"plant": plant.model_dump(mode="json")},
        warnings=[
            *lap.recording.warnings,
            *wrong_way_warning(cue),
            *_warnings(profile, plant.top_speed, study),
            *extras.warnings(),
        ],
    )
    write_summary(folder, asdict(summary))
    return summary, study


def _judge(
    demand: Demand,
    margins: list[Margin],
    failed: Margin | None,
    cue: CueVerdict,
    unjudged: list[str],
) -> tuple[str, str]:
    shares = demand.shares()
    if failed and failed.name == HEAT:
        return "too hot", f"It is strong and fast enough, and overheats. {_deciding(failed)}"
    if failed:
        how_long = f" It falls short for {shares.load:.2g} % of the lap."
        return "too weak", _deciding(failed) + how_long * (failed in demand.margins())
    is_limited = demand.pct_at("board") > RARELY_PCT
    message = f"{_deciding(margins[0])} " if margins and not is_limited else ""
    message += (
        f"The rig is at its speed limit for {shares.speed:.1f} % of the lap, and at its travel "
        f"limit for {shares.travel:.1f} %."
    )
    if margins and is_limited:
        message += f" It is strong enough, with {margins[0].margin_pct:.0f} % to spare."
    if is_limited:  # which can make it so late that it seems to go the wrong way
        return "limited", message
    if backward_axes(cue) and (cue.seat_score or 0) < 0:
        return "wrong way", message
    return verdict_within_limits(unjudged), message


def _deciding(margin: Margin) -> str:
    amount = f"{abs(margin.margin_pct):.0f} % {'over' if margin.margin_pct < 0 else 'to spare'}"
    need = (
        f"it needs {margin.needed:.4g} {margin.unit} and has {margin.available:.4g} {margin.unit}"
    )
    if margin.unit.startswith("%"):
        need = f"it needs {margin.needed:.0f} {margin.unit}"
    return f"{margin.name} decides: {need}, {amount}."


def _warnings(profile: Profile, top_speed: float, study: Study) -> Iterator[str]:
    rig = profile.rig
    setting, unit = f"rig.{speed_limit_key(rig)}", f"{rig.unit}/s"
    if top_speed < 0.999 * rig.speed_limit:
        yield (
            f"{setting} is {rig.speed_limit:g}, and the actuator's top speed is {top_speed:.4g}. "
            "Lower the limit, so that the legs slow down together."
        )
    elif top_speed > 1.001 * rig.speed_limit and study.demand.pct_at("speed") > RARELY_PCT:
        yield (
            f"The board's limit of {rig.speed_limit:g} {unit} holds back an actuator that can do "
            f"{top_speed:.4g}. To use more of it, raise {setting}."
        )
    if rows := study.demand.rows_at["reach"]:
        yield (
            f"For {rows / ROW_HZ:.2f} s the cueing asks for a pose that the cranks "
            "can't reach, so the needs are too low there. Use longer cranks, or lower cueing.gain."
        )
    seat_score = study.cue.verdict().seat_score
    # With the head high above the pivot, any delay in a direct cue's ripple gives a large force
    # error. So warn only if the score is poor too.
    if (
        (study.felt().force_error_pct or 0) > 100
        and seat_score is not None
        and seat_score < _POOR_SCORE
    ):
        yield (
            "The error in what the driver feels is larger than the cue itself. The actuator is too "
            "late for this cueing, or a motor's loop is unstable with it: see its chart."
        )
    if profile.motor and not profile.motor.rotor_inertia_kgm2:
        yield (
            "The motor has no rotor_inertia_kgm2, so its own inertia is left out. Through gears "
            "or a screw, that can triple the torque."
        )
    if rig.carries_a_model and not profile.payload.mass_kg:
        yield "This rig carries only a model. To size it for a driver and a seat, give --mass."
    if not any(need.stroke for need in study.needs()):
        yield "Nothing in this input moves the rig, so only the static loads mean anything."
