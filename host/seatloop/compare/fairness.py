"""Whether results were made under conditions alike enough to rank them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from seatloop.compare.results import Result

_SAME_TIME_S = 0.5  # a run goes on a little past its last sample
_SAME_PEAK_G = 0.02
_SAME_SIZE_RATIO = 1.05
# With other values of these settings, the same input can give other peaks.
_PEAK_SETTINGS = ("estimator.", "board.", "link.", "imu.")
_COMMANDS = {"run": "`check` or `drive`"}
_BASES = {"imu": "the seat's IMU", "command": "the setpoints alone", "model": "a model"}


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


def basis_difference(results: Sequence[Result]) -> str:
    """A score from the setpoints leaves out the actuators, so it would beat a measured one."""
    for a, b in combinations(results, 2):
        if a.cue.basis and b.cue.basis and a.cue.basis != b.cue.basis:
            return (
                f"Their cues were scored in different ways: {a.name} from {_BASES[a.cue.basis]}, "
                f"and {b.name} from {_BASES[b.cue.basis]}."
            )
    return ""


def caveats(results: Sequence[Result]) -> Iterator[str]:
    """Differences that allow a ranking, but change what it means."""
    scored = [result for result in results if result.cue.score is not None]
    shares = [result.cue.share for result in scored if result.cue.share]
    if shares and max(shares) > _SAME_SIZE_RATIO * min(shares) and not input_difference(scored):
        yield (
            "Each cue score is relative to that rig's own travel, and the travels differ. A higher "
            "score means a more faithful cue, not a stronger one."
        )
    if len({result.settings.get("rig.head_mm") for result in scored}) > 1:
        yield "The cue scores were taken at different head positions: see rig.head_mm."
    unrated = [r.name for r in results if r.kind in ("size", "tune") and not _is_rated(r)]
    if unrated and any(map(_is_rated, results)):
        yield f"Strength was not judged for {', '.join(unrated)}, which had no load rating."


def _is_rated(result: Result) -> bool:
    margin = result.figures.get("strength_margin_pct")
    return margin is not None and margin.value is not None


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
