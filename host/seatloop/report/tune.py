"""The report of `seatloop tune`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from seatloop.lap.before import BEFORE_FOLDER
from seatloop.lap.demand import RARELY_PCT
from seatloop.lap.space import MOST_SWING_G
from seatloop.lap.summary import TuneSummary
from seatloop.lap.trial import Trial
from seatloop.report.changes import add_changes
from seatloop.report.charts import Chart, Line, Rule
from seatloop.report.cue import add_cue, whole
from seatloop.report.facts import add_settings, motor_name
from seatloop.report.page import Page, Tile, Tone
from seatloop.report.size import headline
from seatloop.system.words import listed, rounded


@dataclass(frozen=True)
class _Limit:
    """A figure that a tuning must keep within a limit."""

    label: str
    text: str
    is_kept: bool
    breach: str
    """What a cueing did, if it didn't keep the limit."""


def _limits(trial: Trial) -> Iterator[_Limit]:
    share = f"{trial.limited_pct:.1f} %"
    breach = f"was at a travel or speed limit for {share} of the time"
    yield _Limit("At a travel or speed limit", share, trial.limited_pct <= RARELY_PCT, breach)
    if swing := trial.cue.head_swing_g:
        size = f"{swing.p99:.2f} g"
        yield _Limit("Head swing", size, swing.p99 <= MOST_SWING_G, f"swung the head at {size}")
    for each in trial.margins:
        name, margin = each.name.lower(), f"{each.margin_pct:+.0f} %"
        breach = f"had a margin of {margin} in {name}"
        yield _Limit(f"Margin: {name}", margin, each.margin_pct >= 0, breach)


def tune_sentence(summary: TuneSummary) -> str:
    """The summary's message, and which limits it means."""
    is_over = summary.verdict == "over its limits"
    trial, whose = (summary.after, "The best found") if is_over else (summary.before, "Your cueing")
    breaches = [limit.breach for limit in _limits(trial) if not limit.is_kept]
    return summary.message + f" {whose} {listed(breaches)}." * bool(breaches)


def _tiles(summary: TuneSummary) -> Iterator[Tile]:
    """The score, the lag, and each limit that either cueing went past. Green is what improved."""
    old, new = summary.before.held_back, summary.after.held_back
    gain = round(new.score or 0) - round(old.score or 0)
    yield Tile("Held-back score", whole(new.score), f"from {whole(old.score)}", _tone(gain))
    saved_ms = round(old.lag_ms) - round(new.lag_ms) if old.lag_ms and new.lag_ms else 0
    lags = whole(new.lag_ms, " ms"), f"from {whole(old.lag_ms, ' ms')}"
    yield Tile("Held-back lag", *lags, _tone(saved_ms))
    earlier = {limit.label: limit for limit in _limits(summary.before)}
    for now in _limits(summary.after):
        was = earlier.get(now.label, now)
        if not (was.is_kept and now.is_kept):
            yield Tile(now.label, now.text, f"from {was.text}", "good" if now.is_kept else "bad")
    loads = (
        f"{rounded(at.peak_load)} {summary.load_unit}" for at in (summary.after, summary.before)
    )
    yield Tile("Peak load", next(loads), f"from {next(loads)}")


def _tone(improvement: float) -> Tone:
    return "good" if improvement > 0 else "plain"


def tune_headline(summary: TuneSummary) -> tuple[str, Tone]:
    has_failed = summary.verdict in ("over its limits", "unconfirmed")
    return headline(summary.verdict, summary.unjudged, "bad" if has_failed else "good")


