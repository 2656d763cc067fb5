"""Finds a recording's format by its content."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from seatloop.errors import InputError
from seatloop.inputs.car.forza_csv import open_forza_csv
from seatloop.inputs.car.ibt import open_ibt
from seatloop.inputs.car.loggers import open_racebox, open_trackaddict
from seatloop.inputs.car.motec import open_motec
from seatloop.inputs.car.pcap import is_capture
from seatloop.inputs.car.racechrono import open_racechrono, open_rcz
from seatloop.inputs.car.vbox import open_vbox
from seatloop.inputs.imu.phyphox import open_phyphox
from seatloop.inputs.imu.sensor_logger import open_sensor_logger
from seatloop.inputs.recording import Recording, as_if_driven, is_all_replay
from seatloop.inputs.run_mcap import open_run
from seatloop.inputs.source import Source
from seatloop.inputs.tables.channel_csv import open_channel_csv
from seatloop.inputs.unread import WHAT_TO_EXPORT, refuse_unread
from seatloop.system import text

if TYPE_CHECKING:
    from seatloop.games.settings import GameSettings


def _open_capture(source: Source) -> Recording | None:
    if not is_capture(source.head):
        return None
    from seatloop.inputs.car.capture import open_capture  # late, since it brings in pydantic

    return open_capture(source)


FORMATS: dict[str, Callable[[Source], Recording | None]] = {
    "pcap or pcapng capture": _open_capture,
    "seatloop run.mcap": open_run,
    "iRacing .ibt": open_ibt,
    "MoTeC .ld": open_motec,
    "Forza logger CSV": open_forza_csv,
    "RaceChrono CSV": open_racechrono,
    "RaceChrono .rcz": open_rcz,
    "VBOX .vbo": open_vbox,
    "TrackAddict CSV": open_trackaddict,
    "RaceBox CSV": open_racebox,
    "telemetry, data logger or IMU CSV": open_channel_csv,
    "Sensor Logger export": open_sensor_logger,
    "phyphox export": open_phyphox,
}
"""Tried in order. Each returns None for what is not its format."""

_WITH_COLUMNS = (open_motec, open_vbox, open_trackaddict, open_racebox, open_channel_csv)


def open_recording(
    path: str | Path,
    game_settings: Mapping[str, "GameSettings"] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    plays_replay: bool = True,
) -> Recording:
    """Opens a file or folder. `game_settings` replaces shipped profiles, by the game's name.

    `columns` names a CSV's columns by channel, as in `{"lateral": "-Acc Y:g"}`. A recording of a
    game's replay counts as driving if `plays_replay`. Raises InputError, here or while the samples
    are read.
    """
    source = Source(Path(path), game_settings=game_settings or {}, columns=columns or {})
    if not source.head and not source.files:
        raise InputError(f"{path} is empty. Record or export it again.")
    refuse_unread(source)
    readers = _WITH_COLUMNS if columns else FORMATS.values()
    opened = next(filter(None, (open_format(source) for open_format in readers)), None)
    if opened is None and not source.files and "\0" in source.head_text:
        raise InputError(
            f"{path} is a binary file in no known format. Export it from its own software as CSV, "
            f"with {WHAT_TO_EXPORT}. Known formats: {'; '.join(FORMATS)}."
        )
    if opened is None:
        raise InputError(
            f"{path} is in no known format: {_what_it_holds(source)}. Known formats: "
            f"{'; '.join(FORMATS)}. For any other CSV, name its columns and their units, as in "
            '--column time=T:ms --column "longitudinal=Acc X:g" --column "lateral=Acc Y:g".'
        )
    if not opened.game or not is_all_replay(opened):
        return opened
    if plays_replay:
        source.warn("This is a recording of the game's replay, and was read as if it were driven.")
        return as_if_driven(opened)
    source.warn(
        "This is a recording of the game's replay, which moves nothing in `drive`. Play it with "
        "`seatloop check`."
    )
    return opened


def _what_it_holds(source: Source) -> str:
    if source.files:
        return f"it holds {', '.join(source.files)[:120]!a}"
    first_line = next(filter(None, map(str.strip, text.lines([source.head], source.name))), "")
    return f"it starts with {first_line[:80]!a}"
