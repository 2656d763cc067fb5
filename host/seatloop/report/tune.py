"""The report of `seatloop tune`."""

import json
from collections.abc import Callable
from pathlib import Path

from seatloop.lap.summary import TuneSummary
from seatloop.lap.trial import Trial
from seatloop.report.charts import Chart, Line, Rule
from seatloop.report.cue import add_cue, whole
from seatloop.report.facts import add_settings
from seatloop.report.page import Page, Tile, Tone
from seatloop.report.size import headline
from seatloop.system.words import rounded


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
            "Score": whole(trial.cue.score),
            "Game to seat": whole(trial.cue.lag_ms, " ms"),
            "Head swing": f"{swing.p99:.2f} g" if (swing := trial.cue.head_swing_g) else "-",
            "Score, held back": whole(trial.held_back.score),
            "Game to seat, held back": whole(trial.held_back.lag_ms, " ms"),
            "Time at a travel or speed limit": f"{trial.limited_pct:.1f} %",
            "Peak load": f"{rounded(trial.peak_load)} {summary.load_unit}",
        } | {f"Margin: {each.name.lower()}": f"{each.margin_pct:+.0f} %" for each in trial.margins}

    before, after = figures(summary.before), figures(summary.after)
    return [("", "Before", "After"), *((name, before[name], after[name]) for name in after)]


def write_tune_report(
    folder: Path, summary: TuneSummary, add_first: Callable[[Page], None] | None = None
) -> None:
    inputs, before, after = summary.inputs, summary.before, summary.after
    verdict, tone = tune_headline(summary)
    subject = ", ".join(source.name for source in inputs)
    page = Page(
        f"{summary.kind} · {summary.rig}", subject, verdict.capitalize(), summary.message, tone
    )
    page.next_step, page.warnings = next_step(summary), summary.warnings
    page.top.tiles(
        Tile("Cue score", whole(summary.cue.score), f"from {whole(before.held_back.score)}"),
        Tile(
            "Game to seat",
            whole(summary.cue.lag_ms, " ms"),
            f"from {whole(before.held_back.lag_ms, ' ms')}",
        ),
        Tile("At a limit", f"{after.limited_pct:.1f} %", f"from {before.limited_pct:.1f} %"),
    )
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
    changes = page.section("What changed")
    if summary.changes:
        changes.table(
            ("Setting", "Before", "After"),
            [
                (name, *("-" if value is None else json.dumps(value) for value in values))
                for name, values in summary.changes.items()
            ],
        )
    else:
        changes.text("No setting changed.")
    if len(inputs) == 1:
        add_cue(page, summary.cue, folder, (inputs[0].start_s, inputs[0].end_s))
    else:  # several laps don't share a time axis, so they get no charts
        add_cue(page, summary.cue)
    section = page.section("What ran where")
    section.note(
        "No real rig moved. The scores come from the reference and a model of the actuator. "
        f"{summary.confirmation.message} That check has its own report, in the folder `check`.",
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
        "A quick seat swings the head, so it scores less. The other points come from shorter "
        "searches, within the same limits. To choose one, give its lag to `--max-lag-ms`.",
    ).charts(
        Chart(
            "Score at the head, on the searched part",
            lines,
            "Game to seat, ms",
            rules=rules,
            height=280,
        )
    )
