"""`seatloop benchmark`."""

import json
from typing import Any

import click

from seatloop.cli.options import Setup, arm_option, with_setup


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--seconds",
    type=click.FloatRange(0.1, 3600),
    help="How long to drive, on the board's clock. [default: 2 if emulated, else 10]",
)
@arm_option
@with_setup
def benchmark(setup: Setup, as_json: bool, seconds: float | None, arm: bool) -> None:
    """Measure a board's tick, latency and allocation, in its own clock."""
    from seatloop.check.benchmark import run_benchmark
    from seatloop.run.folder import write_summary

    profile = setup.profile()
    with setup.connect(profile) as board:
        seconds = seconds or (2 if board.kind == "emulated" else 10)
        figures = run_benchmark(board, profile, seconds, outputs=arm or board.kind != "physical")
    if setup.out:
        with setup.results("benchmark") as results:
            write_summary(results.draft, {"version": 1, **figures})
    if as_json:
        click.echo(json.dumps(figures))
        return

    ratio = figures["baseline_compute_us"] / figures["compute_us"]
    click.echo(f"{figures['ticks']:,} ticks at {figures['rate_hz']} Hz, {figures['kind']}:")
    if figures["kind"] == "virtual":
        click.echo(f"  speed             {figures['times_real_time']} times real time")
    else:
        click.echo(f"  longest tick      {figures['tick_us_max']} us")
        click.echo(f"  busy              {figures['cpu_busy_pct']} % at {figures['clock_mhz']} MHz")
        click.echo(f"  missed deadlines  {figures['missed_deadlines']}")
        click.echo(f"  frame to PWM      {figures['latency_us_max']} us at most")
        click.echo(f"  reports           {_reports(figures)}")
    click.echo(f"  allocated         {figures['alloc_bytes_per_tick']:g} bytes a tick")
    click.echo(
        f"  arithmetic        {figures['compute_us']} us, against {figures['baseline_compute_us']}"
        f" us in floating point ({ratio:.1f} times faster)"
    )
    if figures["kind"] == "virtual":
        click.echo("A virtual board has no viper and no deadlines. For those, use --port emu://.")
    elif figures["flash_cache"]:
        click.echo("The flash cache was modelled. The cost of a miss is an assumption.")
    elif figures["kind"] == "emulated":
        click.echo(
            "The flash cache can't be turned on through a serial port, so these figures may "
            "flatter a Pico. Use --port emu://."
        )


def _reports(figures: dict[str, Any]) -> str:
    if figures["reports_kept_up"]:
        return "kept up"
    return (
        f"fell {figures['report_backlog_ticks']} ticks behind, and {figures['dropped_ticks']} were "
        "dropped. Lower board.rate_hz."
    )
