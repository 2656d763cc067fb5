"""Our own CSV formats, as people save them."""

import gzip
import re
from math import isnan, pi

import pytest

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from seatloop.samples import ImuSample, Interruption, TelemetrySample
from seatloop.system import text
from seatloop.system.text import read_text

HEADER = "time_s,vx_mps,vy_mps,yaw_rad\n"
ROWS = "10.00,1.50,-2.25,0.125\n10.25,1234.50,0.00,0.250\n11.00,3.00,1.00,0.500\n"
CLEAN = HEADER + ROWS
EXPECTED = [
    TelemetrySample(time_s=0, velocity_mps=(1.5, -2.25, 0), yaw_rad=0.125),
    TelemetrySample(time_s=0.25, velocity_mps=(1234.5, 0, 0), yaw_rad=0.25),
    TelemetrySample(time_s=1, velocity_mps=(3, 1, 0), yaw_rad=0.5),
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "cp1252": ("Nürburgring, 20 °C\n" + CLEAN).encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "semicolons": GERMAN,
    "thousands": GERMAN.replace("1234", "1.234"),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN).replace(";", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "spaces": CLEAN.replace(",", " , "),
    "title and blanks": "Lap 3\nsep=,\n\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "comments": "# " + HEADER + "# started at 1,5\n" + ROWS,
    "brackets": "Time (s),VX [m/s],vy (m/s),Yaw (rad)\n" + ROWS,
    "units row": "time,vx,vy,yaw\ns,m/s,m/s,rad\n" + ROWS,
    "repeated time": CLEAN + "11.00,9.00,9.00,0.900\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "padded by a spreadsheet": CLEAN + ",,,\n" * 20_000,
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "recording"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        opened = open_recording(path)
        samples = list(opened.samples())
        assert len(list(opened.samples())) == len(samples)
        return samples, opened.warnings

    return read


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    assert read(SAVED_AS[form])[0] == EXPECTED


@pytest.mark.parametrize(
    "name", ["尺碴空圾" * 3, "Кресло", "🏁", "Zoë's “seat”", "1\xa0234 \u22121"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_name_in_any_script_is_kept(name, encoding):
    content = f'version = 1\n[rig]\nname = "{name}"\nspeed_limit = 300\n'
    assert text.decode(content.encode(encoding)) == content


def test_a_character_that_straddles_two_chunks_is_read_whole():
    content = "\ufeffyaw (°),track\n1,Nürburgring\n".encode()
    cut = content.index("ü".encode()) + 1
    assert list(text.lines([content[:cut], content[cut:]], "lap.csv")) == [
        "yaw (°),track\n",
        "1,Nürburgring\n",
    ]


def test_telemetry_columns_come_in_any_order_and_unit(read):
    [sample], warnings = read(
        "yaw_deg,paused,vy_cmps,vx_kmh,time_ms,x_m,y_m,brake (%),damage,handbrake,throttle,rpm\n"
        "180,TRUE,50,36,7,1,2,25,900,1,0.5,3000\n"
    )
    assert sample == TelemetrySample(
        time_s=0,
        velocity_mps=(10, 0.5, 0),
        yaw_rad=pi,
        position_m=(1, 2, 0),
        throttle=0.5,
        brake=0.25,
        handbrake=1,
        damage=900,
        interruption=Interruption.PAUSE,
    )
    assert warnings == ["These columns were not used: rpm."]


def test_an_imu_row_is_converted_to_si_and_skipped_if_not_finite(read):
    samples, warnings = read(
        "time_ms,ax_g,ay_mps2,az_g,gx_dps,gy_radps,gz (°/s)\n0,nan,0,1,0,0,0\n5,2,3,1,180,1,-90\n"
    )
    force, rates = (2 * 9.80665, 3, 9.80665), (pi, 1, -pi / 2)
    assert samples == [ImuSample(time_s=0, specific_force_mps2=force, rates_radps=rates)]
    assert "non-finite" in warnings[0]


def test_what_the_estimator_rejects_is_passed_on_to_it(read):
    samples, _ = read(HEADER + "0,NaN,0,0\n5,,0,0\n")
    assert [(s.time_s, isnan(s.velocity_mps[0]), s.interruption) for s in samples] == [
        (0, True, None),
        (5, True, None),
    ]


@pytest.mark.parametrize("cut", range(2, 21))
def test_a_file_cut_anywhere_in_its_last_row_is_read_up_to_that_row(read, cut):
    samples, warnings = read(CLEAN[:-cut])
    assert samples == EXPECTED[:2]
    assert warnings == ["recording is cut short, and was read up to the cut."]


def test_a_gzip_file_cut_short_is_read_up_to_the_cut(read):
    packed = gzip.compress((HEADER + "".join(f"{i},{i}.5,0,0.25\n" for i in range(3000))).encode())
    samples, warnings = read(packed[: len(packed) // 2])
    assert 1000 < len(samples) < 2000
    assert all(s.velocity_mps[0] == s.time_s + 0.5 and s.yaw_rad == 0.25 for s in samples)
    assert "cut short" in warnings[0]


REFUSALS = {
    "is empty": "",
    "holds no samples": HEADER,
    "no known format: it starts with 'a,b'": "a,b\n1,2\n",
    "'vx' has no unit.*vx_mps or vx_cmps or vx_kmh": CLEAN.replace("vx_mps", "vx"),
    "no yaw column": "time_s,vx_mps,vy_mps\n0,0,0\n",
    "two columns for vx": "time_s,vx_mps,vx_kmh,vy_mps,yaw_rad\n0,0,0,0,0\n",
    "line 3: 'fast' under 'vx_mps' is not a number": CLEAN.replace("1234.50", "fast"),
    "decimal comma or a thousands separator": HEADER.replace(",", ";") + "0;1,234;0;0\n",
    "decimal mark '.', where other rows have ','": GERMAN.replace("3,00", "3.00"),
    "line 2: 8 cells.*semicolons": CLEAN.replace(".", ","),
    "line 3: 3 cells": CLEAN.replace("1234.50,", ""),
    "runs backwards, from 11.000 s to 2.000 s": CLEAN + "2.00,0,0,0\n",
    "the limit is 24": CLEAN + "90000,0,0,0\n",
    "the limit is 50,000 a second": HEADER + "".join(f"{i}e-6,0,0,0\n" for i in range(2001)),
    "line 5: longer than the limit": CLEAN + "1" * 70_000,
    "lines with no data after line 4": CLEAN + "\n" * 10_002 + "12,0,0,0\n",
    "100,000 rows running with no new time": HEADER + "0,0,0,0\n" * 100_002,
    "can't be unpacked": b"\x1f\x8b" + bytes(40),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_cannot_be_read_is_refused_with_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSALS[cause])


def test_a_file_that_unpacks_out_of_all_proportion_is_refused(read):
    with pytest.raises(InputError, match="500 times the packed size"):
        read(gzip.compress(CLEAN.encode() + (b"#" * 60_000 + b"\n") * 400))


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"lap\.csv does not exist"):
        open_recording(tmp_path / "lap.csv")
    with pytest.raises(InputError, match="is empty"):
        open_recording(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_settings_file_reads_the_same_in_any_encoding(tmp_path, encoding):
    (tmp_path / "rig.toml").write_bytes("# 30° à €5\r\nx = 1\r\n".encode(encoding))
    assert read_text(tmp_path / "rig.toml") == "# 30° à €5\nx = 1\n"


def test_a_settings_file_has_a_size_limit(tmp_path):
    (tmp_path / "rig.toml").write_bytes(b" " * (2**20 + 1))
    with pytest.raises(InputError, match="over 1 MiB"):
        read_text(tmp_path / "rig.toml")
