"""Runs fixed scenarios through the stages on the board, and through the same source here."""

import contextlib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from seatloop.board.client import Board
from seatloop.board.port import open_simulated_port
from seatloop.errors import BoardError
from seatloop.profile import Profile, load_profile
from seatloop.profile.loading import FOLDERS, SHIPPED, read_tables
from seatloop.selftest.checks import Check, at_most
from seatloop.selftest.examination import Examination
from seatloop.ticks.states import Source
from seatloop_fw import wire

_PATIENCE_S = 20
_BRISK = ("board.rate_hz=250", "safety.ramp_s=0.2", "imu.rest_s=0.1", "imu.off_rig=true")
_EXTRAS = ("left_belt", "right_belt", "traction_loss", "surge_slide")
_REMEDY = (
    "Run `seatloop flash`, and this again. If the Files check passes and this still fails, the "
    "chip computes differently: don't let it move a rig, and send us selftest.zip."
)


class Scenario(NamedTuple):
    profile: Profile
    source: Source


@cache
def scenarios() -> dict[str, Scenario]:
    """Between them they use every stage. Their pins are never opened."""

    def shipped(rig: str, *changes: str, **tables: Any) -> Profile:
        as_shipped = read_tables(SHIPPED / FOLDERS["rig"] / f"{rig}.toml")  # not the user's copy
        return load_profile("pico", as_shipped | tables, overrides=(*_BRISK, *changes))

    with_extras = shipped(
        "seat-mover",
        "cueing.direct=true",
        "cueing.swing_g=0.3",
        actuators={"kind": "controller", "reversed": [False] * (2 + len(_EXTRAS))},
        extras={name: {"travel": 30, "speed_limit": 120} for name in _EXTRAS},
    )
    return {
        "a game": Scenario(shipped("stewart", "effects.road=1"), Source.TELEMETRY),
        "belts and slides": Scenario(with_extras, Source.TELEMETRY),
        "motors": Scenario(shipped("seat-mover-wiper"), Source.AXES),
        "an IMU in the hand": Scenario(shipped("stewart-linear"), Source.IMU),
        "an IMU in a car": Scenario(shipped("four-post", "imu.carried_by=car"), Source.IMU),
    }


def check_arithmetic(examination: Examination) -> Iterator[Check]:
    board, found = examination.board, {}
    for name, scenario in scenarios().items():
        _unload_stages(examination)
        found[name] = _digests(board, scenario)
    _unload_stages(examination)
    examination.figures["digests"] = found

    differing = {
        name: sorted(part for part, digest in parts.items() if found[name].get(part) != digest)
        for name, parts in _digests_here().items()
    }
    detail = f"Every stage gave this computer's bits, in {len(found)} scenarios."
    if board.kind == "virtual":
        detail += " A virtual board runs no chip's machine code."
    if wrong := [f"with {name}: {', '.join(parts)}" for name, parts in differing.items() if parts]:
        detail = f"These differ from this computer's, {'; '.join(wrong)}."
    yield at_most("Arithmetic", len(wrong), 0, "scenarios that differ", detail, _REMEDY)


@cache
def _digests_here() -> dict[str, dict[str, int]]:
    profile = scenarios()["a game"].profile
    with Board(open_simulated_port("sim://?runtime=cpython", profile)) as twin:
        return {name: _digests(twin, scenario) for name, scenario in scenarios().items()}


def _digests(board: Board, scenario: Scenario) -> dict[str, int]:
    board.load(scenario.profile)
    argument = scenario.source << 1 | scenario.profile.actuators.closes_loop
    return board.ask(wire.RUN_SCENARIO, argument, _PATIENCE_S)


def _unload_stages(examination: Examination) -> None:
    """A classic ESP32 has no room for every stage at once, and only a reset frees it."""
    board, profile = examination.board, examination.profile
    if profile.board.chip == "esp32":
        board.slow_down()
        board.load(profile)
        with contextlib.suppress(BoardError):  # it resets before it can answer
            board.command(wire.RESET)
        examination.await_board()
