"""`seatloop compare`."""

from pathlib import Path

import click

from seatloop.cli.console.terminal import show_end, show_next_step, show_table, show_verdict
from seatloop.cli.options import Setup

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
    on the same input, are ranked.
    """
    from seatloop.compare.comparing import compare_results, open_results
    from seatloop.report.compare import TONES, figure_rows, setting_rows, write_compare_report
    from seatloop.run.folder import write_summary

    results = open_results(runs)
    summary = compare_results(results)
    setup = Setup(None, None, None, (), out, overwrite, None, ())
    with setup.results("compare", [result.folder / "summary.json" for result in results]) as own:
        write_summary(own.draft, summary)
        write_compare_report(own.draft, summary, results)
    names = [result.name for result in results]
    settings = setting_rows(summary)
    show_table([["", *names], *figure_rows(summary), *settings[:_MAX_SETTINGS_SHOWN]])
    if others := settings[_MAX_SETTINGS_SHOWN:]:
        click.echo(f"The report has {len(others)} more of the settings that differ.")
    show_verdict(summary["verdict"], TONES[summary["verdict"]], summary["message"])
    show_next_step(summary["next_step"])
    show_end(summary["warnings"], own.folder)
