"""Whether results were made under conditions alike enough to rank them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from seatloop.compare.results import Result
from seatloop.system.words import listed

_SAME_TIME_S = 0.5  # a run goes on a little past its last sample
_SAME_PEAK_G = 0.02
_SAME_SIZE_RATIO = 1.05
# With other values of these settings, the same input can give other peaks.
_PEAK_SETTINGS = ("estimator.", "board.", "link.", "imu.")
_COMMANDS = {"run": "`check` or `drive`"}
_BASES = {"imu": "the seat's IMU", "command": "the setpoints alone", "model": "a model"}
_LOAD = {"mass_kg": "mass", "center_mm": "centre of mass", "inertia_kgm2": "inertia"}
_HEAD = {"head_mm": "head position"}
_MOST_SETTINGS_NAMED = 3


def kind_difference(results: Sequence[Result]) -> str:
    """A sentence, or nothing if they are all of one kind."""
    for a, b in combinations(results, 2):
        if a.kind != b.kind:
            first, second = (_COMMANDS.get(each.kind, f"`{each.kind}`") for each in (a, b))
            return (
                f"They are different kinds of result: {a.name} is from {first}, and {b.name} is "
                f"from {second}."
            )
    return ""


def input_difference(results: Sequence[Result]) -> str:
    """A sentence, or nothing if all that played a lap played the same one."""
    pairs = combinations([result for result in results if result.laps], 2)
    return next(filter(None, (_difference(*pair) for pair in pairs)), "")


def scale_difference(results: Sequence[Result]) -> str:
    old = [result.name for result in results if result.is_on_old_scale]
    new = [r.name for r in results if r.value("cue_score") is not None and not r.is_on_old_scale]
    if not (old and new):
        return ""
    return (
        f"Their cue scores are on different scales. An earlier release scored {listed(old)} at the "
        f"seat, against a target that shrank with the rig's travel. The cue of {listed(new)} was "
        "scored at the driver's head, against a fixed target."
    )


def payload_difference(results: Sequence[Result]) -> str:
    """The head bears on every cue score. In a run or a measurement, only a motor feels the load."""
    for a, b in combinations(results, 2):
        is_loaded = a.kind in ("size", "tune") or a.has_motor or b.has_motor
        for key, part in ((_LOAD if is_loaded else {}) | (_HEAD if a.laps else {})).items():
            first, second = (each.settings.get(f"payload.{key}", "not set") for each in (a, b))
            if first != second:
                return (
                    f"The payloads differ in {part}: payload.{key} is {first} for {a.name}, and "
                    f"{second} for {b.name}."
                )
    return ""


def basis_difference(results: Sequence[Result]) -> str:
    """A score from the setpoints leaves out the actuators, so it would beat a measured one."""
    for a, b in combinations(results, 2):
        if a.basis and b.basis and a.basis != b.basis:
            first, second = (_BASES.get(each.basis, each.basis) for each in (a, b))
            return (
                f"Their cues were scored in different ways: {a.name} from {first}, and {b.name} "
                f"from {second}."
            )
    return ""


def cueing_difference(results: Sequence[Result]) -> str:
    """It allows a ranking, since tunings are compared too. A measurement plays no cueing."""
    keys = [key for key in differing_settings(results) if key.startswith(("cueing.", "effects."))]
    if not keys or not results[0].laps:
        return ""
    if others := keys[_MOST_SETTINGS_NAMED + 1 :]:
        keys = [*keys[:_MOST_SETTINGS_NAMED], f"{len(others) + 1} more settings"]
    return f"Their cueing differs, in {listed(keys)}, so that may have decided, not the actuator."


def differing_settings(results: Sequence[Result]) -> Iterator[str]:
    for key in dict.fromkeys(key for result in results for key in result.settings):
        # A table that only some kinds of result have, such as the candidate, is not a difference.
        table = key.partition(".")[0] + "."
        peers = [r for r in results if any(name.startswith(table) for name in r.settings)]
        if len({peer.settings.get(key) for peer in peers}) > 1:
            yield key


def warnings_of(results: Sequence[Result]) -> Iterator[str]:
    """What changes the meaning of the figures, and then each result's own warnings."""
    if input_difference(results):
        yield "The inputs differ, so a difference may come from the lap and not from the rig."
    if kind_difference(results):
        yield "These come from different commands, so they have few figures in common."
    old = [result for result in results if result.is_on_old_scale]
    shares = [result.share for result in old if result.share]
    if shares and max(shares) > _SAME_SIZE_RATIO * min(shares) and not input_difference(old):
        yield (
            "Each cue score is relative to that rig's own travel, and the travels differ. A higher "
            "score means a more faithful cue, not a stronger one."
        )
    for result in results:
        yield from (f"{result.name}: {warning}" for warning in result.warnings)


def _difference(a: Result, b: Result) -> str:
    if live := next((each for each in (a, b) if each.is_live), None):
        return f"{live.name} was driven live, so no other result had the same input."
    if not _is_same_span(a, b):
        return f"The inputs differ: {a.name} played {_played(a)}, and {b.name} played {_played(b)}."
    gaps_g = [abs(first - second) for first, second in zip(a.peaks_g, b.peaks_g, strict=False)]
    must_match = not (a.failure or b.failure) and _peak_settings(a) == _peak_settings(b)
    if must_match and max(gaps_g, default=0) > _SAME_PEAK_G:
        return (
            f"The inputs of {a.name} and {b.name} have the same name but are different laps: "
            f"their peak G differs by {max(gaps_g):.2f} g."
        )
    return ""


def _is_same_span(a: Result, b: Result) -> bool:
    if [lap.name for lap in a.laps] != [lap.name for lap in b.laps]:
        return False
    for first, second in zip(a.laps, b.laps, strict=True):
        shorter = a if first.end_s < second.end_s else b
        is_cut_short = shorter.kind == "run" and shorter.failure  # a failure can end a run early
        end_gap_s = 0 if is_cut_short else abs(first.end_s - second.end_s)
        if max(abs(first.start_s - second.start_s), end_gap_s) >= _SAME_TIME_S:
            return False
    return True


def _peak_settings(result: Result) -> dict[str, str]:
    return {key: text for key, text in result.settings.items() if key.startswith(_PEAK_SETTINGS)}


def _played(result: Result) -> str:
    spans = (f"{lap.name} from {lap.start_s:.1f} to {lap.end_s:.1f} s" for lap in result.laps)
    return " plus ".join(spans)
