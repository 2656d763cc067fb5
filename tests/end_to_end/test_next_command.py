"""A board on a serial port outlives the command that used it."""

import pytest

from support.commands import seatloop, served


@pytest.mark.slow
def test_a_check_that_ended_well_is_not_reported_as_a_lost_link(tmp_path):
    with served() as port:
        for out in ("first", "second"):
            options = ("--port", port, "--arm", "--set=link.timeout_s=1", "--set=safety.ramp_s=2")
            result = seatloop("check", "car:slalom", "--end", 3, *options, "--out", tmp_path / out)
            assert result.returncode == 0, result.stdout + result.stderr
    assert "last run ended in a stop" not in result.stderr
