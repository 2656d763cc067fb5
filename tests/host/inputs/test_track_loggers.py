"""What track-day loggers write, for a car that brakes and then turns left through south."""

import zlib
from datetime import UTC, datetime, timedelta
from math import cos, degrees, radians, remainder, sin

import pytest
from pytest import approx

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from support.captures import G
from support.exports import VBOX, motec_ld, zipped
from support.findings import findings
from support.recordings import field_case

BRAKING_G, CORNERING_G = 0.6, 1.1
METRE_DEG = degrees(1 / 6_371_000)


def drive(rate_hz):
    """Rows of time, speed, forward and left in g, bearing, latitude and longitude."""
    rows, speed, bearing, latitude, longitude = [], 35.0, radians(215), 52.0, -1.0
    for time_s in (n / rate_hz for n in range(10 * rate_hz)):
        forward, left = -BRAKING_G * (2 <= time_s < 4), CORNERING_G * (5 <= time_s < 9)
        rows.append((time_s, speed, forward, left, degrees(bearing), latitude, longitude))
        latitude += speed * cos(bearing) / rate_hz * METRE_DEG
        longitude += speed * sin(bearing) / rate_hz * METRE_DEG / cos(radians(latitude))
        speed, bearing = speed + forward * G / rate_hz, bearing - left * G / speed / rate_hz
    return rows


def lines(*parts):
    """Of text, and of rows."""
    return "".join(
        part if isinstance(part, str) else "".join(",".join(map(str, row)) + "\n" for row in part)
        for part in parts
    )


@pytest.fixture
def read(tmp_path):
    def read(content, name="log", **columns):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        opened = open_recording(path, columns=columns)
        return list(opened.samples()), " ".join(opened.warnings)

    return read


def assert_the_drive(samples):
    assert not any(sample.interruption for sample in samples) and not findings(samples).crashes
    assert samples[-1].time_s == approx(10, abs=1.01)
    for time_s, expected in ((3, (-BRAKING_G, 0)), (6.5, (0, CORNERING_G)), (7, (0, CORNERING_G))):
        sample = min(samples, key=lambda each: abs(each.time_s - time_s))
        assert [part / G for part in sample.acceleration_mps2[:2]] == approx(expected, abs=0.03)
    assert samples[0].forward_speed_mps == approx(35, abs=0.1)


def trackaddict(unit="Km/h", per_mps=3.6):
    rows = drive(20)
    cells = [
        (t, int(n % 20 == 0), rows[n - n % 20][1] * per_mps, rows[n - n % 20][4], left, f, 0, 0)
        for n, (t, _, f, left, *_) in enumerate(rows)
    ]
    header = f'"Time","GPS_Update","Speed ({unit})","Heading","Accel X","Accel Y","Accel Z",'
    top = f'# RaceRender Data: TrackAddict 4.8\n{header}"Brake (calculated)"\n'
    return lines(top, cells[:70], "# Lap 0: 00:00:03.500\n", cells[70:])


@pytest.mark.parametrize("unit", [("Km/h", 3.6), ("MPH", 1 / 0.44704)])
@pytest.mark.parametrize("columns", [{}, {"longitudinal": "Accel Y:g", "lateral": "Accel X"}])
def test_trackaddict(read, unit, columns):
    samples, _ = read(trackaddict(*unit), **columns)
    assert_the_drive(samples)
    assert findings(samples).braking_g == approx(BRAKING_G)


@pytest.mark.parametrize(("rate_hz", "fix_hz"), [(20, 10), (100, 10), (50, 25)])
@pytest.mark.parametrize("has_lateral", [True, False])
def test_aims_heading_is_interpolated_straight_across_south(read, rate_hz, fix_hz, has_lateral):
    rows, every, cells = drive(rate_hz), rate_hz // fix_hz, []
    for n, (t, speed, forward, left, *_) in enumerate(rows[:-every]):
        early, late = (remainder(rows[n - n % every + k][4], 360) for k in (0, every))
        heading = early + (late - early) * (n % every) / every
        cells.append((t, speed * 3.6, forward, heading, *[-left] * has_lateral))
    header = '"Time","GPS Speed","GPS LonAcc","GPS Heading"' + ',"GPS LatAcc"' * has_lateral
    top = f'"Format","AiM CSV File"\n\n{header}\ns,km/h,g,deg{",g" * has_lateral}\n\n'
    samples, warnings = read(lines(top, cells))
    assert_the_drive(samples)
    assert "can't confirm" not in warnings
    assert findings(samples).cornering_g == approx(CORNERING_G, abs=0.05)


