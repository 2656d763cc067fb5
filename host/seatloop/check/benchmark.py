"""Measures a board's timing in its own clock. docs/performance.md has the method."""

import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from seatloop.board import frames
from seatloop.board.bandwidth import plan_link
from seatloop.board.client import Board, BoardStoppedError
from seatloop.board.records import TickRecord
from seatloop.effects.reader import RigReader
from seatloop.profile import Profile
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_sim import MANOEUVRES, SimulatedPort

_TELEMETRY_HZ = 100
_COMPARED_TICKS = 100
_CORNERING_FROM_S = 5
_PATIENCE_S = 300  # for the baseline, on an emulator behind a socket
_REPORTS_IN_HAND = 3  # the one being packed, and two that a busy moment may hold up
_STEPS_A_SECOND = 1000  # of a simulated board
_PHASE_STEP = 0.618  # of a tick, between one frame's arrival and the next's: it covers them evenly


def run_benchmark(
    board: Board, profile: Profile, seconds: float, *, outputs: bool
) -> dict[str, Any]:
    """The figures of `measure_ticks`, and the arithmetic's time against floating point."""
    figures = measure_ticks(board, profile, seconds, outputs=outputs)
    timings = board.ask(wire.BENCHMARK, _COMPARED_TICKS, wait_s=_PATIENCE_S)
    return figures | {
        "clock_mhz": timings["clock_mhz"],
        "compute_us": round(timings["compute_us"], 1),
        "baseline_compute_us": round(timings["baseline_compute_us"], 1),
        "baseline_difference_pct": round(timings["difference_pct"], 4),
    }


def measure_ticks(
    board: Board,
    profile: Profile,
    seconds: float,
    *,
    outputs: bool,
    before_arming: Callable[[], object] = lambda: None,
) -> dict[str, Any]:
    """Drive the rig through a slalom with the IMU read, telemetry arriving and reports leaving."""
    reader = RigReader(profile)
    slalom = MANOEUVRES["slalom"](seed=0, rate_hz=_TELEMETRY_HZ)
    readings = list(map(reader.read, islice(slalom, _CORNERING_FROM_S * _TELEMETRY_HZ, None)))
    cycle = [frames.telemetry_fields(reading) for reading in readings]
    rate_hz = profile.board.rate_hz

    board.configure(profile)
    # No sooner, because booting takes as long as the run, and none of it is measured.
    flash_cache = isinstance(board.port, SimulatedPort) and board.port.model_flash_cache()
    start, _ = board.start(Source.TELEMETRY, outputs=outputs)
    before_arming()
    cleared_tick = -1
    if start.state is State.FAULT:  # an earlier run's, which would otherwise end this one
        board.command(wire.CLEAR)
        cleared_tick = board.counters()["ticks"]
    board.command(wire.ARM)
    started_s = time.perf_counter()
    tick = sent = homing_ticks = 0
    while tick < homing_ticks + seconds * rate_hz:
        for record in board.poll():
            if isinstance(record, TickRecord):
                tick = record.tick
                if record.outputs and record.outputs.state is State.HOMING:
                    homing_ticks = tick
                if record.outputs and record.outputs.state is State.FAULT and tick > cleared_tick:
                    raise BoardStoppedError(record.outputs.reason, profile)
        if sent < tick * _TELEMETRY_HZ / rate_hz:
            if isinstance(board.port, SimulatedPort):
                board.port.delay_next_write(sent * _PHASE_STEP % 1 * _STEPS_A_SECOND / rate_hz)
            board.send_sample(frames.telemetry_kind(readings[0]), cycle[sent % len(cycle)])
            sent += 1
    wall_s = time.perf_counter() - started_s
    counters = board.finish()

    # The link keeps its order, so a tick that wasn't reported before that reply was still waiting.
    last_records = (record for record in board.poll(wait=False) if isinstance(record, TickRecord))
    backlog = counters["ticks"] - 1 - max((record.tick for record in last_records), default=tick)
    allowed_backlog = _REPORTS_IN_HAND * plan_link(profile).report_ticks
    spare_share = counters["spare_1024_us"] * 1024e-6 * rate_hz / counters["ticks"]
    return {
        "rate_hz": rate_hz,
        "cpu_busy_pct": round(100 * max(0.0, 1 - spare_share), 1),
        "tick_us_max": counters["tick_us_max"],
        "alloc_bytes_per_tick": max(0, counters["allocated_bytes"]) / counters["ticks"],
        "missed_deadlines": counters["missed_deadlines"],
        "latency_us_max": counters["latency_us_max"],
        "kind": board.kind,
        "runtime": board.identity.runtime,
        "rig": profile.rig.name,
        "imu": board.imu["name"],
        "ticks": counters["ticks"],
        "dropped_ticks": counters["dropped_ticks"],
        "report_backlog_ticks": backlog,
        "reports_kept_up": backlog <= allowed_backlog and not counters["dropped_ticks"],
        "flash_cache": flash_cache,
        "times_real_time": round(tick / rate_hz / wall_s, 2),
    }
