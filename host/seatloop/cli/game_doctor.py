"""`seatloop doctor --from GAME`: finds a game's axes and signs from a short drive."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from seatloop.cli.options import Setup
from seatloop.run.choices import game_settings
from seatloop.samples import Interruption

if TYPE_CHECKING:
    from seatloop.games.live.listener import Listener
    from seatloop.samples import TelemetrySample


class _Step(NamedTuple):
    instruction: str
    seconds: float


# The driver's hands and eyes are in the game, so a beep moves things on and no key is needed.
_STEPS = (
    _Step("Stand still on level ground, with room ahead", 5),
    _Step("Speed up hard, in a straight line", 5),
    _Step("Brake hard", 3),
    _Step("Drive on, to a steady speed", 5),
    _Step("Turn left, and keep turning", 5),
)
_REACTION_S = 0.7
_LONGEST_STEP_S = 0.25


def settle_axes(setup: Setup, game: str, listen: str | None, map_path: Path | None = None) -> None:
    """Needs no board. Raises InputError if the driving was unclear."""
    from seatloop.games.cleaning.axes import find_axes
    from seatloop.games.live.listener import Listener
    from seatloop.games.live.network import split_address
    from seatloop.profile.editing import save_settings

    settings = game_settings(setup)
    host, port = split_address(listen)
    with Listener(game, host, port, settings=settings, map_path=map_path) as listener:
        click.echo("Nothing will move. A beep starts each step, and a pause stops the clock:")
        for number, step in enumerate(_STEPS, 1):
            click.echo(f"  {number}. {step.instruction} ({step.seconds:g} s)")
        click.echo(f"{listener.whereabouts} {listener.hint}")
        driving = _driving(listener)
        next(driving)
        _, speeding_up, braking, _, turning_left = [_follow(step, driving) for step in _STEPS]
        game, is_held = listener.game or game, bool(listener.why_held)

    before = settings[game].axes
    axes = find_axes(speeding_up, braking, turning_left, before)
    found = f"forward is {axes.forward}, left is {axes.left} and up is {axes.up}"
    if axes == before:
        click.echo(f"\aThe axes of {settings[game].title} are right: {found}.")
        if is_held:
            path = save_settings("game", game, {"game.check_signs": False})
            click.echo(f"Its speed or heading is wrong, and won't hold the rig. Saved in {path}.")
        return
    changes = {f"game.axes.{name}": axis for name, axis in axes.model_dump().items()}
    path = save_settings("game", game, changes)
    click.echo(f"\aCorrected the axes of {settings[game].title}: {found}. Saved in {path}.")


def _driving(listener: "Listener") -> Iterator[tuple[float, "TelemetrySample"]]:
    """Each sample, with the driving time that it adds."""
    last_s = 0.0
    while True:
        for sample in listener.poll(0.1):  # Ctrl-C can't end a longer wait on Windows
            if sample.interruption is Interruption.REVERSED_SIGN:  # which is what is sought
                sample = replace(sample, interruption=None)
            step_s, last_s = sample.time_s - last_s, sample.time_s
            yield 0.0 if sample.interruption else min(step_s, _LONGEST_STEP_S), sample


def _follow(
    step: _Step, driving: Iterator[tuple[float, "TelemetrySample"]]
) -> list["TelemetrySample"]:
    bell = "\a" if sys.stdout.isatty() else ""
    click.secho(f"{bell}Now: {step.instruction}.", bold=True)
    samples: list[TelemetrySample] = []
    driven_s = 0.0
    while driven_s < step.seconds:
        step_s, sample = next(driving)
        driven_s += step_s
        is_still_paused = sample.interruption and samples and samples[-1].interruption
        if driven_s > _REACTION_S and not is_still_paused:
            samples.append(sample)
    return samples
