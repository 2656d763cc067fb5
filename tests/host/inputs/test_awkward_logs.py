"""Logs of a car whose motion is known, spoilt in the ways that real ones are."""

import random
import struct
from math import degrees, radians

import pytest
from pytest import approx

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from seatloop.rotations import IDENTITY, from_angles, product, rotate, transpose
from support.captures import G
from support.exports import zipped
from support.findings import findings

BRAKING_G, CORNERING_G = 0.7, 0.9


def drive(rate_hz=50, turns=True):
    """Rows of time, speed, forward and left in g, and heading: it brakes, and then turns left."""
    rows, speed, heading = [], 32.0, 0.0
    for step in range(round(12 * rate_hz)):
        time_s = step / rate_hz
        forward, left = -BRAKING_G * (3 <= time_s < 5), CORNERING_G * (7 <= time_s < 10) * turns
        rows.append((time_s, speed, forward, left, heading))
        speed, heading = speed + forward * G / rate_hz, heading + left * G / speed / rate_hz
    return rows


def table(header, rows):
    cells = (",".join(f"{c:.5f}" if isinstance(c, float) else str(c) for c in row) for row in rows)
    return "\n".join([header, *cells, ""])


@pytest.fixture
def read(tmp_path):
    def read(content, **columns):
        (path := tmp_path / "log").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        opened = open_recording(path, columns=columns)
        return list(opened.samples()), " ".join(opened.warnings)

    return read


def at(samples, time_s):
    """The forward and leftward push, in g."""
    sample = min(samples, key=lambda each: abs(each.time_s - time_s))
    push = getattr(sample, "specific_force_mps2", None) or sample.acceleration_mps2
    return push[0] / G, push[1] / G


def assert_the_drive(samples, turns=True):
    expected = (-BRAKING_G, 0, 0, CORNERING_G * turns)
    assert (*at(samples, 4), *at(samples, 8)) == approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "Time,Ground Speed,G Force Long,G Force Lat\ns,km/h,G,G",
            lambda t, v, f, s, h: (t, v * 3.6, f, s),
        ),
        (
            "Time,SPEED,G_LON,G_LAT\ns,mph,m/s2,m/s2",
            lambda t, v, f, s, h: (t, v / 0.44704, f * G, s * G),
        ),
        ("Time,Speed,LonAcc,LatAcc\ns,m/s,G,G", lambda t, v, f, s, h: (t, v, f, -s)),
        ("Time (ms),Long Accel (g),Lat Accel (g)", lambda t, v, f, s, h: (t * 1000, f, s)),
        ("time_s,speed_mps,bearing_deg", lambda t, v, f, s, h: (t, v, -degrees(h - 0.3) % 360)),
        ("time_s,speed_mps,yaw_rate_radps", lambda t, v, f, s, h: (t, v, s * G / v)),
        # Both signs are reversed, which the speed and the heading show.
        (
            "Time,GPS Speed,GPS LonAcc,GPS LatAcc,GPS Heading\ns,m/s,g,g,deg",
            lambda t, v, f, s, h: (t, v, -f, -s, -degrees(h) % 360),
        ),
    ],
)
def test_a_loggers_channels_are_found_by_name_or_derived(read, header, row):
    assert_the_drive(read(table(header, (row(*each) for each in drive())))[0])


def test_a_sign_that_is_a_guess_is_said_to_be_one_and_the_advice_reverses_it(read):
    log = table("Time,G Force Long,G Force Lat\ns,G,G", ((t, f, -s) for t, _, f, s, _ in drive()))
    assert '--column "lateral=-G Force Lat"' in read(log)[1]
    samples, warnings = read(log, lateral="-G Force Lat")
    assert_the_drive(samples)
    assert not warnings


STRANGE = table("Zeit,Quer (m/s²),Längs", ((t * 1000, -s * G, f) for t, _, f, s, _ in drive()))
NAMED = {"time": "Zeit:ms", "lateral": "-Quer (m/s²)", "longitudinal": "längs:g"}