def next_step(summary: TuneSummary) -> str:
    if summary.verdict == "over its limits":
        return (
            "Don't drive with this profile. Run `seatloop size` on the same lap to see the speed, "
            "travel and strength that the rig needs."
        )
    if summary.verdict == "unconfirmed":
        return (
            "Don't drive with this profile. Open check/report.html, beside the report, to see why "
            "its check failed."
        )
    if summary.verdict == "unchanged":
        return "Keep your profile. To look further, tune on more laps or with another `--seed`."
    if summary.kind == "design":
        return (
            "Build to the dimensions in rig.toml, beside the report. Then set the rig up with "
            "`seatloop jog` and `seatloop measure`, and give that file to `--rig`."
        )
    return (
        "The tuned profile is rig.toml, beside the report. Try it with the seat empty first: give "
        "it to `seatloop drive` with `--rig`."
    )


def figure_rows(summary: TuneSummary) -> list[tuple[str, ...]]:
    """A header, and then each figure before and after."""

    def figures(trial: Trial) -> dict[str, str]:
        return {
            "Score, whole input": whole(trial.cue.score),
            "Game to seat, whole input": whole(trial.cue.lag_ms, " ms"),
            "Score, held back": whole(trial.held_back.score),
            "Game to seat, held back": whole(trial.held_back.lag_ms, " ms"),
            "Peak load": f"{rounded(trial.peak_load)} {summary.load_unit}",
        } | {limit.label: limit.text for limit in _limits(trial)}

    before, after = figures(summary.before), figures(summary.after)
    return [
        ("", "Before", "After"),
        *((name, before.get(name, "-"), after[name]) for name in after),
    ]


def write_tune_report(
    folder: Path, summary: TuneSummary, add_first: Callable[[Page], None] | None = None
) -> None:
    inputs = summary.inputs
    verdict, tone = tune_headline(summary)
    subject = ", ".join(source.name for source in inputs)
    kind = " · ".join(filter(None, (summary.kind, summary.rig, motor_name(summary.profile))))
    page = Page(kind, subject, verdict.capitalize(), tune_sentence(summary), tone)
    page.next_step, page.warnings = next_step(summary), summary.warnings
    page.top.tiles(*_tiles(summary))
    if add_first:
        add_first(page)
    header, *rows = figure_rows(summary)
    page.section(
        "Before and after",
        "The search saw the first two thirds of each input. The last third was held back, so its "
        "score is the one to expect on another lap. The other figures cover the whole input.",
    ).table(header, rows)
    if summary.trade_off:
        _add_trade_off(page, summary)
    add_changes(page, summary.changes)
    add_cue(
        page,
        summary.cue,
        None if inputs[1:] else folder,  # several laps don't share a time axis
        before=folder / BEFORE_FOLDER,
        opening="This is the result, on the held-back third. ",
    )
    section = page.section("What ran where", folded=True)
    has_run = summary.confirmation.verdict != "not run"
    where = " That check has its own report, in the folder `check`." * has_run
    section.note(
        "No real rig moved. The scores come from the reference and a model of the actuator. "
        f"{summary.confirmation.message}{where}",
        "plain",
    )
    add_settings(section, summary.profile)
    page.write(folder / "report.html")


def _add_trade_off(page: Page, summary: TuneSummary) -> None:
    lags_ms, scores = (
        [getattr(at, key) for at in summary.trade_off] for key in ("lag_ms", "score")
    )
    lines = [
        Line("the best found", lags_ms, scores, "muted"),
        Line("", lags_ms, scores, "muted", "points"),
    ]
    for name, trial, colour in (
        ("before", summary.before, "orange"),
        ("after", summary.after, "blue"),
    ):
        lines.append(
            Line(name, [trial.longest_lag_ms], [trial.searched.score or 0], colour, "points")
        )
    rules = [Rule("x", summary.max_lag_ms, "--max-lag-ms")]
    page.section(
        "Score against lag",
        "A quick seat swings the head, so it scores less. These scores are of the part that the "
        "search saw. The other points come from shorter searches, within the same limits. To "
        "choose one, give its lag to `--max-lag-ms`.",
    ).charts(
        Chart(
            "Score on the searched part, of 100",
            lines,
            "Game to seat, ms",
            rules=rules,
            height=280,
        )
    )
