"""`seatloop compare`."""

from pathlib import Path

import click

from seatloop.cli.console.terminal import show_end, show_next_step, show_table, show_verdict
from seatloop.cli.options import Setup, refuse

_MAX_SETTINGS_SHOWN = 12


@click.command()
@click.argument("runs", metavar="RUN RUN...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the comparison goes. [default: a new folder in runs]",
)
@click.option("--overwrite", is_flag=True, help="Replace results in --out; don't set them aside.")
def compare(runs: tuple[Path, ...], out: Path | None, overwrite: bool) -> None:
    """Say which of several actuators or tunings is best, and show the settings that differ.

    Each RUN is a folder that check, drive, size, measure or tune wrote. Only results of one kind,
    with the same input and payload, are ranked. Self-tests, as folders or zips, are only listed.
    """
    from seatloop.compare.results import open_results
    from seatloop.report.compare import CompareReport
    from seatloop.run.folder import write_summary

    if not out:
        refuse("overwrite", because="without --out, the results get a new folder")
    results = open_results(runs)
    report = CompareReport(results)
    setup = Setup(out=out, overwrite=overwrite)
    with setup.results("compare", [result.folder / "summary.json" for result in results]) as own:
        write_summary(own.draft, report.summary)
        report.write(own.draft)
    settings = report.setting_rows
    show_table([["", *report.names], *report.figure_rows, *settings[:_MAX_SETTINGS_SHOWN]])
    if others := settings[_MAX_SETTINGS_SHOWN:]:
        click.echo(f"The report has {len(others)} more of the settings that differ.")
    show_verdict(report.headline, report.tone, report.conclusion.message)
    show_next_step(report.conclusion.next_step)
    show_end(report.summary["warnings"], own.folder)
