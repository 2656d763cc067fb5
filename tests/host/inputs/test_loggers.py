"""The files of games and apps, in forms that no real recording here covers, and damaged."""

import gzip
import random
import struct
import zipfile
from contextlib import suppress
from io import BytesIO
from itertools import pairwise

import dpkt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from support.captures import G, circle, ip_packet, laid_out, write_capture

PHYPHOX = {
    "Gravity.csv": '"Time (s)","X (m/s^2)","Y (m/s^2)","Z (m/s^2)"\n0,0,0,9.8\n',
    "Linear.csv": '"Time (s)","X (m/s^2)","Y (m/s^2)","Z (m/s^2)"\n0,1,2,0\n',
    "Raw Data.csv": '"Time (s)";"Acceleration x (m/s^2)";"Acceleration y (m/s^2)";'
    '"Acceleration z (m/s^2)"\n1,0E0;1;2;9,8\n1,1E0;1;2;9,8\n5,0E0;1;2;9,8\n',
    "Gyroscope.csv": '"Time (s)","X (rad/s)","Y (rad/s)","Z (rad/s)"\n1.05,0,0,0\n1.25,4,8,12\n',
}
RACECHRONO = (
    "RaceChrono\n\ntimestamp,fragment_id,lap_number,speed,speed,lateral_acc,longitudinal_acc\n"
    "unix time,,,m/s,km/h,G,G\n,,,200: obd,100: gps,calc,calc\n"
    "100.0,0,1,1,36,0.5,-1\n100.05,0,1,1,,,\n100.1,1,1,1,36,0.5,-1\n"
)
FORZA = (
    "is_race_on,timestamp_ms,acceleration_x,acceleration_y,acceleration_z,velocity_x,velocity_y,"
    "velocity_z,angular_velocity_x,angular_velocity_y,angular_velocity_z,yaw,pitch,roll\n"
    "1,1000,2,0,-5,0,0,30,0,0,0,0,0,0\n0,1016,0,0,0,0,0,0,0,0,0,0,0,0\n"
)
IBT_VARIABLES = "SessionTime VelocityX VelocityY VelocityZ Roll Pitch Yaw Lat Lon Alt IsOnTrack"


def zipped(files):
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(f"export/{name}"), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def ibt(rows, claimed=None):
    """From rows of time, latitude and whether on track, for a car doing 10 m/s."""
    names = IBT_VARIABLES.split()
    count = len(rows) if claimed is None else claimed
    layout = (24, "2i4xi12xi", len(names), 144, 8 * len(names), 144 + 144 * len(names))
    parts = [laid_out(144, (0, "3i", 2, 1, 60), layout, (140, "i", count))]
    parts += [laid_out(144, (0, "3i4x32s", 5, 8 * i, 1, n.encode())) for i, n in enumerate(names)]
    parts += [struct.pack("<11d", t, 10, 0, 0, 0, 0, 0, lat, 0, 0, on) for t, lat, on in rows]
    return b"".join(parts)


def sensor(z):
    return f"time,seconds_elapsed,z,y,x\n1,0.5,{z},{z / 10},0\n2,0.6,{z},{z / 10},0\n"


def read(folder, content):
    path = folder / "recording"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    opened = open_recording(path)
    return list(opened.samples()), opened.warnings


def test_phyphox_picks_the_raw_accelerometer_and_merges_the_gyroscope_by_time(tmp_path):
    samples, _ = read(tmp_path, zipped(PHYPHOX))
    assert {sample.specific_force_mps2 for sample in samples} == {(2, -1, 9.8)}
    rates = [sample.rates_radps for sample in samples]
    assert rates == [(0, 0, 0), pytest.approx((2, -1, 3)), (0, 0, 0)]


def test_a_phyphox_folder_reads_like_its_zip(tmp_path):
    for name, text in PHYPHOX.items():
        (tmp_path / name).write_text(text)
    assert list(open_recording(tmp_path).samples()) == read(tmp_path, zipped(PHYPHOX))[0]


@pytest.mark.parametrize(
    "files",
    [
        {"AccelerometerUncalibrated.csv": sensor(-1)},
        {"AccelerometerUncalibrated.csv": sensor(G)},
        {"TotalAcceleration.csv": sensor(G), "Accelerometer.csv": sensor(0)},
        *(
            {
                "Accelerometer.csv": sensor(sign),
                "Gravity.csv": sensor(sign * (G - 1)),
                "Metadata.csv": f"version,platform,standardisation\n3,{platform}\n",
            }
            for platform, sign in (("ios,false", -1), ("ios,true", 1), ("android,false", 1))
        ),
    ],
)
def test_sensor_logger_reads_one_g_upward_on_either_platform(tmp_path, files):
    samples, warnings = read(tmp_path, zipped(files))
    assert samples[1].specific_force_mps2 == pytest.approx((G / 10, 0, G))
    assert "no gyroscope" in warnings[0]


