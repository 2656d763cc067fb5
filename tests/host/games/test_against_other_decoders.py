"""Layouts, checked against decoders that other people wrote."""

from math import asin

import pytest

from seatloop.games.settings import shipped_settings
from support.captures import G, decode, real_packets

F1_PACKAGES = {
    2020: "f1_2020_telemetry.packets",
    2021: "telemetry_f1_2021.packets",
    2022: "f1_22_telemetry.packets",
    2023: "f1_23_telemetry.packets",
    2025: "f1.packets",
}


class Fields:
    """Reaches a structure's fields whichever way its package spells them."""

    def __init__(self, structure):
        names = {n.removeprefix("m_").replace("_", "").lower(): n for n, _ in structure._fields_}
        vars(self).update(structure=structure, names=names)

    def __getattr__(self, name):
        return getattr(self.structure, self.names[name.replace("_", "")])

    def __setattr__(self, name, value):
        setattr(self.structure, self.names[name.replace("_", "")], value)


def f1_classes(year):
    package = pytest.importorskip(F1_PACKAGES[year])
    suffix = "_V1" if year == 2020 else ""
    return [getattr(package, f"Packet{name}Data{suffix}") for name in ("Motion", "CarTelemetry")]


@pytest.mark.parametrize("year", F1_PACKAGES)
def test_f1_packets_built_by_another_package_read_back(year):
    motion, telemetry = (Fields(packet_class()) for packet_class in f1_classes(year))
    for packet, packet_id in ((motion, 0), (telemetry, 6)):
        header = Fields(packet.header)
        header.packet_format, header.packet_id, header.player_car_index = year, packet_id, 19
    car, pedals = Fields(motion.car_motion_data[19]), Fields(telemetry.car_telemetry_data[19])
    car.world_forward_dir_z, car.world_right_dir_x, car.world_velocity_z = 32767, -32767, 50
    car.g_force_longitudinal, car.g_force_lateral, car.g_force_vertical = -3, 2, 1
    pedals.throttle, pedals.brake = 0.25, 0.75
    [sample], _ = decode("f1", [(0, bytes(telemetry.structure)), (0, bytes(motion.structure))])
    assert sample.acceleration_mps2 == pytest.approx((-3 * G, 2 * G, G))
    assert (sample.forward_speed_mps, sample.throttle, sample.brake) == (50, 0.25, 0.75)


@pytest.mark.parametrize("year", [2020, 2022, 2023])
def test_real_f1_packets_give_the_attitude_and_g_that_another_package_reads(year):
    motion_class, _ = f1_classes(year)
    packets = real_packets(f"f1-{year}-single-packets.pcap")
    [packet] = [packet for _, packet in packets if len(packet) in (1464, 1349)]
    motion = Fields(motion_class.from_buffer_copy(packet))
    car = Fields(motion.car_motion_data[Fields(motion.header).player_car_index])
    [sample], counts = decode("f1", packets)
    assert counts.junk == 0
    # Our angles come from the packet's direction vectors, and theirs from its angle fields. In
    # F1 2020 the pitch field disagrees with the game's own vector, for every car.
    pitch = -asin(car.world_forward_dir_y / 32767) if year == 2020 else car.pitch
    angles = (sample.roll_rad, sample.pitch_rad, sample.yaw_rad)
    assert angles == pytest.approx((car.roll, pitch, car.yaw), abs=0.002)
    expected_g = (car.g_force_longitudinal, car.g_force_lateral, car.g_force_vertical)
    assert [a / G for a in sample.acceleration_mps2] == pytest.approx(expected_g)
    position = (car.world_position_z, car.world_position_x, car.world_position_y)
    assert sample.position_m == position


@pytest.mark.parametrize(
    ("options", "told"), [(0, False), (0xFF, False), (0x1FF, False), (0x1C, True), (0x3D, True)]
)
def test_outsim_and_outgauge_built_by_lfs_insim_read_back(options, told):
    lfs = pytest.importorskip("lfs_insim.packets")
    motion = {
        "Heading": 0.5,
        "Pitch": 0.25,
        "Roll": 0.125,
        "Vel": lfs.Vector(X=1, Y=2, Z=3),
        "Pos": lfs.Vec(X=65536, Y=-131072, Z=0),
    }
    if options:
        blocks = {
            0x2: {"ID": 1},
            0x4: {"Time": 10},
            0x8: {"OSMain": lfs.OutSimMain(**motion)},
            0x10: {"OSInputs": lfs.OutSimInputs(Throttle=0.5, Brake=0.25)},
            0x20: {"Gear": 2, "EngineAngVel": 1, "MaxTorqueAtVel": 1},
            0x40: {"CurrentLapDist": 1, "IndexedDistance": 1},
            0x80: {"OSWheels": [lfs.OutSimWheel()] * 4},
            0x100: {"SteerTorque": 1},
        }
        parts = {k: v for bit, block in blocks.items() if options & bit for k, v in block.items()}
        packets = [lfs.OutSimPack2(OSOpts=options, **parts).pack()]
    else:
        gauge = lfs.OutGaugePack(Throttle=0.5, Brake=0.25)
        packets = [gauge.pack(), lfs.OutSimPack(Time=10, ID=1, **motion).pack()]
    settings = shipped_settings("lfs").model_copy(update={"outsim_options": told and options})
    [sample], _ = decode("lfs", [(0, packet) for packet in packets], settings)
    assert (sample.velocity_mps, sample.position_m) == ((2, -1, 3), (-2, -1, 0))
    assert (sample.roll_rad, sample.pitch_rad, sample.yaw_rad) == (0.125, -0.25, 0.5)
    assert (sample.throttle, sample.brake) == (0.5, 0.25)