def test_the_user_names_the_columns_of_any_other_table(read):
    assert_the_drive(read(STRANGE, **NAMED)[0])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "no known format.*--column"),
        (NAMED | {"time": "Zeit"}, "'Zeit' has no unit"),
        (NAMED | {"time": "Zeit:min"}, "'min' is not a unit of time. Its units are: s, ms"),
        (NAMED | {"time": "Uhr:s"}, "no column 'Uhr'. It has: Zeit, Quer"),
        (NAMED | {"sideways": "Quer"}, "no channel 'sideways'. Choose from time"),
        ({"time": "Zeit:ms"}, "no row of headers with enough channels"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(read, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(STRANGE, **columns)


def test_an_empty_column_is_derived_if_it_can_be_and_named_either_way(read):
    rows = [(t, v, f, "", -h) for t, v, f, _, h in drive()]
    samples, warnings = read(table("time_s,speed_mps,G_LON (g),G_LAT (g),bearing_rad", rows))
    assert_the_drive(samples)
    assert "G_LAT (g) column is empty" in warnings
    with pytest.raises(InputError, match=r"G_LAT \(g\) column is empty.*without a bearing"):
        read(table("time_s,speed_mps,G_LON (g),G_LAT (g)", (row[:4] for row in rows)))


def test_gps_that_is_held_between_fixes_is_not_a_staircase(read):
    rows = drive()
    held = [(t, *rows[n - n % 25][1::3]) for n, (t, *_) in enumerate(rows)]
    assert_the_drive(read(table("time_s,speed_mps,yaw_rad", held))[0])


@pytest.mark.parametrize("rate_hz", [1, 2, 5])
def test_a_slow_log_moves_the_rig_and_says_what_it_cannot_show(read, rate_hz):
    samples, warnings = read(
        table("time_s,speed_mps,lon_acc_g,lat_g", (r[:4] for r in drive(rate_hz)))
    )
    assert findings(samples).cornering_g == approx(CORNERING_G)
    assert f"At {rate_hz} Hz, the log is too slow" in warnings


def test_a_log_that_is_slower_still_is_refused(read):
    with pytest.raises(InputError, match=r"too slow: its rows are 20 s apart, and the most is 2"):
        read(table("time_s,lon_acc_g,lat_g", ((t * 1000, f, s) for t, _, f, s, _ in drive())))


def test_a_loggers_hole_is_a_gap_that_no_derivative_spans(read):
    rows = [(t, v, h) for t, v, _, _, h in drive() if not 2.5 < t < 6]
    samples, warnings = read(table("time_s,speed_mps,yaw_rad", rows))
    assert findings(samples).braking_g == 0
    assert "no samples from 2.50 to 6.00 s" in warnings


@pytest.mark.parametrize("column", [2, 3])
def test_one_wild_row_of_a_logger_is_a_glitch(read, column):
    rows = [list(row[:4]) for row in drive()]
    rows[60][column] = -20.0
    samples, warnings = read(table("time_s,speed_mps,lon_acc_g,lat_g", rows))
    assert not findings(samples).crashes and "at 1.20 s" in warnings


def test_racechronos_own_file_gives_the_drive_from_its_gps(read):
    channels = {
        "1_1": ("q", lambda t, v, h: 1_700_000_000_000 + t * 1000),
        "4_0": ("i", lambda t, v, h: v * 1000),
        "6_0": ("i", lambda t, v, h: -degrees(h) % 360 * 1000),
    }
    files = {
        f"channel_1_300_0_{name}": b"".join(
            struct.pack(f"<{code}", round(value(t, v, h))) for t, v, _, _, h in drive(25)
        )
        for name, (code, value) in channels.items()
    }
    assert_the_drive(read(zipped(files))[0])
    del files["channel_1_300_0_6_0"]
    with pytest.raises(InputError, match="Export it from RaceChrono as CSV v3"):
        read(zipped(files))


@pytest.mark.parametrize("has_angles", [True, False])
def test_a_forza_log_with_short_names(read, has_angles):
    header = (
        "isRaceOn,timestampMS,accel_x,accel_y,accel_z,vel_x,vel_y,vel_z"
        + ",yaw,pitch,roll" * has_angles
    )
    rows = [
        ("true", 5 + round(t * 1000), -s * G, 0, f * G, 0, 0, v, -h, 0, 0)
        for t, v, f, s, h in drive()
    ]
    # Without a position or a race time, a steady car would look frozen.
    rows = [(*row[:3], n % 2 / 100, *row[4 : 8 + 3 * has_angles]) for n, row in enumerate(rows)]
    samples, warnings = read(table(header, rows))
    assert_the_drive(samples)
    assert ("no angles" in warnings) != has_angles


@pytest.mark.parametrize("has_position", [True, False])
@pytest.mark.parametrize(("game_hz", "poll_hz"), [(30, 60), (20, 100), (2, 20), (60, 100)])
def test_rows_that_a_poll_repeats_do_not_multiply_the_peak(read, game_hz, poll_hz, has_position):
    rows = []
    for poll in range(3 * poll_hz):
        time_s = poll * game_hz // poll_hz / game_hz
        place = (40 * time_s - G * time_s**2 / 2, 0.0)
        rows.append((poll / poll_hz, 40 - G * time_s, 0, 0, *place[: 2 * has_position]))
    samples, warnings = read(
        table("time_s,vx_mps,vy_mps,yaw_rad" + ",x_m,y_m" * has_position, rows)
    )
    assert "Rows repeat" in warnings
    if has_position or poll_hz % game_hz == 0:  # otherwise the game's own step can't be known
        assert findings(samples[poll_hz:-poll_hz]).braking_g == approx(1, abs=0.02)


def test_a_steady_speed_before_a_hit_is_no_repeat(read):
    rows = [(n / 50, 20.0 if n < 30 else 15.0, 0, 0) for n in range(60)]
    samples, warnings = read(table("time_s,vx_mps,vy_mps,yaw_rad", rows))
    assert (findings(samples).delta_vs_mps, warnings) == ([approx(5)], "")


def felt(mounting=IDENTITY, rate_hz=100, turns=True, gravity=1):
    """Rows of time, force and rates, in the axes of a noisy sensor that is turned by `mounting`."""
    chance, to_sensor = random.Random(6), transpose(mounting)
    return [
        [
            t,
            *(
                part + chance.gauss(0, 0.01)
                for part in rotate(to_sensor, (f * G, s * G, gravity * G))
            ),
            *(part + chance.gauss(0, 0.001) for part in rotate(to_sensor, (0, 0, s * G / v))),
        ]
        for t, v, f, s, _ in drive(rate_hz, turns)
    ]


def phyphox(rows):
    def sensor(name, unit, first):
        header = ",".join(["Time (s)", *(f"{name} {axis} ({unit})" for axis in "xyz")])
        return table(header, ((r[0], -r[first + 1], r[first], r[first + 2]) for r in rows))

    return zipped(
        {"a.csv": sensor("Acceleration", "m/s^2", 1), "g.csv": sensor("Gyroscope", "rad/s", 4)}
    )


OURS = "time_s,ax_mps2,ay_mps2,az_mps2,gx_radps,gy_radps,gz_radps"
UPRIGHT = from_angles(0, radians(-90), 0)
LANDSCAPE = product(UPRIGHT, from_angles(0, 0, radians(90)))


@pytest.mark.parametrize(
    "mounting", [UPRIGHT, LANDSCAPE, from_angles(0, -0.8, 0), from_angles(0, 0.3, 0)]
)
def test_a_phone_that_faces_the_driver_is_levelled_by_gravity_alone(read, mounting):
    samples, warnings = read(phyphox(felt(mounting, turns=False)))
    assert_the_drive(samples, turns=False)
    assert "which is a guess" in warnings


@pytest.mark.parametrize(
    "angles", [(0, 0, 1.57), (0, 0, 3.14), (3.14, 0, 0.6), (1, -0.7, 2), (0, 1.57, 0)]
)
def test_with_a_corner_any_mounting_is_found(read, angles):
    samples, warnings = read(phyphox(felt(from_angles(*angles))))
    assert_the_drive(samples)
    assert samples[800].rates_radps[2] > 0.3 and "as its corners show" in warnings


def test_a_phone_that_lies_right_is_left_alone_and_one_that_may_not_is_doubted(read):
    assert read(phyphox(felt()))[1] == ""
    assert "pushed sideways" in read(phyphox(felt(from_angles(0, 0, 1.57), turns=False)))[1]


def test_our_own_columns_are_turned_in_a_car_and_the_user_can_name_them(read):
    log = table(OURS, felt(UPRIGHT))
    assert_the_drive(read(log)[0])
    assert "its +x axis upward, 90 degrees from flat" in read(log)[1]
    named = {"ax": "-az_mps2", "az": "ax_mps2", "gx": "-gz_radps", "gz": "gx_radps"}
    samples, warnings = read(log, **named)
    assert_the_drive(samples)
    assert not warnings


@pytest.mark.parametrize(
    ("header", "per_mps2"),
    [
        ("Time (s),Accelerometer X (g),Accelerometer Y (g),Accelerometer Z (g)", 1 / G),
        ("Time (s),Accelerometer X (m/s^2),Accelerometer Y (m/s^2),Accelerometer Z (m/s^2)", 1),
        ("t,AccX [mg],AccY [mg],AccZ [mg]", 1000 / G),
        ("time,acc_x,acc_y,acc_z", 1),
        ("timestamp,accel_x,accel_y,accel_z", 1 / G),
    ],
)
def test_ordinary_imu_headers_are_read_and_gravity_shows_a_missing_unit(read, header, per_mps2):
    assert_the_drive(
        read(table(header, ((r[0], *(a * per_mps2 for a in r[1:4])) for r in felt())))[0]
    )


@pytest.mark.parametrize(
    ("header", "per_mps2", "cause"),
    [
        ("time_s,acc_x,acc_y,acc_z,a,b,c", 16384 / G, "'acc_x' has no unit.*--column"),
        (
            "time_s,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z",
            1,
            "'gyro_x' has no unit.*gx=gyro_x:radps",
        ),
        (OURS, 1 / G, "reads 0.102 g at its calmest.*unit"),
        (OURS.replace("mps2", "g"), 1, "reads 9.8.? g at its calmest.*unit"),
    ],
)
def test_a_unit_that_is_missing_or_wrong_is_named(read, header, per_mps2, cause):
    with pytest.raises(InputError, match=cause):
        read(table(header, ((r[0], *(a * per_mps2 for a in r[1:])) for r in felt())))


@pytest.mark.parametrize(
    "as_saved",
    [
        str,
        lambda text: "\n" + text.replace(",", ";").replace(".", ",").replace("-", "\N{MINUS SIGN}"),
    ],
)
@pytest.mark.parametrize(
    "clock",
    [float, lambda t: f"11:{41 + (55 + t) // 60:.0f}:{(55 + t) % 60:07.4f}".replace(".", ":")],
)
def test_physics_toolbox_in_each_of_its_forms(read, as_saved, clock):
    rows = [
        (clock(t), -y / G, x / G, z / G, -q, p, r, 0.1, 0.1, 0.1) for t, x, y, z, p, q, r in felt()
    ]
    samples, _ = read(as_saved(table("time,gFx,gFy,gFz,wx,wy,wz,ax,ay,az", rows)))
    assert_the_drive(samples)
    assert samples[800].rates_radps[2] == approx(CORNERING_G * G / (32 - 2 * BRAKING_G * G), 0.02)


def test_a_log_without_gravity_gets_it_back_or_with_no_unit_either_is_refused(read):
    rows = felt(gravity=0)
    samples, warnings = read(table(OURS, rows))
    assert samples[0].specific_force_mps2[2] == approx(G, abs=0.05) and "no gravity" in warnings
    with pytest.raises(InputError, match=r"no gravity.*g-force meter"):
        read(table("time,ax,ay,az", (row[:4] for row in rows)))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("write", [phyphox, lambda rows: table(OURS, rows)])
@pytest.mark.parametrize("column", range(1, 7))
@pytest.mark.parametrize("row", [0, 120])
def test_one_wild_reading_on_any_axis_is_taken_out(read, write, column, row):
    rows = felt()
    clean = read(write(rows))[0]
    rows[row][column] += 17.0
    samples, warnings = read(write(rows))
    assert samples[row].specific_force_mps2 == approx(clean[row].specific_force_mps2, abs=0.05)
    assert samples[row].rates_radps == approx(clean[row].rates_radps, abs=0.01)
    assert f"at {row / 100:.2f} s" in warnings


@pytest.mark.parametrize(("rate_hz", "pulse"), [(100, (-5, -9, -4)), (100, (-6, -6)), (10, (-7,))])
def test_a_real_jolt_is_kept(read, rate_hz, pulse):
    rows = felt(rate_hz=rate_hz)
    for row, size_g in zip(rows[rate_hz:], pulse, strict=False):
        row[1] = size_g * G
    samples, _ = read(table(OURS, rows))
    assert [s.specific_force_mps2[0] / G for s in samples[rate_hz:][: len(pulse)]] == approx(pulse)


@pytest.mark.parametrize("write", [phyphox, lambda rows: table(OURS, rows)])
def test_an_imu_rests_in_a_hole(read, write):
    samples, warnings = read(write([row for row in felt() if not 4 < row[0] < 8]))
    made_up = [sample for sample in samples if 4 < sample.time_s < 8]
    assert [s.time_s for s in made_up] == approx([4.1, 7.9])
    assert [(*s.specific_force_mps2, *s.rates_radps) for s in made_up] == [
        approx((0, 0, G, 0, 0, 0), abs=0.02)
    ] * 2
    assert "no samples from 4.00 to 8.00 s" in warnings