def test_racechrono_prefers_the_gps_speed_and_breaks_between_fragments(tmp_path):
    samples, _ = read(tmp_path, RACECHRONO)
    assert (samples[0].forward_speed_mps, samples[0].acceleration_mps2) == (10, (-G, G / 2, 0))
    assert [sample.interruption for sample in samples] == [None, "gap"]


def test_a_forza_log_of_the_sled_packet_is_enough(tmp_path):
    samples, _ = read(tmp_path, FORZA)
    assert (samples[0].acceleration_mps2, samples[1].interruption) == ((-5, -2, 0), "menu")


def test_an_ibt_file_marks_resets_the_garage_gaps_and_new_sessions(tmp_path):
    rows = [(9, 0, 1), (9.1, 1e-5, 1), (9.2, 1e-3, 1), (9.3, 1e-3, 0), (12, 1e-3, 1), (0, 0, 1)]
    samples, warnings = read(tmp_path, ibt(rows, claimed=0))
    assert [s.interruption for s in samples] == [None, None, "recovery", "menu", "gap", "restart"]
    assert warnings == []


def test_an_ibt_file_cut_short_is_read_up_to_the_cut(tmp_path):
    samples, warnings = read(tmp_path, ibt([(0, 0, 1), (0.1, 0, 1)])[:-1])
    assert len(samples) == 1
    assert "cut short" in warnings[0]


REFUSALS = {
    "only acceleration without gravity": PHYPHOX["Linear.csv"],
    "no acceleration with gravity": zipped({"Accelerometer.csv": sensor(0)}),
    "lacks Metadata": zipped({"Accelerometer.csv": sensor(0), "Gravity.csv": sensor(G)}),
    "it holds 'notes.txt'": zipped({"notes.txt": "hello"}),
    "can't be unpacked": zipped(PHYPHOX)[:-30],
    "ends before its first sample": ibt([(0, 0, 1)])[:500],
    "no lateral_acc column": RACECHRONO.replace("lateral_acc", "lean"),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_an_unusable_export_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, REFUSALS[cause])


def assert_read_or_refused(folder, content):
    with suppress(InputError):
        samples, _ = read(folder, content)
        assert samples[0].time_s == 0
        assert all(a.time_s < b.time_s for a, b in pairwise(samples))


@given(content=st.binary(max_size=400) | st.text('0123456789.,;"\n\te-# ', max_size=200))
def test_any_bytes_are_read_or_refused(tmp_path_factory, content):
    folder = tmp_path_factory.getbasetemp()
    assert_read_or_refused(folder, content)
    if isinstance(content, str):
        assert_read_or_refused(folder, "time_s,ax_g,ay_g,az_g\n" + content)


def intact_files(folder):
    frames = [(time_s, ip_packet(packet)) for time_s, packet in circle("lfs", 5)]
    own = "time_s;vx_mps;vy_mps;yaw_rad\n0,0;1,5;2;3\n0,1;1,5;2;3\n"
    texts = [own, RACECHRONO, FORZA, PHYPHOX["Raw Data.csv"], sensor(-1)]
    return [
        *(text.encode() for text in texts),
        own.encode("utf-16"),
        gzip.compress(own.encode(), mtime=0),
        zipped(PHYPHOX),
        ibt([(i / 60, 0, 1) for i in range(20)]),
        write_capture(folder / "a", frames).read_bytes(),
        write_capture(folder / "b", frames, writer=dpkt.pcapng.Writer).read_bytes(),
    ]


def damaged(content, chance):
    pieces = [b"", b"\0", b"\xff\xff\xff\x7f", b"\n", b'"', b",", b"nan", b"inf", b"e308", b"-"]
    result = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        at, piece = chance.randrange(len(content)), chance.choice([*pieces, chance.randbytes(2)])
        result[at : at + chance.choice([len(piece), len(piece), 0, 3])] = piece
    return bytes(result[: chance.choice([None, None, chance.randrange(len(content))])])


def test_damaged_files_of_every_format_are_read_or_refused(tmp_path):
    chance = random.Random(3)
    for content in intact_files(tmp_path):
        assert read(tmp_path, content)[0]
        for _ in range(100):
            assert_read_or_refused(tmp_path, damaged(content, chance))
