"""The report of `seatloop tune`."""

import json
from pathlib import Path

from seatloop.report.cue import add_cue, whole
from seatloop.report.facts import add_settings, rounded
from seatloop.report.page import Page, Tile, Tone
from seatloop.tune.summary import Trial, TuneSummary, Verdict

TONES: dict[Verdict, Tone] = {
    "improved": "good",
    "within limits": "good",
    "unchanged": "good",
    "over its limits": "bad",
    "unconfirmed": "bad",
}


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
    return (
        "The tuned profile is rig.toml, beside the report. Try it with the seat empty first: give "
        "it to `seatloop drive` with `--rig`."
    )


def figure_rows(summary: TuneSummary) -> list[tuple[str, ...]]:
    """A header, and then each figure before and after."""

    def figures(trial: Trial) -> dict[str, str]:
        return {
            "Score, held back": whole(trial.held_back.score),
            "Score, searched": whole(trial.searched.score),
            "Game to seat, held back": whole(trial.held_back.lag_ms, " ms"),
            "Time at a travel or speed limit": f"{trial.limited_pct:.1f} %",
            "Peak load": f"{rounded(trial.peak_load)} {summary.load_unit}",
        } | {f"Margin: {each.name.lower()}": f"{each.margin_pct:+.0f} %" for each in trial.margins}

    before, after = figures(summary.before), figures(summary.after)
    return [("", "Before", "After"), *((name, before[name], after[name]) for name in after)]


def write_tune_report(folder: Path, summary: TuneSummary) -> None:
    inputs, verdict, before, after = summary.inputs, summary.verdict, summary.before, summary.after
    subject = ", ".join(source.name for source in inputs)
    page = Page(
        f"tune · {summary.rig}", subject, verdict.capitalize(), summary.message, TONES[verdict]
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
        Tile("Kind of cue", "Direct" if summary.profile["cueing"]["direct"] else "Washout"),
    )
    header, *rows = figure_rows(summary)
    page.section(
        "Before and after",
        "The search saw the first two thirds of each input. The last third was held back, so its "
        "score is the one to expect on another lap. Limits and loads cover the whole input.",
    ).table(header, rows)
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
