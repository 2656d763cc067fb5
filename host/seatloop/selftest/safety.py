"""The watchdog, the dead-man and the emergency stop, with the rig's outputs off throughout."""

from collections import Counter
from collections.abc import Callable, Iterator
from math import ceil

from seatloop.board.bandwidth import plan_link
from seatloop.board.records import TickRecord
from seatloop.errors import BoardError, ProfileError
from seatloop.profile import Profile
from seatloop.profile.checks import used_pins
from seatloop.selftest.checks import Check, at_most, holds, not_tested
from seatloop.selftest.examination import Examination, why_not_reset, without_outputs
from seatloop.ticks.states import Source, State
from seatloop_fw import wire

HANG_CHECKS = ("Watchdog", "Port", "Outputs", "Dead-man")

# Of the watchdog's timeout. The first hang must be survived.
_HANG_SHARES = (0.8, 0.9, 1.0, 1.1, 1.5, 3.0)
_LATEST_SHARE = 1.1
_ANSWER_S = 3
_LINGER_S = 0.1
_SHORTEST_DEAD_MAN_MS = 4
_UNSAFE = "Don't let this board move a rig that has no hard-wired stop, and send us selftest.zip."


def spare_pins(profile: Profile, flashed: list[int]) -> list[int]:
    """The pins that neither this rig nor the flashed one uses. Those of no rig come first."""
    chip = profile.chip
    taken = {use.pin for use in used_pins(profile)} | set(flashed) | chip.input_only
    taken |= {pin for pins in chip.reserved.values() for pin in pins}
    mentions = Counter(_numbers_in(tuple(profile.pins.model_dump().values())))
    return sorted(chip.pins - taken, key=lambda pin: (mentions[pin], pin))


def require_spare(jumper: tuple[int, int], profile: Profile, flashed: list[int]) -> None:
    spare = spare_pins(profile, flashed)
    if len(set(jumper) & set(spare)) < 2:
        raise ProfileError(
            f"--jumper {jumper[0]} {jumper[1]} needs two pins that neither this rig nor the "
            f"flashed one uses. Those are: {', '.join(map(str, sorted(spare))) or 'none'}."
        )


def check_pins(examination: Examination) -> Check:
    """Before any pin is opened. A pull-up or an I2C clock could move the rig that was flashed."""
    board, profile = examination.board, examination.profile
    board.load(profile)
    flashed = examination.flashed_pins = board.ask(wire.TELL_FLASHED_PINS)["pins"]
    clashes = [use for use in used_pins(profile) if use.pin in flashed and not use.is_output]
    detail = " ".join(
        f"{job} is on pin {pin}, which drives an actuator in the flashed profile."
        for job, pin, _ in clashes
    )
    remedy = "Name the board and rig that are wired, with --board and --rig, or flash these."
    return at_most("Pins", len(clashes), 0, "clashes with the flashed rig", detail, remedy)


def _numbers_in(value: object) -> Iterator[int]:
    if isinstance(value, int):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _numbers_in(part)


def check_hang(examination: Examination) -> Iterator[Check]:
    board, profile = examination.board, examination.profile
    if why := why_not_reset(profile, may_move=examination.may_move):
        yield from (not_tested(name, why) for name in HANG_CHECKS)
        return
    board.configure(profile)
    jumper, why = _find_jumper(examination)
    if not jumper:
        yield from (not_tested(name, why) for name in ("Outputs", "Dead-man"))
    elif profile.chip.port == "rp2":
        yield _check_dead_man(examination)
        board.configure(profile)
    else:
        yield not_tested("Dead-man", "An ESP32's is a monostable, which the board can't see.")
    board.slow_down()

    timeout_ms = profile.board.watchdog_ms
    limit_ms, survived_ms = round(_LATEST_SHARE * timeout_ms), 0
    for hang_ms in (round(share * timeout_ms) for share in _HANG_SHARES):
        began_s = board.port.now_s()
        try:
            board.ask(wire.HANG, hang_ms, _ANSWER_S + hang_ms / 1000)
        except BoardError:
            break
        survived_ms = hang_ms
    else:
        detail = f"A tick hung for {survived_ms} ms, and the watchdog never reset the board."
        yield Check("Watchdog", "fail", "never", limit_ms, "ms", detail, _UNSAFE)
        yield from (not_tested(name, "The board wasn't reset.") for name in ("Port", "Outputs"))
        return

    try:
        examination.await_board()
    except BoardError:
        remedy = "Plug it in again. Every reset will need that, so try another USB socket or cable."
        yield holds("Port", False, "The board didn't come back after its reset.", remedy)
        raise
    away_s = board.port.now_s() - began_s
    board.configure(profile)
    if board.ask(wire.HANG, 0)["hangs_since_reset"] > 1:  # its cause of reset would be an old one
        raise BoardError("The board stopped answering in a hung tick, and wasn't reset.")
    yield holds("Port", True, f"It answered {away_s:.1f} s after the hang.")
    yield _judge_reset(hang_ms, survived_ms, limit_ms, board.identity.watchdog_reset)
    if jumper:
        is_high = board.ask(wire.READ_PIN, jumper[1])["is_high"]
        detail = f"Pin {jumper[0]} was high in the hang, and {'still' if is_high else 'low'} after."
        yield holds("Outputs", not is_high, detail, f"A reset leaves its outputs on. {_UNSAFE}")
        examination.person.tell("You can take the jumper off.")


