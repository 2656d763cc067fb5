"""`seatloop design`."""

from math import isfinite
from typing import Any

import click

from seatloop.cli.console.terminal import progress_bar, show_table
from seatloop.cli.options import Setup, with_setup_but
from seatloop.cli.tune import show_tuned, tuned_results, tuning_of, tuning_options


def _ranges(_: object, __: object, texts: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for text in texts:
        name, _, span = text.partition("=")
        try:
            ends = sorted(float(end) for end in span.split(":", 1))
        except ValueError:
            ends = []
        if not ends or not all(isfinite(end) and abs(end) < 1e5 for end in ends):
            raise click.BadParameter(
                f"{text} is not like crank_mm=30:80, or crank_mm=60 to fix it."
            )
        ranges[name.strip().lower()] = ends[0], ends[-1]
    return ranges


@click.command()
@click.option(
    "--actuator",
    "actuators",
    metavar="NAME|FILE",
    multiple=True,
    help="A datasheet's figures. Repeat it to find the weakest that will do.",
)
@click.option(
    "--range",
    "ranges",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    callback=_ranges,
    help="The values that a dimension may take. One value fixes it.",
)
@tuning_options
@with_setup_but("port", "firmware", "faults")
def design(
    setup: Setup, actuators: tuple[str, ...], ranges: dict[str, tuple[float, float]], **options: Any
) -> None:
    """Find the dimensions and the cueing that score best with an actuator.

    Each LAP is a recording of a car's telemetry. The result is a new rig.toml in --out, with a
    drawing in its report, and your own profile is left as it is. It needs no board.
    """
    from seatloop.design import job
    from seatloop.design.dimensions import dimensions_of
    from seatloop.report import design as report

    tunings = {at or "the rig's own": tuning_of(setup, at, **options) for at in actuators or [None]}
    for tuning in tunings.values():
        dimensions_of(tuning.profile, ranges)  # refuses a wrong name before any folder is made
    with tuned_results(setup, tuning, "design", options["names"]) as results:
        with progress_bar("Designing", 0, 1, aloud=True) as progress:
            summary = job.design(tunings, ranges, results.draft, progress)
        report.write_design_report(results.draft, summary, tuning.profile)
    if len(tunings) > 1:
        show_table(report.actuator_rows(summary))
    show_table(report.dimension_rows(summary))
    click.echo(report.limits_sentence(summary))
    show_tuned(summary, results.folder)
