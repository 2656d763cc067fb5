"""The block of shared memory from which OpenXR-MotionCompensation reads a rig's pose."""

import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from math import degrees
from pathlib import Path
from struct import Struct

from seatloop import rotations
from seatloop.errors import SeatloopError
from seatloop.profile import Profile
from seatloop.reference.cueing import Pose
from seatloop.rig.payload import head_from_pivot_m

BLOCK_NAME = r"Local\motionRigPose"
BLOCK_BYTES = 4096  # what the motionPose driver maps

_POSE = Struct("<6d")


def packed(pose: Pose) -> bytes:
    """Sway to the right, surge and heave in the tilted rig's axes; yaw, roll, and pitch nose up."""
    x, y, z, roll, pitch, yaw = pose
    to_rig = rotations.transpose(rotations.from_angles(roll, pitch, yaw))
    forward, left, up = rotations.rotate(to_rig, (x, y, z))
    return _POSE.pack(-left, forward, up, degrees(yaw), degrees(roll), -degrees(pitch))


class Block:
    def __init__(self, memory: mmap.mmap, ahead_s: float) -> None:
        self.ahead_s = ahead_s
        self._memory = memory

    def write(self, pose: Pose) -> None:
        """In one copy, as the block has no lock."""
        self._memory[: _POSE.size] = packed(pose)


@contextmanager
def open_block(path: Path | None, ahead_s: float) -> Iterator[Block]:
    """By its name, or else in the file at `path`."""
    with _in_file(path) if path else _by_name() as memory:
        yield Block(memory, ahead_s)


def reader_settings(profile: Profile) -> str:
    """The offsets lead from the headset to the point that the pose is about, in centimetres."""
    forward, left, up = (round(100 * metres, 1) + 0.0 for metres in head_from_pivot_m(profile))
    return (
        "Put these in %LOCALAPPDATA%\\OpenXR-MotionCompensation\\OpenXR-MotionCompensation.ini. "
        "The offsets are for a headset at payload.head_mm.\n"
        "[tracker]\ntype = flypt\n"
        f"offset_forward = {0.0 - forward:g}\noffset_down = {up:g}\noffset_right = {left:g}\n"
        "[translation_filter]\nstrength = 0\n"
        "[rotation_filter]\nstrength = 0"
    )


def _by_name() -> mmap.mmap:
    if sys.platform != "win32":
        raise SeatloopError(
            "--vr writes a block that has a name, as only Windows allows. Give --vr-map FILE to "
            "write it to a file."
        )
    try:
        return mmap.mmap(-1, BLOCK_BYTES, BLOCK_NAME)
    except OSError as error:
        raise SeatloopError(
            f"Can't write {BLOCK_NAME}: {error.strerror}. Close the game, and any other motion "
            "software that writes it. Then start seatloop first."
        ) from error


def _in_file(path: Path) -> mmap.mmap:
    try:
        with path.open("a+b") as file:
            file.seek(0)
            content = file.read(BLOCK_BYTES + 1)
            if len(content) not in (0, BLOCK_BYTES) or any(content[_POSE.size :]):
                raise SeatloopError(
                    f"{path} holds something other than a pose, and was left as it is. Give "
                    "--vr-map a new file."
                )
            file.write(bytes(BLOCK_BYTES - len(content)))
            file.flush()
            return mmap.mmap(file.fileno(), BLOCK_BYTES)
    except OSError as error:
        raise SeatloopError(
            f"Can't write {path}: {error.strerror}. Give --vr-map a file in a folder of yours."
        ) from error
