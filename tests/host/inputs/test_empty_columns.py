"""A logger writes a sensor's columns whether or not it has the sensor."""

import pytest

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from support.exports import FORZA

OWN = "time_s,ax_mps2,ay_mps2,az_mps2,gx_radps,gy_radps,gz_radps"
PHYPHOX = ",".join(
    ["Time (s)", *(f"Acceleration {axis} (m/s^2)" for axis in "xyz")]
    + [f"Gyroscope {axis} (rad/s)" for axis in "xyz"]
)


def table(path, header, cells):
    path.write_text("".join([f"{header}\n", *(f"{step / 100},{cells}\n" for step in range(9))]))
    return path


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0,0,9.8,,,", "gyroscope columns .*: gx_radps, gy_radps, gz_radps. .*remove them"),
        ("0,0,9.8,0,NaN,0", r"gyroscope columns .*: gy_radps\. "),
        ("0,,9.8,0,0,0", r"accelerometer columns .*: ay_mps2\. "),
    ],
)
def test_columns_that_are_never_filled_are_named(tmp_path, cells, expected):
    with pytest.raises(InputError, match=expected):
        open_recording(table(tmp_path / "imu.csv", OWN, cells))


def test_a_phone_with_empty_gyroscope_columns_is_said_to_have_none(tmp_path):
    table(tmp_path / "TotalAcceleration.csv", "seconds_elapsed,x,y,z", "0,0,9.8")
    table(tmp_path / "Gyroscope.csv", "seconds_elapsed,x,y,z", ",,")
    for path in (tmp_path, table(tmp_path / "Raw Data.csv", PHYPHOX, "0,0,9.8,,,")):
        recording = open_recording(path)
        assert [sample.rates_radps for sample in recording.samples()] == [(0, 0, 0)] * 9
        assert "no gyroscope data" in " ".join(recording.warnings)


def test_a_cars_empty_column_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no number in any row: vy_mps\. "):
        open_recording(table(tmp_path / "own.csv", "time_s,vx_mps,vy_mps,yaw_rad", "1,,0"))
    (tmp_path / "forza.csv").write_text(FORZA.replace(",0\n", ",\n"))
    with pytest.raises(InputError, match=r"no number in any row: roll\. "):
        open_recording(tmp_path / "forza.csv")
