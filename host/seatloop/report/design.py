"""The report of `seatloop design`: that of `tune`, with the geometry first."""

from pathlib import Path

from seatloop.design.job import Designed, DesignSummary
from seatloop.profile import Profile
from seatloop.report.drawing import views_of
from seatloop.report.page import Page
from seatloop.report.tune import write_tune_report
from seatloop.system.words import listed


def dimension_rows(summary: DesignSummary) -> list[tuple[str, ...]]:
    rows = [(name, f"{at.before:g}", f"{at.after:g}") for name, at in summary.dimensions.items()]
    return [("Dimension", "Before", "After"), *rows]


def actuator_rows(summary: DesignSummary) -> list[tuple[str, ...]]:
    rows = [
        (
            *(each.name, "-" if each.power_w is None else f"{each.power_w:.0f} W"),
            *(f"{each.score:.0f}", f"{each.lag_ms:.0f} ms", "yes" if each.does_the_job else "no"),
        )
        for each in summary.actuators
    ]
    return [("Actuator", "Power", "Score", "Lag", "Does the job"), *rows]


def limits_sentence(summary: DesignSummary) -> str:
    if not summary.limited_by:
        return "No limit holds the result back: more strength or travel would not raise its score."
    return f"What holds the result back is {listed(summary.limited_by)}."


def write_design_report(folder: Path, summary: DesignSummary, before: Profile) -> None:
    def add_geometry(page: Page) -> None:
        section = page.section(
            "Dimensions",
            "Lengths are in millimetres. The design is solid, and your rig is dashed. Below the "
            "view from above are the spans of the joints and of the bases, with the pivot.",
        )
        section.drawing(views_of(before, Profile.model_validate(summary.profile)))
        section.text(
            f"{limits_sentence(summary)} The last two columns show how much each dimension "
            "matters: the change of score at another value, with all else as designed."
        )
        section.table(
            ("Dimension", "Before", "After", "Range", "If lower", "If higher"),
            [
                (
                    *(f"{at.label}, `{name}`", f"{at.before:g}", f"{at.after:g}"),
                    f"{at.least:g} to {at.most:g}",
                    *(_nudged(at, is_higher=is_higher) for is_higher in (False, True)),
                )
                for name, at in summary.dimensions.items()
            ],
        )
        if len(summary.actuators) > 1:
            header, *rows = actuator_rows(summary)
            page.section(
                "Actuators",
                "Each had a design of its own. To do the job, it must keep the limits and the lag, "
                "and score within 3 points of the best.",
            ).table(header, rows)

    write_tune_report(folder, summary, add_geometry)


def _nudged(dimension: Designed, *, is_higher: bool) -> str:
    for nudge in dimension.nudges:
        if (nudge.value > dimension.after) == is_higher:
            exceeds = f", and past {listed(nudge.exceeds)}" if nudge.exceeds else ""
            return f"{nudge.score + 0.0:+.1f} at {nudge.value:g}{exceeds}"
    return "can't be built"
