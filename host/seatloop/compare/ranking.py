"""The conclusion of a comparison: which result is best, on which figure, and by how much."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import hypot, inf
from typing import Literal

from seatloop.compare import fairness
from seatloop.compare.results import JUDGEMENTS, Result
from seatloop.system.words import listed, rounded

Verdict = Literal["winner", "tie", "not comparable", "all failed", "side by side"]

_STANDARD_DEVIATIONS = 2
_BOUNDS = {"lower_bound": "at least ", "upper_bound": "at most "}


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    message: str
    next_step: str
    best: str | None = None
    decided_by: str | None = None
    """The key of the figure that decided. None if only one result didn't fail."""
    unjudged: tuple[str, ...] = ()
    """What wasn't judged of some result that could have won: "strength", "heat" or both."""


@dataclass(frozen=True)
class _Criterion:
    key: str
    name: str
    better: Literal["higher", "lower"]
    least_gap: float = 0
    """A gap must exceed this, in the figure's unit, and also the figures' own uncertainty."""

    def applies_to(self, results: Sequence[Result]) -> bool:
        return not self.lacking(results) and len({r.figures[self.key].unit for r in results}) == 1

    def lacking(self, results: Sequence[Result]) -> list[Result]:
        return [result for result in results if result.value(self.key) is None]

    def lead(self, result: Result, rival: Result) -> float:
        gap = (result.value(self.key) or 0) - (rival.value(self.key) or 0)
        return gap if self.better == "higher" else -gap

    def beats(self, result: Result, rival: Result) -> bool:
        ours, theirs = result.figures[self.key], rival.figures[self.key]
        higher, lower = (ours, theirs) if self.better == "higher" else (theirs, ours)
        if higher.status == "upper_bound" or lower.status == "lower_bound":
            return False  # the true values could be in either order
        noise = _STANDARD_DEVIATIONS * hypot(ours.uncertainty or 0, theirs.uncertainty or 0)
        return self.lead(result, rival) > max(self.least_gap, noise)

    def describe(self, result: Result) -> str:
        figure = result.figures[self.key]
        amount = f"{_BOUNDS.get(figure.status, '')}{rounded(figure.value or 0)} {figure.unit}"
        return f"{amount.strip()} for {result.name}"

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
    "size": (
        # An actuator that can't keep up smooths the cue, which the score at the head may reward.
        _Criterion("speed_limited_pct", "time at the speed limit", "lower", 10),
        *_CUE,
        _Criterion("force_error_pct", "error in felt force", "lower", 5),
        _STRENGTH,
    ),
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
_SAME_KIND = "Run the same command for each rig or setting, and compare those folders."
_SAME_BASIS = "Run each again with the IMU on the rig and the outputs on, then compare those."
_SAME_CUEING = "To choose between actuators, give each the same cueing, or `seatloop tune` each."
# Each difference that forbids a ranking, with its remedy.
_CONDITIONS = {
    fairness.input_difference: (
        "Run each again on one recording, with the same `--start` and `--end`. To repeat a live "
        "drive, give its run.mcap to `seatloop check`."
    ),
    fairness.scale_difference: (
        "Run the command that made the earlier result again, and compare the new folder. To repeat "
        "a run, give its run.mcap to `seatloop check`."
    ),
    fairness.payload_difference: (
        "Run each again with the same `[payload]` table, and the same options for the payload."
    ),
}
_HOW_TO_JUDGE = {
    "strength": "a `[motor]` table from its datasheet, or `--torque` or `--force`",
    "heat": "a `[motor]` table with `rated_current_a` or `rated_torque_nm`",
}


