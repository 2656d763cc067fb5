"""The conclusion of a comparison: which result is best, on which figure, and by how much."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import hypot
from typing import Literal

from seatloop.compare.fairness import basis_difference, input_difference, kind_difference
from seatloop.compare.results import Result
from seatloop.report.facts import listed, rounded

Verdict = Literal["winner", "tie", "not comparable", "all failed"]

_STANDARD_DEVIATIONS = 2


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    message: str
    next_step: str
    best: str | None = None
    decided_by: str | None = None
    """The key of the figure that decided. None if only one result didn't fail."""


@dataclass(frozen=True)
class _Criterion:
    key: str
    name: str
    better: Literal["higher", "lower"]
    least_gap: float = 0
    """A gap must exceed this, in the figure's unit, and also the figures' own uncertainty."""

    def applies_to(self, results: Sequence[Result]) -> bool:
        figures = [result.figures.get(self.key) for result in results]
        units = {figure.unit if figure and figure.value is not None else None for figure in figures}
        return len(units) == 1 and None not in units

    def lead(self, result: Result, rival: Result) -> float:
        gap = (result.figures[self.key].value or 0) - (rival.figures[self.key].value or 0)
        return gap if self.better == "higher" else -gap

    def beats(self, result: Result, rival: Result) -> bool:
        ours, theirs = result.figures[self.key], rival.figures[self.key]
        higher, lower = (ours, theirs) if self.better == "higher" else (theirs, ours)
        if higher.status == "upper_bound" or lower.status == "lower_bound":
            return False  # the true values could be in either order
        noise = _STANDARD_DEVIATIONS * hypot(ours.uncertainty or 0, theirs.uncertainty or 0)
        return self.lead(result, rival) > max(self.least_gap, noise)

    def describe_lead(self, result: Result, rival: Result) -> str:
        ours, theirs = result.figures[self.key], rival.figures[self.key]
        bound = "" if ours.status == theirs.status == "measured" else "at least "
        unit = {"": "points", "%": "percentage points"}.get(ours.unit, ours.unit)
        return f"its {self.name} is {bound}{rounded(self.lead(result, rival))} {unit} {self.better}"


_CUE = (
    _Criterion("cue_score", "cue score", "higher", 1),
    _Criterion("cue_lag_ms", "lag from game to seat", "lower", 5),
)
_STRENGTH = _Criterion("strength_margin_pct", "strength margin", "higher", 5)
# In order of importance. A later figure only separates results that tie on the earlier ones.
_CRITERIA = {
    "run": (*_CUE, _Criterion("motion_lag_ms", "lag from setpoint to seat", "lower", 5)),
    "size": (*_CUE, _Criterion("force_error_pct", "error in felt force", "lower", 5), _STRENGTH),
    "tune": (*_CUE, _STRENGTH),
    "measure": (
        _Criterion("total_lag_ms", "total lag", "lower"),
        _Criterion("bandwidth_hz", "bandwidth", "higher"),
        _Criterion("top_speed", "top speed", "higher"),
        _Criterion("dead_band", "dead band", "lower"),
    ),
}
_AFTER_A_WIN = {
    "run": "Keep the settings of {name}, and check them on another lap to confirm the result.",
    "size": "Size the candidate of {name} on your hardest lap before you buy it.",
    "tune": "Give the rig.toml of {name} to `seatloop drive --rig`, with the seat empty at first.",
    "measure": "Give the actuator.toml of {name} to `seatloop size --actuator` to try it on a lap.",
}
_SAME_INPUT = (
    "Run each again on one recording, with the same `--start` and `--end`. To repeat a live drive, "
    "give its run.mcap to `seatloop check`."
)
_SAME_BASIS = "Run each again with the IMU on the rig and the outputs on, then compare those."


def conclude(results: Sequence[Result]) -> Conclusion:
    if reason := kind_difference(results):
        next_step = "Run the same command for each rig or setting, and compare those folders."
        return Conclusion("not comparable", reason, next_step)
    sound = [result for result in results if not result.failure]
    failures = listed([f"{result.name} {result.failure}" for result in results if result.failure])
    if not sound:
        next_step = "Follow the next step in each folder's own report.html, then compare again."
        return Conclusion("all failed", f"None can be the best: {failures}.", next_step)
    # A win by default means something only if the others failed on the same input.
    if reason := input_difference(sound if sound[1:] else results):
        return Conclusion("not comparable", reason, _SAME_INPUT)
    if len(sound) == 1:
        (best,) = sound
        message = f"{best.name} is the only usable result: {failures}."
        return Conclusion("winner", message, _after_a_win(best), best.name)
    if reason := basis_difference(sound):
        return Conclusion("not comparable", reason, _SAME_BASIS)
    return _rank(sound, f" Not ranked: {failures}." if failures else "")


def _rank(results: Sequence[Result], unranked: str) -> Conclusion:
    criteria = [each for each in _CRITERIA[results[0].kind] if each.applies_to(results)]
    if not criteria:
        names = listed([each.name for each in _CRITERIA[results[0].kind]], "or")
        message = f"No figure that could rank them is in every result: {names}.{unranked}"
        return Conclusion("not comparable", message, _without_figures(results[0].kind))
    leaders = list(results)
    for index, criterion in enumerate(criteria):
        rivals = leaders
        leaders = [r for r in rivals if not any(criterion.beats(other, r) for other in rivals)]
        if len(leaders) == 1:
            (best,) = leaders
            sentences = [
                *_lead(best, rivals, criterion, criteria[:index], is_pair=len(results) == 2),
                *_trade_off(best, results, criteria[index + 1 :]),
            ]
            message = " ".join(sentences) + unranked
            return Conclusion("winner", message, _after_a_win(best), best.name, criterion.key)
    names = listed([each.name for each in criteria], "or")
    message = f"{listed([r.name for r in leaders])} do not differ beyond noise in {names}."
    if behind := [result.name for result in results if result not in leaders]:
        message += f" They are ahead of {listed(behind)}."
    next_step = "Choose on other grounds, such as cost, or try a larger change and compare again."
    return Conclusion("tie", message + unranked, next_step)


def _lead(
    best: Result,
    rivals: Sequence[Result],
    criterion: _Criterion,
    tied: Sequence[_Criterion],
    *,
    is_pair: bool,
) -> Iterator[str]:
    second = min((r for r in rivals if r is not best), key=lambda r: criterion.lead(best, r))
    standing = "better than" if is_pair else "the best, ahead of"
    yield f"{best.name} is {standing} {second.name}: {criterion.describe_lead(best, second)}."
    ours, theirs = best.figures[criterion.key], second.figures[criterion.key]
    yield f"{ours.label}: {ours.text} for {best.name}; {theirs.text} for {second.name}."
    if tied:
        yield f"The two do not differ beyond noise in {listed([each.name for each in tied], 'or')}."


def _trade_off(best: Result, results: Sequence[Result], later: Sequence[_Criterion]) -> list[str]:
    """The most important figure on which the winner loses, if there is one."""
    return [
        f"In favour of {rival.name}, {criterion.describe_lead(rival, best)}."
        for criterion in later
        for rival in results
        if criterion.beats(rival, best)
    ][:1]


def _after_a_win(best: Result) -> str:
    return _AFTER_A_WIN[best.kind].format(name=best.name)


def _without_figures(kind: str) -> str:
    if kind == "measure":
        return "Fix the IMU firmly to the rig, and run `seatloop measure` again."
    return (
        "Run each again on a lap of telemetry with braking and corners, so that the cue is scored. "
        "An old run can be repeated with `seatloop check run.mcap`."
    )
