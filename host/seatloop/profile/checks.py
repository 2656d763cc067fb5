"""Checks that span a profile's tables. Each yields what is wrong and what to do."""

from collections.abc import Iterator

from seatloop.profile.actuators import Actuators, PinUse
from seatloop.profile.model import Profile, Unwired
from seatloop_fw.wire import MAX_ACTUATORS


def problems(profile: Profile) -> Iterator[str]:
    """Yield the problems. Use only the first: later checks assume that earlier ones passed."""
    yield from _counts(profile)
    if not isinstance(profile, Unwired):
        yield from wiring_problems(profile)
    for bank in profile.banks:
        yield from bank.actuators.problems(bank)
    yield from _motor(profile)
    if profile.board.clock_mhz not in (None, *profile.chip.clocks_mhz):
        yield (
            f"board.clock_mhz is {profile.board.clock_mhz}, and an {profile.board.chip} is rated "
            f"for {' or '.join(map(str, profile.chip.clocks_mhz))}. Use one of those, or remove it."
        )
    for name in profile.cueing.axes():
        if name not in profile.rig.cues:
            yield f"a {profile.rig.geometry} rig can't move in {name}. Remove [cueing.{name}]."
    if profile.board.standalone and not (profile.imu.off_rig and profile.pins.button is not None):
        yield (
            "board.standalone needs pins.button, and imu.off_rig = true: a rig that followed an "
            "IMU fixed to it would chase its own motion."
        )


def wiring_problems(profile: Profile) -> Iterator[str]:
    """Those that another board, or other pins, would not have."""
    for bank in profile.banks:
        if refusal := bank.actuators.refusal(bank):
            yield refusal
        yield from _pin_counts(bank)
    yield from _pins(profile)


def weakened_trips(profile: Profile) -> Iterator[str]:
    if profile.board.standalone and not profile.imu.stuck_s:
        yield "imu.stuck_s is 0, so a frozen IMU can't trip as imu-lost. Set it to 0.25."
    for bank in profile.banks:
        yield from bank.actuators.weakened_trips()


def used_pins(profile: Profile) -> list[PinUse]:
    """Every pin that this rig uses on this board."""
    pins = profile.pins
    buses = {"SDA": pins.sda, "SCL": pins.scl}
    switches = {"emergency stop": pins.emergency_stop, "button": pins.button}
    return [
        *(use for bank in profile.banks for use in bank.actuators.pins(bank)),
        *(PinUse(job, pin, "i2c") for job, pin in buses.items() if pin is not None),
        *(PinUse(job, pin, "input") for job, pin in switches.items() if pin is not None),
    ]


def _counts(profile: Profile) -> Iterator[str]:
    count, groups = profile.actuator_count, profile.rig.limited_groups
    if count > MAX_ACTUATORS and not isinstance(profile, Unwired):
        yield (
            f"the rig has {count} actuators with its extra axes, and a board drives at most "
            f"{MAX_ACTUATORS}. Remove a table under [extras]."
        )
    if groups[-1][0].stop != len(profile.rig.legs):
        yield (
            f"rig.groups hold {groups[-1][0].stop} actuators, but the rig has "
            f"{profile.leg_count}. Change their counts."
        )
    if max(speed_limit for _, speed_limit in groups) > profile.rig.speed_limit:
        yield f"a group is faster than the rig's limit of {profile.rig.speed_limit:g}. Lower it."
    if belts := profile.extras.belts:
        yield from _belts(profile, belts)
    for table, bank in zip(("actuators", "extras.belts"), profile.banks, strict=False):
        count = bank.actuator_count
        others = " besides its belts" if bank.leg_count and profile.extras.belts else ""
        for key, value in bank.actuators:
            is_list = isinstance(value, tuple) and key not in bank.actuators.other_lists
            if is_list and len(value) != count:
                yield (
                    f"{table}.{key} has {len(value)} entries, but the rig has {count} "
                    f"{'actuators' if bank.leg_count else 'belts'}{others}. Give one for each."
                )


