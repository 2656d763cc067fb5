"""The doctor's checks that move nothing."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from seatloop.board import frames
from seatloop.board.client import Board
from seatloop.board.flashing.bootloaders import BOOTSEL_ADVICE
from seatloop.board.flashing.files import SETTINGS_FILE
from seatloop.board.flashing.firmware import MAIN, plan_flash
from seatloop.board.flashing.repl import (
    NoMicroPythonError,
    open_repl,
    require_chip,
    require_version,
)
from seatloop.board.flashing.versions import OLDEST, version_advice
from seatloop.commission.bench import Workshop
from seatloop.commission.findings import Finding
from seatloop.commission.fitting import is_still
from seatloop.commission.kind import commissioning_of
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.profile.checks import weakened_trips
from seatloop.profile.rates import rate_advice
from seatloop.ticks.readings import Reading
from seatloop.ticks.states import Source, explain
from seatloop_fw import wire

_REST_S = 0.5
_LINK_S = 1.0
_ROUND_TRIPS = 9
MAX_ROUND_TRIP_S = 0.1  # a fifth of the board's default link timeout
MAX_LATE_SHARE = 0.01
# A real, uncalibrated MPU-6050 has read 0.91 g.
_RAW_GRAVITY_ERROR_G = 0.2
_CALIBRATED_GRAVITY_ERROR_G = 0.03
_MAX_LEAN_DEG = 20
_MIN_LIVE_PCT = 95
_MIN_HEAP_BYTES = 12_288  # loading a profile allocates about 11 kB of buffers
LINK_REMEDY = "Use a short USB cable with no hub, away from motor wires, or lower board.rate_hz."
_FLASH = "Run `seatloop flash`."


def check_installation(device: str, profile: Profile, *, is_running: bool) -> Iterator[Finding]:
    """Check the files through the REPL, which restarts the board. Works on a silent board."""
    try:
        with open_repl(device) as (repl, runtime):
            require_chip(runtime.machine, profile)
            require_version(runtime)
            plan = plan_flash(repl, runtime, profile)
    except NoMicroPythonError as error:
        remedy = BOOTSEL_ADVICE if profile.chip.port == "rp2" else _FLASH
        yield Finding("fail", "MicroPython", str(error), f"If it has none: {remedy}")
        return
    except BoardError as error:
        yield Finding("fail", "MicroPython", str(error))
        return
    if not is_running:
        yield _micropython(str(runtime), runtime.machine, profile)
    differing = [name for name in (*plan.changed, *plan.stale) if name != SETTINGS_FILE]
    if not plan.present.keys() & (plan.wanted.keys() - {MAIN}):
        yield Finding("fail", "Files", "The firmware is not installed.", _FLASH)
    elif differing:
        listing = ", ".join(differing[:3]) + (" and more" if differing[3:] else "")
        finding = Finding("fail", "Files", f"Missing, or not this seatloop's: {listing}.", _FLASH)
        yield finding.with_figure(len(differing), 0, "that differ")
    elif plan.changed:
        yield Finding(
            "fail" if profile.board.standalone else "note",
            "Files",
            "The firmware is this seatloop's, but was flashed with another profile.",
            f"The flashed profile is used only at power-on and stand-alone. {_FLASH}",
        ).with_figure(0, 0, "that differ")
    else:
        detail = f"all {len(plan.wanted)} are this seatloop's, by SHA-256"
        yield Finding("ok", "Files", detail).with_figure(0, 0, "that differ")


def check_identity(board: Board, profile: Profile) -> Iterator[Finding]:
    identity = board.identity
    try:
        require_chip(identity.machine, profile)
    except BoardError as error:
        yield Finding("fail", "MicroPython", str(error))
        return
    yield _micropython(identity.runtime, identity.machine, profile)
    protocol = f"protocol {wire.PROTOCOL_VERSION}"
    yield Finding("ok", "Firmware", protocol).with_figure(protocol, protocol)
    if advice := rate_advice(profile.board, board.kind):
        yield Finding("note", "Rate", advice)
    yield from (Finding("note", "Trips", advice) for advice in weakened_trips(profile))


def _micropython(runtime: str, machine: str, profile: Profile) -> Finding:
    advice = version_advice(runtime, profile.board.chip)
    return Finding(
        "note" if advice else "ok", "MicroPython", f"{runtime} on {machine}", advice or ""
    ).with_figure(runtime, f"{'.'.join(map(str, OLDEST))} or later")


def check_memory(board: Board) -> Iterator[Finding]:
    """Check free memory. The board must be configured, so all firmware is loaded. Ends any run."""
    free = board.ask(wire.MEMORY)
    heap_bytes, code_bytes = free["heap_bytes"], free["executable_bytes"]
    detail = f"{heap_bytes // 1024} kB of heap and {code_bytes // 1024} kB executable are free"
    figure = (heap_bytes // 1024, _MIN_HEAP_BYTES // 1024, "kB free")
    if board.kind == "virtual":
        yield Finding("note", "Memory", "Not measured: a virtual board has the computer's.")
    elif heap_bytes < _MIN_HEAP_BYTES:  # machine code all loads at start-up, so it has fitted
        remedy = (
            f"Under {_MIN_HEAP_BYTES // 1024} kB of heap, the board may refuse a profile. Take "
            "your own imports out of boot.py, and use MicroPython's stock image."
        )
        yield Finding("fail", "Memory", f"Only {detail}.", remedy).with_figure(*figure)
    else:
        yield Finding("ok", "Memory", detail).with_figure(*figure)


def missing_imu(board: Board, profile: Profile) -> Finding | None:
    """Why a configured board has no IMU, if it has none."""
    facts, pins = board.imu, profile.pins
    if facts["name"]:
        return None
    if pins.sda is None:
        return Finding("note", "IMU", "The profile has none.", "Set pins.sda and pins.scl for one.")
    if "error" in facts:
        return Finding(
            "fail",
            "IMU",
            f"It answered, but wouldn't start: {facts['error']}.",
            "Keep its wires under 30 cm, check its supply, and try --set imu.i2c_hz=100000 with "
            "--set board.rate_hz=250.",
        )
    if not facts.get("scan"):
        return Finding(
            "fail",
            "I2C",
            f"Nothing answers with SDA on pin {pins.sda} and SCL on pin {pins.scl}.",
            "Check that those two aren't swapped, that the IMU has 3.3 V and ground and that its "
            "header is soldered, then unplug the board for a moment. With no IMU, delete pins.sda "
            "and pins.scl.",
        )
    found = f"Something answers at {_addresses(board)}, but no IMU's address does."
    if "identity" in facts:
        found = f"The chip at {facts['address']:#04x} has the unknown ID {facts['identity']:#04x}."
    return Finding("fail", "IMU", found, "Fit one that docs/boards.md lists.")


def check_imu(bench: Workshop) -> Iterator[Finding]:
    board = bench.board
    if problem := missing_imu(board, bench.profile):
        yield problem
        return
    yield Finding("ok", "I2C", f"answers at {_addresses(board)}")
    records = bench.watch(_REST_S)
    readings = bench.readings(records)
    name = f"{board.imu['name']} at {board.imu['address']:#04x}"
    live = (round(100 * len(readings) / len(records), 1), _MIN_LIVE_PCT, "% of ticks")
    if live[0] < _MIN_LIVE_PCT:
        yield Finding(
            "fail",
            "IMU",
            f"The {name} gave {len(readings)} live readings in {len(records)} ticks.",
            "Check its wires and its 3.3 V, and unplug the board for a moment to reset it.",
        ).with_figure(*live)
        return
    yield Finding("ok", "IMU", f"{name}, ID {board.imu['identity']:#04x}").with_figure(*live)
    calibration = bench.run.calibration
    force_g = np.array(calibration.accelerometer) @ readings[:, :3].mean(axis=0)
    force_g -= calibration.accelerometer_offset_g
    is_calibrated = board.identity.calibration is not None
    allowed_g = _CALIBRATED_GRAVITY_ERROR_G if is_calibrated else _RAW_GRAVITY_ERROR_G
    error_g = round(abs(float(np.linalg.norm(force_g)) - 1), 3)
    finding = _gravity(force_g.tolist(), is_still(readings), is_calibrated, allowed_g)
    yield finding.with_figure(error_g, allowed_g, "g from 1")


def _gravity(force_g: list[float], still: bool, is_calibrated: bool, allowed_g: float) -> Finding:
    size_g = float(np.linalg.norm(force_g))
    if not still:
        return Finding(
            "fail",
            "Gravity",
            "The IMU is moving, or its readings are noisy.",
            "Let it rest, keep its wires away from the actuators', and run this again.",
        )
    if abs(size_g - 1) > allowed_g:
        return Finding(
            "fail",
            "Gravity",
            f"At rest it reads {size_g:.3f} g, more than {allowed_g:g} g from 1.",
            "Run `seatloop calibrate`. If that refuses, the chip is faulty: some read half scale.",
        )
    lean_deg = np.degrees(np.arccos(force_g[2] / size_g))
    if lean_deg > _MAX_LEAN_DEG:
        return Finding(
            "note",
            "Gravity",
            f"{size_g:.3f} g, but {lean_deg:.0f} degrees from upright.",
            "If the IMU is in its place and the seat level, run `seatloop calibrate`.",
        )
    return Finding("ok", "Gravity", f"{size_g:.3f} g, {'' if is_calibrated else 'un'}calibrated")


def check_inputs(bench: Workshop) -> Iterator[Finding]:
    profile, inputs = bench.profile, bench.latest.inputs
    if profile.pins.emergency_stop is None:
        remedy = "A rig that carries a person needs one: docs/wiring.md."
        yield Finding("note", "Stop", "The profile has no emergency stop.", remedy)
    elif inputs.flags & wire.STOP_OPEN:
        yield Finding(
            "fail",
            "Stop",
            f"{explain(wire.EMERGENCY_STOP).reason}.",
            f"Release it, and check that it joins pin {profile.pins.emergency_stop} to ground. "
            "With no switch fitted, delete pins.emergency_stop.",
        )
    else:
        yield Finding("ok", "Stop", "its circuit is closed")
    yield from commissioning_of(profile).check_at_rest(bench)


def check_link(bench: Workshop, profile: Profile) -> Iterator[Finding]:
    """Load the link as a game would, with telemetry going in and every tick coming back."""
    board = bench.board
    bench.start(profile, Source.TELEMETRY)
    sample_ticks = profile.ticks(1 / min(100, profile.link.max_telemetry_hz))
    effects = (0, 0, 0) if profile.effects.gains else ()
    still = Reading(time_s=0, interval_s=0.01, is_velocity=True, effects=effects)
    first_tick, damaged_before = bench.latest.tick, board.deframer.bad_frames
    received = sent = 0
    while (ticks := bench.latest.tick - first_tick) < profile.ticks(_LINK_S):
        if ticks >= sent * sample_ticks:
            board.send_sample(frames.telemetry_kind(still), frames.telemetry_fields(still))
            sent += 1
        received += len(bench.poll())
    trip_s = median(round_trip_s(board) for _ in range(_ROUND_TRIPS))
    counters = bench.finish()

    damaged = counters["bad_frames"] + board.deframer.bad_frames - damaged_before
    is_slow = trip_s > MAX_ROUND_TRIP_S and board.kind == "physical"
    detail = (
        f"{received} of {ticks} ticks came back, {damaged} frames damaged, "
        f"round trip {1000 * trip_s:.0f} ms"
    )
    figure = (max(0, ticks - received) + damaged, 0, "lost or damaged")
    if received < ticks or damaged or is_slow:
        yield Finding("fail", "Link", f"{detail}.", LINK_REMEDY).with_figure(*figure)
    else:
        yield Finding("ok", "Link", detail).with_figure(*figure)

    late = counters["missed_deadlines"]
    detail = f"{late} of {counters['ticks']} ticks late at {profile.board.rate_hz} Hz"
    if late > MAX_LATE_SHARE * counters["ticks"]:
        yield Finding("fail", "Timing", f"{detail}.", explain(wire.OVERRUN).remedy)
    elif board.kind != "virtual":  # code takes no time on a virtual board
        yield Finding("ok", "Timing", f"{detail}, the longest {counters['tick_us_max']} us")


def round_trip_s(board: Board) -> float:
    began_s = board.port.now_s()
    board.counters()
    return board.port.now_s() - began_s


def _addresses(board: Board) -> str:
    return ", ".join(f"{address:#04x}" for address in board.imu["scan"])
