"""Writes trace.csv and run.mcap as a run goes. docs/results.md describes both."""

import io
import json
import time
from math import asin, atan2, degrees, isfinite
from pathlib import Path
from typing import Any

from mcap.writer import IndexType, Writer
from pydantic_core import to_json

from seatloop import rotations
from seatloop.board.records import TickOutputs
from seatloop.inputs.run_mcap import GAME_METADATA, METADATA, RUN_VERSION, TOPICS
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.reference.motion import clamp
from seatloop.rotations import Matrix
from seatloop.run.schemas import NUMBER, TEXT, event_fields, fields_of
from seatloop.samples import GRAVITY_MPS2, Sample
from seatloop.system.disk import open_stream
from seatloop.ticks import TickInputs

_FLUSH_S = 0.4  # what a killed run can lose
_WHOLE_TRACE_S, _THINNED_ROW_S = 60, 0.0399  # run.mcap keeps every row, in a sixth of the space


class Recorder:
    def __init__(
        self,
        folder: Path,
        profile: Profile,
        mounting: Matrix,
        facts: dict[str, str],
        *,
        thins: bool = False,
    ) -> None:
        numbers = range(1, profile.actuator_count + 1)
        columns = ["long_g", "lat_g", "ref_long_g", "ref_lat_g", "roll_deg", "pitch_deg"]
        columns += [f"actuator_{number}" for number in numbers] + ["up_x", "up_y", "up_z"]
        columns += [f"ref_actuator_{number}" for number in numbers]
        columns += ["ref_roll_deg", "ref_pitch_deg", "imu_roll_deg", "imu_pitch_deg"]
        columns += ["imu_x_g", "imu_y_g", "imu_z_g", "imu_x_dps", "imu_y_dps", "imu_z_dps"]
        columns += ["surge_mm", "sway_mm", "heave_mm", "yaw_deg"]
        if profile.actuators.closes_loop:
            motors = numbers[: profile.leg_bank.actuator_count]
            columns += [f"{name}_{number}" for name in ("pot", "duty") for number in motors]
        self._row = "%.4f,%s" + ",%.4f" * len(columns)
        self._json = '{"time_s":%s,"state":"%s"' + "".join(f',"{c}":%s' for c in columns) + "}"
        self._to_sensor = rotations.transpose(mounting)
        self._trace = io.TextIOWrapper(open_stream(folder / "trace.csv"), "ascii", newline="")
        self._trace.write(",".join(["time_s", "state", *columns]) + "\n")

        self._file = open_stream(folder / "run.mcap")
        # With no index, the writer's memory doesn't grow.
        self._mcap = Writer(self._file, index_types=IndexType.NONE, use_summary_offsets=False)
        self._mcap.start(library="seatloop")
        facts = {"version": str(RUN_VERSION), "profile": profile.model_dump_json(), **facts}
        self._mcap.add_metadata(METADATA, facts)
        topics = {topic: fields_of(kind) for kind, topic in TOPICS.items()}
        topics["/events"] = event_fields()
        topics["/trace"] = dict.fromkeys(("time_s", *columns), NUMBER) | {"state": TEXT}
        self._channels = {topic: self._channel(topic, fields) for topic, fields in topics.items()}
        self._thins, self._traced_s = thins, 0.0
        self._games: set[str] = set()
        self._held: list[tuple[Any, ...]] | None = None
        self._epoch_ns = time.time_ns()
        self._flushed_s = time.perf_counter()

    def sample(self, sample: Sample) -> None:
        values = ((name, getattr(sample, name)) for name in sample.__slots__)
        kept = {name: value for name, value in values if value is not None and value != ()}
        text = to_json(kept).decode()
        if "NaN" in text or "Infinity" in text:
            text = json.dumps({name: _spelt_out(value) for name, value in kept.items()})
        self._write(TOPICS[type(sample)], sample.time_s, text)

    def event(self, time_s: float, kind: str, details: dict[str, Any]) -> None:
        self._write("/events", time_s, json.dumps({"time_s": time_s, "kind": kind, **details}))

    def game(self, time_s: float, name: str, profile: Profile) -> None:
        self.event(time_s, "game", {"name": name})
        if name not in self._games:
            self._games.add(name)
            self._mcap.add_metadata(
                GAME_METADATA, {"game": name, "profile": profile.model_dump_json()}
            )

    def row(
        self, time_s: float, inputs: TickInputs, outputs: TickOutputs, reference: ReferenceBoard
    ) -> None:
        up_x, up_y, up_z = outputs.up
        row = (
            time_s,
            outputs.state,
            outputs.long_g,
            outputs.lateral_g,
            reference.estimator.long_g,
            reference.estimator.lateral_g,
            degrees(outputs.roll_rad),
            degrees(outputs.pitch_rad),
            *outputs.positions,
            *rotations.rotate(self._to_sensor, outputs.up),
            *reference.limiter.positions,
            degrees(reference.pose[3]),
            degrees(reference.pose[4]),
            degrees(atan2(up_y, up_z)),
            -degrees(asin(clamp(up_x, 1))),
            *[part / GRAVITY_MPS2 for part in reference.inertial.force_mps2],
            *map(degrees, reference.inertial.rates_radps),
            *reference.pose[:3],
            degrees(reference.pose[5]),
            *(reference.loop.positions(inputs.pot_counts) if reference.loop else ()),
            *inputs.duties,
        )
        if self._held is None:
            self._write_row(row)
        else:
            self._held.append(row)

    def hold_rows(self) -> None:
        """Buffer rows while the rig homes, until the run's clock is set."""
        self._held = []

    def release_rows(self, back_s: float = 0.0) -> None:
        held, self._held = self._held or [], None
        for time_s, *values in held:
            self._write_row((time_s - back_s, *values))

    def _write_row(self, row: tuple[Any, ...]) -> None:
        line = self._row % row
        if not self._thins or row[0] < _WHOLE_TRACE_S or row[0] > self._traced_s + _THINNED_ROW_S:
            self._traced_s = row[0]
            self._trace.write(line + "\n")
        self._write("/trace", row[0], self._json % tuple(line.split(",")))

    def close(self) -> None:
        with self._trace, self._file:
            self.release_rows()
            self._mcap.finish()  # type: ignore[no-untyped-call]

    def _channel(self, topic: str, properties: dict[str, Any]) -> int:
        schema = json.dumps({"type": "object", "properties": properties}).encode()
        schema_id = self._mcap.register_schema(f"seatloop{topic}", "jsonschema", schema)
        return self._mcap.register_channel(topic, "json", schema_id)

    def _write(self, topic: str, time_s: float, text: str) -> None:
        stamp_ns = self._epoch_ns + round(time_s * 1e9)
        self._mcap.add_message(self._channels[topic], stamp_ns, text.encode(), stamp_ns)
        if time.perf_counter() - self._flushed_s > _FLUSH_S:
            self._flushed_s = time.perf_counter()
            self._mcap.flush()  # type: ignore[no-untyped-call]
            self._trace.flush()


def _spelt_out(value: Any) -> Any:
    """JSON has no NaN or infinity, so they go as text."""
    if isinstance(value, tuple):
        return [_spelt_out(part) for part in value]
    return str(value) if isinstance(value, float) and not isfinite(value) else value