def _belts(profile: Profile, belts: Actuators) -> Iterator[str]:
    if not profile.belts:
        yield "[extras.belts] drives no belt. Add [extras.left_belt] or [extras.right_belt]."
    if belts.kind == profile.actuators.kind:
        yield (
            f"extras.belts.kind is {belts.kind!r}, as the legs' is. Remove [extras.belts], and add "
            "the belts to the lists in [actuators]."
        )
    if belts.homes or belts.closes_loop or belts.is_relayed:
        yield (
            f"extras.belts.kind is {belts.kind!r}, which belts can be only if the legs are too. "
            'Use a kind that finds a position by itself, such as "servo".'
        )


def _pin_counts(bank: Profile) -> Iterator[str]:
    count = bank.actuator_count
    for key in bank.actuators.pin_lists:
        if (given := len(getattr(bank.pins, key))) < count:
            belts = " Belts on servos take only one pin each, as docs/rigs.md shows."
            yield (
                f"the {bank.rig.name} rig has {count} actuators, but pins.{key} of the "
                f"{bank.board.name} board lists {given}. Add pins, or use another board."
                f"{belts if key != 'servos' and bank.belts else ''}"
            )


def _motor(profile: Profile) -> Iterator[str]:
    motor, has_cranks = profile.motor, profile.rig.leg_kind == "crank"
    if motor and has_cranks and motor.lead_mm:
        yield (
            f"the motor turns a screw (motor.lead_mm), and the {profile.rig.name} rig has cranks. "
            "Remove the screw, or name a rig with linear actuators."
        )
    if motor and not has_cranks and not motor.lead_mm:
        yield (
            f"the {profile.rig.name} rig has linear actuators, so its motor needs motor.lead_mm: "
            "how far its screw moves in one turn. Add it."
        )


def _pins(profile: Profile) -> Iterator[str]:
    chip, pins = profile.chip, profile.pins
    jobs: dict[int, str] = {}
    pwm_outputs: dict[int, int] = {}
    for job, pin, role in used_pins(profile):
        prefix = f"{job} is on pin {pin}"
        if pin not in chip.pins:
            yield f"{prefix}, which an {profile.board.chip} doesn't have. Pick another in [pins]."
        if jobs.setdefault(pin, job) != job:
            yield f"{prefix}, and so is {jobs[pin]}. Move one of them in [pins]."
        for purpose, reserved in chip.reserved.items():
            if pin in reserved:
                yield f"{prefix}, which is kept for {purpose}. Pick another in [pins]."
        if role == "adc":
            if pin not in chip.adc_pins:
                yield f"{prefix}, which has no usable ADC. Use one of {sorted(chip.adc_pins)}."
        elif pin in chip.input_only:
            yield f"{prefix}, which is an input with no pull-up. Pick another in [pins]."
        if role == "pwm" and chip.port == "rp2" and pwm_outputs.setdefault(pin % 16, pin) != pin:
            yield f"{prefix}, the same PWM output as pin {pwm_outputs[pin % 16]}. Move one."

    if (pins.sda is None) != (pins.scl is None):
        yield "pins.sda and pins.scl go together. Give both, or neither for no IMU."
    if pins.sda is not None and pins.scl is not None and chip.port == "rp2":
        if pins.sda % 2 or pins.scl % 4 != pins.sda % 4 + 1:
            yield (
                f"SDA on pin {pins.sda} and SCL on pin {pins.scl} are not one I2C bus. "
                "Put SDA on an even pin and SCL on the next."
            )
        if 160 / profile.imu.i2c_hz > 0.6 / profile.board.rate_hz:
            yield (
                f"imu.i2c_hz is {profile.imu.i2c_hz}, too slow to read the IMU "
                f"{profile.board.rate_hz} times a second. Raise it, or lower board.rate_hz."
            )
