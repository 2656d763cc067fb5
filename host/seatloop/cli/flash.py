"""`seatloop flash`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import open_keyboard
from seatloop.cli.console.terminal import progress_bar
from seatloop.cli.options import Setup, with_setup_but_results
from seatloop.errors import BoardError

if TYPE_CHECKING:
    from seatloop.board.flashing.bootloaders import Drive
    from seatloop.profile import Profile


@click.command()
@click.option(
    "--image",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The MicroPython image to install, if one is needed. [default: download it]",
)
@click.option("--reinstall", is_flag=True, help="Install MicroPython even if the board has it.")
@click.option("--yes", is_flag=True, help="Don't ask before erasing an ESP32.")
@with_setup_but_results
def flash(setup: Setup, image: Path | None, reinstall: bool, yes: bool) -> None:
    """Put the firmware and its profile on a board, and MicroPython first if it has none.

    Your other files and the calibration stay. If it is cut short, run it again.
    """
    from seatloop.board.flashing import bootloaders
    from seatloop.board.flashing.firmware import see_it_start
    from seatloop.board.flashing.repl import NoMicroPythonError, serial_device
    from seatloop.board.port import is_simulated, usb_ports
    from seatloop.profile.images import require_image

    profile, port = setup.profile(), setup.port or "auto"
    is_pico = profile.chip.port == "rp2"
    if image:
        require_image(image, profile.board.chip)
    if is_simulated(port) and reinstall:
        raise BoardError("A simulated board always has MicroPython. Leave out --reinstall.")
    if setup.faults and not is_simulated(port):
        raise BoardError(f"--fault is for simulated boards, and the port is {port}. Leave it out.")
    if port == "auto" and (drives := bootloaders.bootsel_drives()):
        port, reinstall = _install_on_drive(drives, profile, image), False
    elif port == "auto" and is_pico and not usb_ports():
        raise BoardError(
            "No USB serial port and no BOOTSEL drive shows. Use a data cable (many carry only "
            f"power). If the Pico is new: {bootloaders.BOOTSEL_ADVICE}"
        )

    with serial_device(port, profile, faults=setup.faults) as device:
        try:
            if reinstall and is_pico:
                device = _reinstall_on_pico(device, profile, image)
            elif reinstall:
                device = _erase_and_install(device, profile, image, yes)
            _copy_firmware(device, port, profile, setup.firmware)
        except NoMicroPythonError as error:
            if is_pico and not is_simulated(port):
                raise BoardError(f"{error} If it has none: {bootloaders.BOOTSEL_ADVICE}") from error
            if reinstall or is_simulated(port):
                raise
            click.echo(f"MicroPython doesn't answer on {device}.", err=True)
            device = _erase_and_install(device, profile, image, yes)
            _copy_firmware(device, port, profile, setup.firmware)
        see_it_start(device, profile)
    click.echo("The firmware is running, and disarmed. Next: seatloop selftest")


def _image(image: Path | None, profile: "Profile") -> Path:
    from seatloop.profile.images import fetch_image

    image = image or fetch_image(profile.board.chip)
    click.echo(f"Installing {image.name}.", err=True)
    return image


def _install_on_drive(drives: list["Drive"], profile: "Profile", image: Path | None) -> str:
    from seatloop.board.flashing.bootloaders import install_uf2, only_drive

    drive = only_drive(drives, profile.board.chip)
    click.echo(f"Board: {profile.board.name} in its bootloader, at {drive.path}.", err=True)
    return install_uf2(_image(image, profile), drive)


def _reinstall_on_pico(device: str, profile: "Profile", image: Path | None) -> str:
    from seatloop.board.flashing.bootloaders import wait_for_drive
    from seatloop.board.flashing.repl import open_repl, require_chip
    from seatloop.profile.images import fetch_image

    image = image or fetch_image(profile.board.chip)  # while the board still works
    with open_repl(device) as (repl, runtime):
        require_chip(runtime.machine, profile)
        repl.enter_bootloader()
    return _install_on_drive(wait_for_drive(), profile, image)


def _erase_and_install(device: str, profile: "Profile", image: Path | None, yes: bool) -> str:
    from seatloop.board.flashing.bootloaders import install_with_esptool

    if not yes:
        with open_keyboard() as keyboard:
            yes = keyboard.confirm(
                f"Installing MicroPython erases all that is on the {profile.board.name} at "
                f"{device}, files and calibration too. Go on?"
            )
    if not yes:
        raise BoardError("Nothing was erased. To install MicroPython, answer y or add --yes.")
    return install_with_esptool(_image(image, profile), device, profile.board.chip)


def _copy_firmware(device: str, port: str, profile: "Profile", source: Path | None) -> None:
    from seatloop.board.flashing.firmware import carry_out, plan_flash
    from seatloop.board.flashing.repl import open_repl, require_chip, require_version
    from seatloop.board.flashing.versions import version_advice
    from seatloop.board.port import is_simulated
    from seatloop.profile.rates import rate_advice
    from seatloop_sim import kind_of

    with open_repl(device) as (repl, runtime):
        require_chip(runtime.machine, profile)
        kind, chip = kind_of(runtime.machine, runtime.serial), profile.board.chip
        click.echo(
            f"Board: {kind} {profile.board.name} on "
            f"{port if is_simulated(port) else device}, {runtime}. Rig: {profile.rig.name}.",
            err=True,
        )
        require_version(runtime)
        advices = version_advice(str(runtime), chip), rate_advice(profile.board, kind)
        for advice in filter(None, advices):
            click.echo(f"Warning: {advice}", err=True)
        plan = plan_flash(repl, runtime, profile, source)
        if kept := plan.kept_main():
            click.echo(f"The board's own main.py is kept as {kept}.")
        with progress_bar("Copying", 0, 1) as progress:
            carry_out(repl, plan, progress)
    form = f"compiled for {profile.chip.architecture}" if plan.is_compiled else "as source"
    removed = f", and removed {len(plan.stale)} stale" if plan.stale else ""
    click.echo(
        f"Copied {len(plan.changed)} of {len(plan.wanted)} files, {form}{removed}. "
        "All match by SHA-256."
    )