def _judge_reset(hang_ms: int, survived_ms: int, limit_ms: int, by_watchdog: bool) -> Check:
    detail = f"A hang of {hang_ms} ms reset the board"
    if not by_watchdog:
        remedy = "Check its supply and its cable, and run this again."
        return holds("Watchdog", False, f"{detail}, but not by its watchdog.", remedy)
    if not survived_ms:
        remedy = "It fires early, and could drop a rig for nothing. Send us selftest.zip."
        return Check("Watchdog", "fail", hang_ms, limit_ms, "ms", f"{detail}.", remedy)
    detail += f", and one of {survived_ms} ms didn't."
    return at_most("Watchdog", hang_ms, limit_ms, "ms", detail, _UNSAFE)


def _find_jumper(examination: Examination) -> tuple[tuple[int, int] | None, str]:
    """Its pins, or why there is none. Any pin might have an actuator, so none is taken unasked."""
    board, profile, jumper = examination.board, examination.profile, examination.jumper
    flashed = examination.flashed_pins
    if jumper:
        try:
            require_spare(jumper, profile, flashed)
        except ProfileError as error:
            return None, str(error)
    else:
        spare = spare_pins(profile, flashed)
        if len(spare) < 2:
            return None, "The rig leaves no two pins for a jumper. Flash a smaller rig to test it."
        jumper = (spare[0], spare[1])
        if not examination.ask(
            f"To see that outputs fall, join GPIO {jumper[0]} to GPIO {jumper[1]} with a jumper. "
            "Is it on, with nothing else on either pin?"
        ):
            return None, "It needs a jumper on two spare pins. Answer y, or name them in --jumper."
    examination.person.fit_jumper(*jumper)
    found = board.ask(wire.TRY_JUMPER, jumper[0] << 8 | jumper[1])["jumper"]
    if found == "loaded":
        return None, f"Something pulls GPIO {jumper[0]} low, so it wasn't driven. See --jumper."
    if found == "missing":
        return None, f"No jumper joins GPIO {jumper[0]} to GPIO {jumper[1]}."
    return jumper, ""


def _check_dead_man(examination: Examination) -> Check:
    fell_us = examination.board.ask(wire.TIME_DEAD_MAN)["fell_us"]
    remedy = "Don't rely on the dead-man's gate on this board, and send us selftest.zip."
    if fell_us is None:
        return holds("Dead-man", False, "It was fed, and never rose.", remedy)
    limit_ms = 1 + max(_SHORTEST_DEAD_MAN_MS, 2000 // examination.profile.board.rate_hz)
    detail = "From its last feed until its pin fell. The rig's own gate isn't seen."
    return at_most("Dead-man", round(fell_us / 1000, 1), limit_ms, "ms", detail, remedy)


def check_stop(examination: Examination) -> Iterator[Check]:
    """The stop acts only on a run whose outputs are enabled, so this run has none to enable."""
    board, person = examination.board, examination.person
    profile = without_outputs(examination.profile)
    if not examination.has_stop or (pin := profile.pins.emergency_stop) is None:
        yield not_tested("Stop", "The profile has no emergency stop, or its circuit is open.")
        return
    if not examination.ask("Will you press the emergency stop when asked? Nothing will move."):
        yield not_tested("Stop", "Nobody was there to press it.")
        return
    board.configure(profile)
    board.start(Source.AXES, outputs=True)
    board.command(wire.CLEAR)
    board.command(wire.ARM)
    records: list[TickRecord] = []

    def wait(seconds: float, is_enough: Callable[[TickRecord], object] = lambda _: False) -> None:
        end = len(records) + profile.ticks(seconds)
        while len(records) < end and not (records and is_enough(records[-1])):
            records.extend(record for record in board.poll() if isinstance(record, TickRecord))

    wait(_LINGER_S)
    armed_at, patience_s = len(records), examination.seconds(20, 0.2)
    person.tell("Press the emergency stop now.")
    person.work_stop(pressed=True)
    wait(patience_s, lambda record: record.inputs.flags & wire.STOP_OPEN)
    wait(_LINGER_S)
    person.tell("Release it.")
    person.work_stop(pressed=False)
    wait(patience_s, lambda record: not record.inputs.flags & wire.STOP_OPEN)
    board.finish()
    examination.await_board()  # which lets it park, if it ran on
    if any(record.inputs.flags & wire.STOP_OPEN for record in records[:armed_at]):
        yield not_tested("Stop", "It was pressed before it was asked for, and couldn't be timed.")
    else:
        yield _judge_stop(records[armed_at:], profile, pin)


def _judge_stop(records: list[TickRecord], profile: Profile, pin: int) -> Check:
    opened = next((r.tick for r in records if r.inputs.flags & wire.STOP_OPEN), None)
    stopped = next((r.tick for r in records if r.outputs and r.outputs.state is State.FAULT), None)
    tick_ms = ceil(1000 / profile.board.rate_hz)
    limit_ms = (1 + plan_link(profile).output_ticks) * tick_ms
    if opened is None:
        remedy = (
            f"It is wired shut, or on the wrong contacts. Join pin {pin} to ground through the "
            "normally closed ones, and nothing else."
        )
        return Check("Stop", "fail", "never", limit_ms, "ms", "Its circuit never opened.", remedy)
    if stopped is None:
        detail = "Its circuit opened, and the board ran on."
        return Check("Stop", "fail", "never", limit_ms, "ms", detail, _UNSAFE)
    detail = "From the last tick that read it closed to the first report of the stop."
    return at_most("Stop", (stopped - opened + 1) * tick_ms, limit_ms, "ms", detail, _UNSAFE)
