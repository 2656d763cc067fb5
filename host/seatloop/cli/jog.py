"""`seatloop jog`."""

import shutil
import sys
import time
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import Keyboard, open_keyboard
from seatloop.cli.options import Setup, arm_option, refuse, with_setup_but_results
from seatloop.errors import ProfileError

if TYPE_CHECKING:
    from seatloop.commission.jogging import Action, Jog

_REFRESH_S = 0.1


@click.command()
@click.option("--belts", is_flag=True, help="Set up belts that are of another kind than the legs.")
@arm_option
@with_setup_but_results
def jog(setup: Setup, belts: bool, arm: bool) -> None:
    """Hold neutral while horns are fitted, and find each actuator's centre, direction and ends.

    For motors it also shows the pots and tunes the gains. Keys may come from a pipe.
    """
    from seatloop.commission.bench import Workshop, begin_faults, require_faults_took_effect
    from seatloop.commission.kind import commissioning_of
    from seatloop.ticks.states import State
    from seatloop_sim import SimulatedPort

    profile = setup.profile()
    if not profile.extras.belts:
        refuse("belts", because="the rig has no [extras.belts]")
    with setup.connect(profile, "auto") as board, open_keyboard() as keyboard:
        begin_faults(board)
        if keyboard.is_terminal and isinstance(board.port, SimulatedPort):
            board.port.keep_real_time()
        bench = Workshop(board, keyboard.take_stop)
        work = commissioning_of(profile.banks[-1 if belts else 0]).jog(bench)
        desk = _Desk(work, keyboard, setup)
        click.echo(work.help)
        if work.why_off:
            click.echo(work.why_off)
        elif arm or board.kind != "physical":
            desk.attempt(work.hold)
        else:
            click.echo("Keep the seat empty and hands clear, then press h to hold neutral.")
        try:
            desk.serve()
        finally:
            desk.list_unsaved()
        desk.attempt(work.let_go)
        require_faults_took_effect(board)
    if desk.was_stopped and bench.state is State.FAULT:
        raise SystemExit(1)


class _Desk:
    """Turns keys into actions, under a status line."""

    def __init__(self, work: "Jog", keyboard: Keyboard, setup: Setup) -> None:
        self._work, self._keyboard, self._setup = work, keyboard, setup
        self.was_stopped = False
        self._saved: dict[str, object] = {}
        self._is_live = sys.stdout.isatty()
        self._shown_s = 0.0

    def serve(self) -> None:
        work, warned = self._work, False
        actions = work.actions() | {"s": self._save, "?": lambda: work.help}
        numbers = [str(index + 1) for index in range(work.profile.actuator_count)]
        self._show_status()
        while (key := self._keyboard.wait(lambda: self.attempt(self._idle))) is not None:
            if key.isspace():
                continue
            if key == "q" and (warned or not self._unsaved()):
                break
            warned = key == "q"
            if key == "q":
                self._say("There are unsaved changes. Press s to save them, or q again.")
            elif key in numbers:
                work.selected = numbers.index(key)
            else:
                self.attempt(actions.get(key, lambda: "That key does nothing. ? lists them."))
            self.attempt(self._idle)
            self._show_status()

    def attempt(self, action: "Action") -> None:
        """A stop or a refused setting is told, and the work goes on."""
        from seatloop.commission.bench import RigStoppedError

        try:
            if said := action():
                self._say(said)
        except (RigStoppedError, ProfileError) as error:
            if isinstance(error, RigStoppedError):
                self.was_stopped = True
                self._keyboard.forget()  # only a fresh key may move it again
            self._say(str(error))

    def list_unsaved(self) -> None:
        """So that what was found outlives a lost cable or a Ctrl-C."""
        unsaved = self._as_written(self._unsaved())
        self._say(f"Not saved:\n{_listing(unsaved)}" if unsaved else "")

    def _idle(self) -> None:
        self._work.bench.poll()
        if self._is_live and time.monotonic() - self._shown_s > _REFRESH_S:
            self._show_status()

    def _unsaved(self) -> dict[str, object]:
        values = self._values()
        return {key: value for key, value in values.items() if self._saved.get(key) != value}

    def _values(self) -> dict[str, object]:
        """The changes, and the first value of any setting that was saved and then changed back."""
        tables = self._work.profile.model_dump(mode="json")
        first = {name: tables[name.split(".")[0]][name.split(".")[1]] for name in self._saved}
        return first | self._work.changes()

    def _as_written(self, values: dict[str, object]) -> dict[str, object]:
        """Belts on their own are the actuators of a rig with no legs."""
        table = "actuators." if self._work.profile.leg_count else "extras.belts."
        return {key.replace("actuators.", table): value for key, value in values.items()}

    def _save(self) -> str:
        from seatloop.profile.editing import overriding, save_settings

        if not (unsaved := self._unsaved()):
            return "Nothing has changed."
        self._work.edited()
        written = self._as_written(unsaved)
        path = save_settings("rig", self._setup.rig, written)
        self._saved |= unsaved
        advice = overriding(written, self._setup.overrides).lstrip()
        return f"Saved in {path}:\n{_listing(written)}\n{advice}".rstrip()

    def _show_status(self) -> None:
        self._shown_s = time.monotonic()
        if self._is_live:
            width = shutil.get_terminal_size().columns - 1
            click.echo(f"\r{self._work.status():<{width}.{width}}", nl=False)
        else:
            click.echo(self._work.status())

    def _say(self, text: str) -> None:
        if self._is_live:
            click.echo(f"\r{'':<{shutil.get_terminal_size().columns - 1}}\r", nl=False)
        if text:
            click.echo(text)


def _listing(settings: dict[str, object]) -> str:
    return "\n".join(f"  {key} = {str(value).lower()}" for key, value in settings.items())
