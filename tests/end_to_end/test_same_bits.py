"""Every runtime gives the same bits: a checksum of all the signals, tick after tick."""

import contextlib
import random
from array import array
from itertools import pairwise

import pytest

from seatloop.board import frames
from seatloop.board.flashing.files import firmware_files
from seatloop.board.settings import compile_settings
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.samples import TelemetrySample
from seatloop.ticks.readings import Reader
from seatloop_fw import wire
from seatloop_fw.settings import Settings
from seatloop_fw.signals import Signal
from seatloop_sim.boards.virtual import VirtualBoard
from seatloop_sim.plant.bench import Plant
from support.commands import require_emulator, require_micropython
from support.recordings import recording

FRAME_WORDS = wire.Telemetry.WORDS
# In place of main.py: plays files of settings and inputs through the pipeline.
PLAYER = f"""
from binascii import crc32
from seatloop_fw.fixed import words
from seatloop_fw.kinds.motor import loop
from seatloop_fw.pipeline import Pipeline, Scales

settings, mode, head, frame = words({Settings.WORDS}), words(2), words(10), words({FRAME_WORDS})
pots = {Signal.POT_COUNTS}
for name in NAMES:
    with open(name, "rb") as file:
        file.readinto(settings)
        file.readinto(mode)
        pipeline = Pipeline(settings)
        pipeline.restart(mode[0], Scales())
        state, motors = loop.new_state(settings[{Settings.KIND}:]) if mode[1] else (None, None)
        signals, crc = pipeline.signals, 0
        while file.readinto(head) and file.readinto(frame):
            signals[0], signals[1], signals[pots], signals[pots + 1] = head[:4]
            signals[4:10] = head[4:]
            if motors:
                loop.locate(state, signals)
            pipeline.step(frame)
            if motors:
                loop.step(state, signals, motors)
            crc = crc32(signals, crc)
            signals[{Signal.TICK}] += 1
        print(name, crc32(pipeline.events, crc), "events", pipeline.events[0])
print("done")
"""
LIVE = wire.OUTPUTS_ENABLED


def scenario(rig, mode, ticks, *changes):
    """`ticks` yields each tick's frame fields or None, its IMU counts and its pots."""
    profile = load_profile(
        "pico", rig, overrides=["safety.ramp_s=0.2", "cueing.preset=race", *changes]
    )
    words, sequence = [*compile_settings(profile), mode, profile.actuators.closes_loop], 0
    for tick, (fields, counts, pots) in enumerate(ticks):
        sequence = (sequence + bool(fields)) & wire.SEQUENCE_MASK
        command = {0: wire.CLEAR, 1: wire.ARM}.get(tick % 50, 0)  # also after a motor's trip
        words += [wire.IMU_READ | wire.SAMPLE_TAKEN * bool(fields), command, *pots, *counts]
        words += [sequence, 0, *(fields or ()), *[0] * FRAME_WORDS][:FRAME_WORDS]
    return array("i", words).tobytes()


def around_a_real_hit():
    reader, samples = Reader(), open_recording(recording("games/dirt2-hits.pcap")).samples()
    for sample, following in pairwise(s for s in samples if 38.5 < s.time_s < 41.5):
        fields = frames.telemetry_fields(reader.read(sample))
        for _ in range(max(1, round(1000 * (following.time_s - sample.time_s)))):
            yield fields, (3, -7, 2050, 1, 0, -2), (2048, 2048)
            fields = None


def around_a_real_wall():
    samples = open_recording(recording("imu/nhtsa-wall.csv")).samples()
    for sample in [s for s in samples if 4.9 < s.time_s < 5.3][::5]:
        yield None, frames.imu_fields(sample), (2048, 2048)


def extremes(seed, *, axes=False):
    """Each input at an end of its range, at zero or in between, and held for a while."""
    chance, reader, time_s = random.Random(seed), Reader(), 0.0

    def some(count, most):
        return [chance.choice([-most, most, 0, chance.uniform(-most, most)]) for _ in range(count)]

    for _ in range(60):
        motion = chance.choice(["velocity_mps", "acceleration_mps2"])
        angles = dict(zip(("roll_rad", "pitch_rad", "yaw_rad"), some(3, 3.1416), strict=True))
        values = {motion: some(3, 1e4), "rates_radps": some(3, 100), **angles}
        counts = [min(32767, round(value)) for value in some(6, 32768)]
        pots = [min(4095, round(2048 + value)) for value in some(2, chance.choice([60, 2048]))]
        for _ in range(chance.randint(1, 12)):
            time_s += chance.choice([0.0001, 0.001, 0.01, 0.25])
            sample = TelemetrySample(time_s=time_s, **values)
            fields = frames.telemetry_fields(reader.read(sample))
            yield frames.axes_fields(some(6, 2)) if axes else fields, counts, pots


def real_inputs():
    return {
        "hit": scenario("seat-mover", wire.FROM_TELEMETRY | LIVE, around_a_real_hit()),
        "wall": scenario(
            "stewart", wire.FROM_IMU | LIVE, around_a_real_wall(), "imu.carried_by=car"
        ),
    }


def extreme_inputs():
    cases = [
        ("seat-mover", wire.FROM_IMU),
        ("stewart", wire.FROM_TELEMETRY),
        ("stewart-linear", wire.FROM_IMU),
        ("four-post", wire.FROM_TELEMETRY),
        ("seat-mover-wiper", wire.FROM_TELEMETRY),
        ("three-post", wire.FROM_AXES),
    ]
    return {
        rig: scenario(rig, source | LIVE, extremes(seed, axes=source == wire.FROM_AXES))
        for seed, (rig, source) in enumerate(cases)
    }


def checksums(runtime, inputs):
    profile = load_profile("pico", "seat-mover")
    files = firmware_files(profile, compiled=runtime == "emulated") | inputs
    files["main.py"] = f"NAMES = {list(inputs)}\n{PLAYER}".encode()
    if runtime == "emulated":
        from seatloop_sim.boards.emulated import EmulatedPico

        board = EmulatedPico(Plant(profile), files)
    else:
        board = VirtualBoard(Plant(profile), files, runtime)
    printed = b""
    with contextlib.closing(board):
        while b">>> " not in printed:
            board.step()
            printed += board.cable.host_read()
    assert b"done" in printed, printed.decode()
    lines = [line for line in printed.decode().splitlines() if " events " in line]
    assert len(lines) == len(inputs)
    return lines


@pytest.mark.slow
@pytest.mark.parametrize("make_inputs", [real_inputs, extreme_inputs])
@pytest.mark.parametrize(
    "runtime", ["micropython", "checked", pytest.param("emulated", marks=pytest.mark.long)]
)
def test_each_runtime_gives_the_bits_that_cpython_does(runtime, make_inputs):
    if runtime == "micropython":
        require_micropython()
    elif runtime == "emulated":
        require_emulator()
    inputs = make_inputs()
    expected = checksums("cpython", inputs)
    assert checksums(runtime, inputs) == expected
    assert not expected[0].endswith(" events 0"), "the inputs must hold a crash"
