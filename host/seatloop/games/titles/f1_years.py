"""Where each of F1's format years keeps things."""

from struct import Struct
from typing import NamedTuple


class Records(NamedTuple):
    """A kind of packet that has a record for each car."""

    packet_bytes: int
    stride: int
    fields: Struct


class Year(NamedTuple):
    header: Struct
    """The packet's id, the session, its time and the player's index."""
    cars: int
    motion: Records
    telemetry: Records
    """The throttle and the brake."""
    drivetrain: Struct
    """The gear, the rpm and any surfaces, in the same record."""
    damage_id: int
    damage: Records
    """The bodywork's parts, in percent."""
    g_steps: int = 1
    pedal_steps: int = 1


_MOTION, _PEDALS = Struct("<6f 6h 3f"), Struct("<2x f 4x f")
_2018 = Year(
    header=Struct("<3x B 8s f 4x B"),
    cars=20,
    motion=Records(1341, 60, _MOTION),
    telemetry=Records(1085, 53, Struct("<2x B x B")),
    drivetrain=Struct("<6x b H"),
    damage_id=7,
    damage=Records(1061, 52, Struct("<28x 3B")),
    pedal_steps=100,
)
_2019 = _2018._replace(
    header=Struct("<5x B 8s f 4x B"),
    motion=Records(1343, 60, _MOTION),
    telemetry=Records(1347, 66, _PEDALS),
    drivetrain=Struct("<15x b H 44x 4B"),
    damage=Records(1143, 56, Struct("<33x 3B")),
    pedal_steps=1,
)
_2020 = _2019._replace(
    header=Struct("<5x B 8s f 4x B x"),
    cars=22,
    motion=Records(1464, 60, _MOTION),
    telemetry=Records(1307, 58, _PEDALS),
    drivetrain=Struct("<15x b H 36x 4B"),
    damage=Records(1344, 60, Struct("<36x 3B")),
)
_2021 = _2020._replace(
    telemetry=Records(1347, 60, _PEDALS),
    drivetrain=Struct("<15x b H 38x 4B"),
    damage_id=10,
    damage=Records(882, 39, Struct("<24x 6B")),
)
_2022 = _2021._replace(damage=Records(948, 42, Struct("<24x 6B")))
_2023 = _2022._replace(
    header=Struct("<6x B 8s f 8x B x"),
    motion=Records(1349, 60, _MOTION),
    telemetry=Records(1352, 60, _PEDALS),
    damage=Records(953, 42, Struct("<24x 6B")),
)
_2025 = _2023._replace(damage=Records(1041, 46, Struct("<28x 6B")))
_2026 = _2025._replace(
    cars=24,
    motion=Records(1325, 54, Struct("<6f 6h 3h")),
    telemetry=Records(1448, 59, _PEDALS),
    drivetrain=Struct("<15x b H 37x 4B"),
    damage=Records(1133, 46, Struct("<28x 6B")),
    g_steps=1000,
)

YEARS = dict(enumerate((_2018, _2019, _2020, _2021, _2022, _2023, _2023, _2025, _2026), 2018))