def test_aims_gyro_is_positive_to_the_right(read):
    cells = [(t, v, degrees(-left * G / v)) for t, v, _, left, *_ in drive(20)]
    assert_the_drive(read(lines("Time,GPS Speed,GPS Gyro\ns,m/s,deg/s\n", cells))[0])


def racebox(axes=lambda forward, left: (forward, -left), per_mps=3.6, names="GForceX,GForceY"):
    start = datetime(2026, 12, 31, 23, 59, 55, tzinfo=UTC)
    cells = [
        (
            (start + timedelta(seconds=t)).isoformat(timespec="milliseconds")[:-6] + "Z",
            *(f"{each:.7f}" for each in place),
            v * per_mps,
            *axes(forward, left),
            1.0,
        )
        for t, v, forward, left, _, *place in drive(25)
    ]
    return lines(f"Format,RaceBox CSV\n\nTime,Latitude,Longitude,Speed,{names},GForceZ\n", cells)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({}, ""),
        ({"axes": lambda forward, left: (-forward, left)}, ""),
        ({"axes": lambda forward, left: (left, forward)}, "mounted askew"),
        ({"axes": lambda forward, _: (forward, 40), "names": "GForceX,LeanAngle"}, "derived"),
        ({"per_mps": 1 / 0.44704}, "in mph"),
        ({"per_mps": 1}, "in m/s"),
    ],
)
def test_racebox_however_it_is_mounted_and_set(read, options, warning):
    samples, warnings = read(racebox(**options))
    assert_the_drive(samples)
    assert warning in warnings and bool(warning) == bool(warnings)


@pytest.mark.parametrize("rate_hz", [1, 25])
@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%S.%f+02:00",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%H:%M:%S.%f",
    ],
)
def test_dates_are_times_even_past_midnight(read, form, rate_hz):
    start = datetime(2026, 2, 28, 23, 59, 55)
    cells = [((start + timedelta(seconds=t)).strftime(form), *r[:3]) for t, *r in drive(rate_hz)]
    assert_the_drive(read(lines("timestamp,speed_mps,lon_acc_g,lat_g\n", cells))[0])


@pytest.mark.parametrize("latitude", ["N52 01.2", 520120000])
def test_positions_in_a_form_that_is_unknown_are_left_out(read, latitude):
    cells = [(*row[:4], latitude, -row[6]) for row in drive(20)]
    assert_the_drive(read(lines("time_s,speed_mps,lon_acc_g,lat_g,Latitude,Longitude\n", cells))[0])


def vbox(start_s, names, values, unit="kmh", per_mps=3.6):
    rows = []
    for t, v, forward, left, bearing, *_ in drive(20):
        minutes, seconds = divmod((start_s + t) % 86400, 60)
        clock = f"{minutes // 60:02.0f}{minutes % 60:02.0f}{seconds:05.2f}"
        cells = (f"{value:+08.3f}" for value in (v * per_mps, bearing, *values(forward, left)))
        rows.append(" ".join(["012", clock, *cells]) + "\r\n")
    header = f"satellites\ntime\nvelocity {unit}\nheading\nlong accel g\nlat accel g\n"
    return lines(
        f"File created on 01/03/2026\n\n[header]\n{header}\n[comments]\n" + "A note\n" * 120,
        f"\n[column names]\nsats time velocity heading {names}\n\n[data]\n",
        *rows,
    )