def conclude(results: Sequence[Result]) -> Conclusion:
    if reason := fairness.kind_difference(results):
        return Conclusion("not comparable", reason, _SAME_KIND)
    if results[0].kind == "selftest":
        return _side_by_side(results)
    sound = [result for result in results if not result.failure]
    failures = listed([f"{result.name} {result.failure}" for result in results if result.failure])
    # A win by default, or a near miss, means something only if the others had the same task.
    rivals = sound if sound[1:] else results
    for difference, remedy in _CONDITIONS.items():
        if (reason := difference(rivals)) and sound:
            return Conclusion("not comparable", reason, remedy)
        if reason:
            message = f"None can be the best: {failures}. Nor can one be called closest. {reason}"
            return Conclusion("all failed", message, remedy)
    if reason := fairness.basis_difference(sound):
        return Conclusion("not comparable", reason, _SAME_BASIS)

    if not sound:
        leaders, conclusion = results, _closest_failure(results, failures)
    elif len(sound) == 1:
        message = f"{sound[0].name} is the only usable result: {failures}."
        leaders, conclusion = sound, _win(sound[0], message)
    else:
        leaders, conclusion = _rank(sound)
        conclusion = _adding(conclusion, f"Not ranked: {failures}." if failures else "")
    if sound and (reason := _less_judged(leaders, results)):
        conclusion = Conclusion("not comparable", reason, "")
    if conclusion.verdict != "not comparable" and (reason := fairness.cueing_difference(rivals)):
        conclusion = _adding(conclusion, reason, "" if results[0].kind == "tune" else _SAME_CUEING)
    return _with_unjudged(conclusion, sound or results, leaders)


def _side_by_side(results: Sequence[Result]) -> Conclusion:
    """Self-tests aren't ranked. What matters is which checks came out differently."""
    statuses = [{c["name"]: c["status"] for c in result.summary["checks"]} for result in results]
    names = dict.fromkeys(name for each in statuses for name in each)
    differing = [name for name in names if len({each.get(name) for each in statuses}) > 1]
    message = f"They differ in {listed(differing)}." if differing else "Every check came out alike."
    return Conclusion("side by side", message, "Each test's own report.html has its remedies.")


def _adding(conclusion: Conclusion, sentence: str, step: str = "") -> Conclusion:
    message, next_step = f"{conclusion.message} {sentence}", f"{conclusion.next_step} {step}"
    return replace(conclusion, message=message.strip(), next_step=next_step.strip())


def _less_judged(leaders: Sequence[Result], results: Sequence[Result]) -> str:
    """A leader might have failed the test that a rival had to take."""
    for leader, rival in product(leaders, results):
        if spared := [each for each in leader.unjudged if each not in rival.unjudged]:
            outcome = f", and {rival.failure}" if rival.failure else ""
            return (
                f"{leader.name} can't be ranked above or level with {rival.name}, which was judged "
                f"on {listed(spared)}{outcome}."
            )
    return ""


def _with_unjudged(
    conclusion: Conclusion, results: Sequence[Result], leaders: Sequence[Result]
) -> Conclusion:
    unjudged = tuple(each for each in JUDGEMENTS if any(each in r.unjudged for r in results))
    for each in unjudged:
        names = listed([result.name for result in results if each in result.unjudged], "or")
        conclusion = _adding(conclusion, f"{each.capitalize()} was not judged for {names}.")
    if doubtful := [leader for leader in leaders if leader.unjudged]:
        ways = [f"{each} needs {_HOW_TO_JUDGE[each]}" for each in unjudged]
        step = f"Before you choose, run {listed([each.name for each in doubtful])} again so that "
        step += f"all is judged: {'; '.join(ways)}. {conclusion.next_step}"
        conclusion = replace(conclusion, next_step=step.strip())
    return replace(conclusion, unjudged=unjudged)


def _closest_failure(results: Sequence[Result], failures: str) -> Conclusion:
    closest, second, *_ = sorted(results, key=_shortfall)
    if _shortfall(closest) == _shortfall(second):
        how, whose = f"{closest.name} came no closer than {second.name}", "each folder's own"
    else:
        how, whose = f"{closest.name} came closest: {_shortfall(closest)[2]}", f"{closest.name}'s"
    next_step = f"Follow the next step in {whose} report.html, then compare again."
    return Conclusion("all failed", f"None can be the best: {failures}. {how}.", next_step)


