"""The end of a park with motors, as docs/safety.md has it under "Letting a load down"."""

import numpy as np
import pytest
from pytest import approx

from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.closed_loop import ClosedLoop
from support.twins import FirmwareTwin, ReferenceTwin, profile_with

RATE_HZ = 250
QUICK = (f"board.rate_hz={RATE_HZ}", "safety.settle_s=0.2")


class Shadowed(FirmwareTwin):
    """The reference is told when the firmware's motors are down, as it is by a tick's report."""

    def __init__(self, *overrides):
        profile = profile_with(*QUICK, *overrides, rig="seat-mover-wiper")
        super().__init__(profile, Source.AXES)
        self.reference = ReferenceTwin(profile, Source.AXES)

    def tick(self, sample=None, **inputs):
        super().tick(sample, **inputs)
        self.reference.pots = self.pots
        self.reference.tick(sample, **inputs, flags=self.get("inputs")[0] & wire.NOT_READY)
        assert self.state is self.reference.state
        assert self.duties == approx(self.reference.duties, abs=0.01)


def parked(load_duty):
    """Motor 1's shaft in degrees, on each tick from the end of the settling until it is let go."""
    loop = ClosedLoop(Shadowed(f"plant.load_duty={load_duty}"))
    loop.run(1)  # it sags
    loop.tick(command=wire.ARM)
    loop.run(2)
    loop.tick(command=wire.PARK)
    loop.run(1.2)
    loop.shafts.clear()
    while loop.twin.driving:
        assert loop.twin.time_s < 20
        loop.tick()
    assert (loop.twin.state, loop.twin.reason) == (State.DISARMED, wire.PARKED)
    return np.array(loop.shafts)


@pytest.mark.slow
@pytest.mark.parametrize("load_duty", [0.3, -0.12])
def test_a_load_sinks_slowly_and_is_let_go_once_it_has_stood_on_its_stop(load_duty):
    shaft_deg = parked(load_duty)
    assert -np.sign(load_duty) * shaft_deg[-1] > 1.5 * 45
    # A 60 mm crank, 200 mm from the centre line, rolls the seat by 0.3 of its own angle.
    fastest_dps = np.abs(shaft_deg[RATE_HZ // 2 :] - shaft_deg[: -RATE_HZ // 2]).max() * 2
    assert 2 < 0.3 * fastest_dps < 4.3
    stood_s = np.argmax(np.abs(shaft_deg[::-1] - shaft_deg[-1]) > 0.5) / RATE_HZ
    assert 0.3 < stood_s < 0.8


@pytest.mark.slow
def test_a_balanced_seat_stays_level_and_is_soon_let_go():
    shaft_deg = parked(0)
    assert np.abs(shaft_deg).max() < 1
    assert 0.4 <= len(shaft_deg) / RATE_HZ < 1
