"""The pose that a drive writes for VR, against that of the simulated rig."""

import mmap
import struct
from dataclasses import dataclass, field

import numpy as np

from seatloop.drive.playback import Playback
from seatloop.drive.vr import BLOCK_BYTES, Block
from seatloop.ticks.states import State
from support.driving import stepped


def angles_deg(block):
    """Roll, pitch and yaw, as seatloop signs them."""
    _, _, _, yaw, roll, nose_up = struct.unpack_from("<6d", block)
    return roll, -nose_up, yaw


@dataclass
class Watch:
    """A row for each millisecond. Angles are in degrees."""

    written: list = field(default_factory=list)
    true: list = field(default_factory=list)
    commanded: list = field(default_factory=list)
    heights_mm: list = field(default_factory=list)
    """Written, and true."""

    def error_deg(self, rows, later_ms=0, part=slice(None)):
        """The RMS size of the rotation from these rows to the true ones."""
        errors = np.subtract(rows[: len(rows) - later_ms], self.true[later_ms:])[part]
        return float(np.sqrt(np.mean(np.sum(errors**2, axis=1))))


def watching(bench, memory):
    watch = Watch()

    def look(plant):
        watch.written.append(angles_deg(memory))
        watch.true.append(np.degrees(plant.platform.pose[3:]))
        watch.commanded.append(np.degrees(bench.run.comparison.reference.pose[3:]))
        watch.heights_mm.append((struct.unpack_from("<3d", memory)[2], plant.platform.pose[2]))

    bench.plant.watchers.append(look)
    return watch


def driven_with_vr(recording, profile, folder, seconds, *, url="sim://", ahead_s=0.0, world=None):
    """`world` is the profile of the rig as it really is. The watch starts once it is running."""
    with (
        mmap.mmap(-1, BLOCK_BYTES) as memory,
        stepped(
            Playback(recording, profile), folder, url=url, world=world, vr=Block(memory, ahead_s)
        ) as bench,
    ):
        bench.start().until(lambda: bench.session.state is State.RUNNING)
        watch = watching(bench, memory)
        bench.wait(seconds)
        assert bench.session.state in (State.RUNNING, State.HOLDING), bench.run.stops
    return watch