def _shortfall(result: Result) -> tuple[int, float, str]:
    """Sorts the nearest first: by how far a limit was overstepped, or else by how long it ran."""
    margin_pct, heat_pct = result.value("strength_margin_pct") or 0, result.value("heat_pct") or 0
    excesses = [(-margin_pct, f"its smallest margin is {rounded(margin_pct)} %")]
    if result.failure == "is too hot" and result.kind == "run":
        excesses.append((heat_pct - 100, f"its heat is {rounded(heat_pct)} % of its rating"))
    if result.failure == "is over its limits":
        limited_pct = result.value("limited_pct") or 0
        excesses.append((limited_pct, f"it is at a limit for {rounded(limited_pct)} % of the lap"))
    if max(excesses)[0] > 0:
        return 0, *max(excesses)
    if result.failed_at_s is None:
        return 1, -inf, "it played the whole input"
    return 1, -result.failed_at_s, f"it ran until {result.failed_at_s:.1f} s"


def _rank(results: Sequence[Result]) -> tuple[Sequence[Result], Conclusion]:
    """The results that no other beats, and what that means."""
    leaders, criteria = results, _CRITERIA[results[0].kind]
    tied: list[_Criterion] = []
    skipped: list[_Criterion] = []  # those that some of the leaders have, and some lack
    for index, criterion in enumerate(criteria):
        rivals = leaders
        if not criterion.applies_to(rivals):
            skipped += [criterion] if 0 < len(criterion.lacking(rivals)) < len(rivals) else []
            continue
        leaders = [r for r in rivals if not any(criterion.beats(other, r) for other in rivals)]
        if len(leaders) > 1:
            tied.append(criterion)
            continue
        (best,) = leaders
        if any(each.lacking(leaders) for each in skipped):
            break
        sentences = [
            *_lead(best, rivals, criterion, tied, is_pair=len(results) == 2),
            *_trade_off(best, results, criteria[index + 1 :]),
        ]
        return leaders, _win(best, " ".join(sentences), criterion.key)
    again = _without_figures(results[0].kind)
    if not tied and len(leaders) > 1:
        names = listed([each.name for each in criteria], "or")
        message = f"No figure that could rank them is in every result: {names}."
        return leaders, Conclusion("not comparable", message, again)
    for each in skipped:
        if lacking := [result.name for result in each.lacking(leaders)]:
            message = f"The {each.name} might decide, and is missing for {listed(lacking)}."
            return leaders, Conclusion("not comparable", message, again)
    names = listed([each.name for each in tied], "or")
    message = f"{listed([r.name for r in leaders])} do not differ beyond noise in {names}."
    if behind := [result.name for result in results if result not in leaders]:
        message += f" They are ahead of {listed(behind)}."
    next_step = "Choose on other grounds, such as cost, or try a larger change and compare again."
    return leaders, Conclusion("tie", message, next_step)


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
    ours, theirs = (criterion.describe(each) for each in (best, second))
    yield f"{best.figures[criterion.key].label}: {ours}; {theirs}."
    if tied:
        yield f"The two do not differ beyond noise in {listed([each.name for each in tied], 'or')}."


def _trade_off(best: Result, results: Sequence[Result], later: Sequence[_Criterion]) -> list[str]:
    """The most important figure on which the winner loses, if there is one."""
    return [
        f"In favour of {rival.name}, {criterion.describe_lead(rival, best)}."
        for criterion in later
        for rival in results
        if criterion.applies_to([rival, best]) and criterion.beats(rival, best)
    ][:1]


def _win(best: Result, message: str, decided_by: str | None = None) -> Conclusion:
    next_step = _AFTER_A_WIN[best.kind].format(name=best.name)
    return Conclusion("winner", message, next_step, best.name, decided_by)


def _without_figures(kind: str) -> str:
    if kind == "measure":
        return "Fix the IMU firmly to the rig, and run `seatloop measure` again."
    return (
        "Run each again on a lap of telemetry with braking and corners, so that the cue is scored. "
        "An old run can be repeated with `seatloop check run.mcap`."
    )
