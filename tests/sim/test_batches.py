"""A virtual board that takes many steps at once gives what it gives one step at a time."""

import pytest

from support.checks import bends, checked


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "imu"), [("seat-mover", "mpu6050"), ("stewart", "icm42688p"), ("four-post", "lsm6ds3")]
)
def test_a_check_writes_the_same_trace(tmp_path, rig, imu):
    def trace(name, is_watched):
        folder, batches = tmp_path / name, []

        def count_reads(plant):
            read = plant.imu.read_at_each
            plant.imu.read_at_each = lambda *burst: batches.append(len(burst[2])) or read(*burst)
            if is_watched:  # and then no step may be skipped
                plant.watchers.append(lambda _: None)

        folder.mkdir()
        options = {"rig": rig, "url": f"sim://?imu={imu}", "spoil": count_reads}
        checked(folder, bends(1), "board.rate_hz=1000", **options)
        assert max(batches) == (1 if is_watched else 20)
        return (folder / "trace.csv").read_text().splitlines()[:250]

    assert trace("batched", False) == trace("stepped", True)