@pytest.mark.parametrize("start_s", [36_895, 39_597, 86_394])
@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("LongAcc LatAcc", lambda forward, left: (forward, -left)),
        ("LongAcc LatAcc", lambda forward, left: (0.02 * left, -left)),
        ("longacc latacc longacc-calc latacc-calc", lambda forward, left: (0, 0, forward, left)),
        ("longacc latacc", lambda forward, left: (0, 0)),
        ("", lambda forward, left: ()),
    ],
)
def test_vbox_as_a_minute_an_hour_or_a_day_ends(read, start_s, names, values):
    assert_the_drive(read(vbox(start_s, names, values))[0])


def test_vbox_in_knots_and_with_named_columns(read):
    log = vbox(55, "A B", lambda forward, left: (forward, left), "knots", 3600 / 1852)
    samples, warnings = read(log, longitudinal="A:g", lateral="B:g")
    assert_the_drive(samples)
    assert "derived" not in warnings


def motec(lateral="G Force Lat", *stored):
    return motec_ld(
        [
            ("Engine Temp", "C", 1, [90] * 10),
            ("Ground Speed", "km/h", 10, [row[1] * 3.6 for row in drive(10)], 3, "h", 100, 1, 1, 1),
            ("G Force Long", "m/s/s", 50, [row[2] * G for row in drive(50)], *stored),
            (lateral, "G", 25, [row[3] for row in drive(25)], *stored),
        ]
    )


@pytest.mark.parametrize(
    "stored", [(), (3, "h", 0, 1, 1, 3), (5, "i", -1, 2, 7, 4), (7, "e", 0, 1, 1, 0)]
)
def test_motecs_own_file_with_a_rate_and_a_scale_for_each_channel(read, stored):
    assert_the_drive(read(motec("G Force Lat", *stored))[0])


def test_a_motec_channel_can_be_named(read):
    assert_the_drive(read(motec("Quer"), lateral="Quer")[0])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a", b"<hCNF\0\0" + bytes(99), "AiM .xrk.*Race Studio.*CSV"),
        ("a", zlib.compress(b"<hCNF\0\0" + bytes(99)), "AiM .xrk or .xrz"),
        ("a.drk", b"RDX\2" + bytes(99), "AiM .drk.*Race Studio"),
        ("a", bytes(8) + b"DUCK" + bytes(99), "DuckDB.*Le Mans Ultimate.*CSV"),
        ("a", zipped({"workbook.xml": ""}), "Excel workbook.*CSV"),
        ("a.ldx", b"<?xml?>", "Give the .ld file"),
        ("a", bytes(range(256)), "binary file in no known format.*CSV"),
        ("a", motec()[:100], "MoTeC .ld.*cut short.*i2"),
        ("a", motec_ld([("Oil", "C", 1, [1])]), "MoTeC .ld.*no speed.*i2"),
        ("a", motec("G_LAT", 9, "h", 0, 1, 1, 0), "MoTeC .ld.*unknown way.*i2"),
        ("a", VBOX.partition("[data]")[0], r"VBOX.*\[data\]"),
        ("a", VBOX.replace("kmh", "furlongs"), "'velocity furlongs' has no unit"),
        ("a", VBOX.replace("235959.5", "237159.5"), "no time of day"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named_with_its_way_out(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "braking_g", "cornering_g", "time_s", "left_g"),
    [
        ("aim-export.csv", 0.7, 0.9, 5, -0.9),
        ("real-trackaddict.csv", 0.87, 0.94, 4, -0.89),
        ("vbox.vbo", 0.7, 0.9, 5, 0.9),
        ("racebox.csv", 0.7, 0.9, 5, 0.9),
        ("motec.ld", 0.7, 0.9, 0, 0),
    ],
)
def test_the_field_cases(name, braking_g, cornering_g, time_s, left_g):
    samples = list(open_recording(field_case(name, "field-2")).samples())
    found = findings(samples)
    assert (found.braking_g, found.cornering_g) == approx((braking_g, cornering_g), abs=0.01)
    assert not found.crashes and not any(sample.interruption for sample in samples)
    sample = min(samples, key=lambda each: abs(each.time_s - time_s))
    assert sample.acceleration_mps2[1] / G == approx(left_g, abs=0.04)
