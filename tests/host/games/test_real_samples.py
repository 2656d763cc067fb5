"""The later games' real captures and maps, against figures that were measured without seatloop."""

import csv
import json
import struct
from functools import cache

import numpy as np
import pytest
from pytest import approx

from seatloop.games.catalogue import make_decoder
from seatloop.inputs import open_recording
from seatloop.rotations import from_angles, rotate, transpose
from support import game_maps
from support.captures import GT7_MASKS, G, accelerations, decode, gt7_cipher, real_packets
from support.findings import findings
from support.game_maps import Content
from support.iracing_writer import real_map
from support.layouts import laid_out
from support.recordings import field_case, recording

LAP, FAST = "gt7-lap-c.pcap", "gt7-fast-tilde.pcap"


def real(name):
    return recording(f"more-games/{name}")


def decrypted(packet):
    return gt7_cipher(packet, struct.unpack_from("<I", packet, 64)[0])


@cache
def gran_turismo(name):
    """The samples, the counts, and the reported surge, sway and heave, as if driven live."""
    arrivals, reported = [], {}
    for time_s, packet in real_packets(name, "more-games"):
        plain = decrypted(packet)
        assert not plain[142] & 1
        sway, heave, surge = struct.unpack_from("<3f", plain, 304)
        reported[plain[112:116]] = (surge / G, -sway / G, heave / G)
        live = laid_out(0, (142, "B", plain[142] | 1), over=plain)
        arrivals.append((time_s, gt7_cipher(live, seed=1)))
    return *decode("gt7", arrivals), np.array(list(reported.values()))


def extreme(times_s, values):
    return max(values), times_s[np.argmax(values)]


def quarter_seconds(values):
    return np.convolve(values, np.ones(15) / 15, "same")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "packets", "seconds", "top_speed", "peaks", "reported_peaks", "step", "matches"),
    [
        (
            LAP,
            6914,
            115.2,
            (317.7, 31.1),
            [(3.45, 16.7), (3.36, 85.2), (3.76, 99.2)],
            (3.36, 3.28, 3.64),
            (5.5, 16.8),
            (0.999, 0.9999, 0.994),
        ),
        (
            FAST,
            3600,
            60.0,
            (539.8, 42.4),
            [(9.87, 42.8), (8.09, 35.9), (8.13, 28.8)],
            (10.02, 7.89, 7.87),
            (13.6, 43.0),
            (0.9995, 0.9997, 0.78),
        ),
    ],
)
def test_gran_turismo(name, packets, seconds, top_speed, peaks, reported_peaks, step, matches):
    samples, counts, reported_g = gran_turismo(name)
    assert (counts.received, samples[-1].time_s) == (packets, approx(seconds, abs=0.05))
    assert (counts.lost, counts.duplicate) == ((1, 1) if name == FAST else (0, 0))
    times_s = [sample.time_s for sample in samples[1:]]
    speeds_kmh = [3.6 * np.linalg.norm(sample.velocity_mps) for sample in samples[1:]]
    assert extreme(times_s, speeds_kmh) == approx(top_speed, abs=0.1)
    felt_g, reported_g = np.array([a for _, a in accelerations(samples)]) / G, reported_g[1:]
    for (axis, sign), peak, reported in zip(
        ((0, -1), (1, -1), (1, 1)), peaks, reported_peaks, strict=True
    ):
        assert extreme(times_s, sign * quarter_seconds(felt_g[:, axis])) == approx(peak, abs=0.15)
        assert max(sign * quarter_seconds(reported_g[:, axis])) == approx(reported, abs=0.02)
    assert extreme(times_s, np.linalg.norm(felt_g, axis=1)) == approx(step, abs=0.15)
    correlations = [np.corrcoef(felt_g[:, n], reported_g[:, n])[0, 1] for n in range(3)]
    assert correlations == approx(matches, abs=0.01)
    leaning = [np.dot(sample.suspension_m, (1, -1, 1, -1)) for sample in samples[1:]]
    assert np.corrcoef(-felt_g[:, 1], leaning)[0, 1] == approx(
        0.93 if name == LAP else 0.88, abs=0.02
    )
    assert not findings(samples, "gt7").crashes


@pytest.mark.slow
def test_gran_turismos_lap_is_clockwise_over_kerbs_and_its_false_heave_is_not_used():
    samples, *_ = gran_turismo(LAP)
    assert sum(sample.rates_radps[2] for sample in samples[1:]) / 60 == approx(-2 * np.pi, abs=0.05)
    plain = [decrypted(packet) for _, packet in real_packets(LAP, "more-games")]
    assert sum(struct.unpack_from("<f", p, 48)[0] for p in plain) / 60 == approx(-6.23, abs=0.01)
    on_kerbs = [sample.time_s for sample in samples if "kerb" in sample.surface]
    assert (len(on_kerbs), on_kerbs[0]) == (1222, approx(7.05, abs=0.02))
    samples, _, reported_g = gran_turismo(FAST)
    braking = slice(round(42.6 * 60), round(42.9 * 60))
    assert min(reported_g[braking, 2]) == approx(-13, abs=0.6)
    assert abs(np.mean([a[2] for _, a in accelerations(samples[braking])])) < 2 * G


def test_a_packet_with_the_consoles_own_encryption():
    packet = real("gt7-packet-a.bin").read_bytes()
    plain = decrypted(packet)
    assert len(packet) == min(GT7_MASKS) and struct.unpack_from("<I", packet, 64) == (0x0C9F59FB,)
    assert struct.unpack_from("<i26xH", plain, 112) == (175771, 8)
    [sample], _ = decode("gt7", [(0, packet)])
    read = (np.linalg.norm(sample.velocity_mps), sample.rpm, sample.gear, sample.throttle)
    assert (read, sample.interruption) == (approx((55.63, 7973.8, 4, 1), abs=0.05), "replay")


def force_of(sample):
    """What iRacing's accelerometer read."""
    to_body = transpose(from_angles(sample.roll_rad, sample.pitch_rad, sample.yaw_rad))
    return np.add(sample.acceleration_mps2, rotate(to_body, (0, 0, G)))


def test_iracings_live_map():
    content, decoder = real_map(), make_decoder("iracing")
    assert struct.unpack_from("<i4x2i", content, 24) == (287, 3, 7419)
    assert sorted(struct.unpack_from("<i12xi12xi", content, 48)) == [1932, 1933, 1934]
    oldest, *_, newest = packets = decoder.copy([Content(content)], is_at_rest=True)
    assert newest.endswith(content[1163376:][:7419])
    time_s, tick = struct.unpack_from("<di", newest[-7419:])
    assert (time_s, tick) == (approx(2441.25, abs=0.001), 48445)
    earlier = oldest[:-7419] + laid_out(0, (0, "d", time_s - 3 / 60), over=oldest[-7419:])
    _, *samples = decode("iracing", [(0, packet) for packet in (earlier, *packets)])[0]
    last = samples[-1]
    assert (last.gear, last.interruption, last.rpm) == (1, None, approx(4142.6, abs=0.05))
    assert (*force_of(last), last.rates_radps[2]) == approx(
        (0.095, -12.596, 8.614, -1.695), abs=0.001
    )
    assert last.forward_speed_mps <= 17.387 + 0.001  # the car is sliding
    lateral = [force_of(sample)[1] for sample in samples]
    assert (len(lateral), lateral[0]) == (18, approx(-13.561, abs=0.001))
    assert max(abs(np.diff(lateral))) < 0.5
    assert list(open_recording(real("iracing-live-map.bin")).samples())[-1].rpm == last.rpm


def test_iracings_map_reads_as_pyirsdk_reads_it():
    other = pytest.importorskip("irsdk").IRSDK()
    other.startup(test_file=str(real("iracing-live-map.bin")))
    theirs = other["SessionTick"], other["LatAccel_ST"], other["YawRate_ST"]
    other.shutdown()
    middle = list(open_recording(real("iracing-live-map.bin")).samples())[1:7]
    ours = [force_of(s)[1] for s in middle], [s.rates_radps[2] for s in middle]
    assert theirs == (48444, *map(approx, ours))


def test_a_tick_of_another_iracing_car():
    variables = json.loads(real("iracing-tick.json").read_text())
    assert len(variables) == 296

    def packet(earlier_s):
        table, record = b"", b""
        for name, each in variables.items():
            values = [
                v - earlier_s * (name == "SessionTime")
                for v in each["value"]
                if not isinstance(v, str)
            ]
            table += laid_out(144, (0, "3i4x32s", 5, len(record), len(values), name.encode()))
            record += struct.pack(f"<{len(values)}d", *values)
        return struct.pack("<I", len(table)) + table + record

    _, *samples = decode("iracing", [(0, packet(1 / 60)), (0, packet(0))])[0]
    last = samples[-1]
    assert variables["SessionTime"]["value"] == [approx(2128.9, abs=0.001)]
    assert (last.gear, last.forward_speed_mps) == (2, approx(32.817, abs=0.02))
    read = (force_of(samples[0])[1], *force_of(last)[1:], last.rates_radps[2])
    assert read == approx((-3.050, -3.817, 10.273, -0.328), abs=0.001)


@cache
def spa():
    with real("acc-spa.csv").open(newline="") as file:
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def test_competiziones_lap_as_a_table():
    samples = list(open_recording(real("acc-spa.csv"), columns={"yaw": "-yaw_rad"}).samples())
    assert (len(samples), samples[-1].time_s) == (1626, approx(165.4, abs=0.05))
    driving = [sample for sample in samples if sample.interruption != "menu"]
    times_s = [sample.time_s for sample in driving]
    assert (times_s[0], times_s[-1]) == approx((5.5, 159.5), abs=0.1)
    assert extreme(times_s, [3.6 * s.forward_speed_mps for s in driving]) == approx(
        (263, 112), abs=0.05
    )
    forward_g, left_g, _ = np.array([sample.acceleration_mps2 for sample in driving]).T / G
    assert extreme(times_s, -forward_g) == (approx(1.87, abs=0.01), approx(57.1, abs=0.3))
    assert (max(left_g), -min(left_g)) == approx((3.2, 3.2), abs=0.3)
    assert not findings(samples).crashes


def test_competiziones_lap_as_pages():
    arrivals = []
    for row in spa():
        angles = row["yaw_rad"], row["pitch_rad"], row["roll_rad"]
        fields = (
            (0, "I", round(row["time_s"] * 333)),
            (208, "3f", *angles),
            (576, "f", row["speed_mps"]),
        )
        maps = {"acpmf_physics": laid_out(800, *fields), "acpmf_graphics": laid_out(8, (4, "i", 2))}
        arrivals.append((row["time_s"], game_maps.packet_in("acc", maps)))
    pairs = [(s, row) for s, row in zip(decode("acc", arrivals)[0], spa(), strict=True)]
    assert all(sample.interruption == "menu" for sample, row in pairs if not row["engine_rpm"])
    yaw = np.unwrap([sample.yaw_rad for sample, row in pairs if row["engine_rpm"]])
    steering = [row["steering_pct"] for _, row in pairs if row["engine_rpm"]]
    laps = np.unwrap([row["lap_distance_pct"] for _, row in pairs if row["engine_rpm"]], period=1)
    assert np.interp(laps[0] + 1, laps, yaw) - yaw[0] == approx(-6.4, abs=0.15)
    assert np.corrcoef(-np.diff(yaw), steering[1:])[0, 1] == approx(0.81, abs=0.05)
    climb = [sample.pitch_rad for sample, row in pairs if 0.19 < row["lap_distance_pct"] < 0.3]
    assert np.median(climb) == approx(-0.04, abs=0.01)  # nose up


def test_evos_real_graphics_page_says_that_it_is_live():
    graphics, static = (real(f"acevo-{page}.bin").read_bytes() for page in ("graphics", "static"))
    assert static[15:].startswith(b"0.6.2\0") and static[136:].startswith(b"Brands Hatch")
    assert struct.unpack_from("<2i32xH16xh128xi", graphics) == (228474, 2, 5393, 154, 6769)
    assert struct.unpack_from("<3f", graphics, 3124) == approx(
        (-1195.09, 124.01, -2079.27), abs=0.01
    )
    physics = laid_out(800, (44, "12s", graphics[132:144]))  # the page's copy of the acceleration
    packet = game_maps.packet_in(
        "acevo", {"acevo_pmf_physics": physics, "acevo_pmf_graphics": graphics}
    )
    [sample], _ = decode("acevo", [(0, packet)])
    assert sample.interruption is None
    assert np.divide(sample.acceleration_mps2, G) == approx((-0.190, 0.028, -0.025), abs=0.001)


def f1_sample(year):
    """With the motion last, so that it has the telemetry."""
    arrivals = real_packets(f"f1-{year}-single-packets.pcap", "more-games")
    arrivals.sort(key=lambda arrival: len(arrival[1]) in (1341, 1343))
    [sample], counts = decode("f1", arrivals)
    assert (counts.received, counts.junk) == ({2018: 8, 2019: 7}[year], 0)
    return sample


def test_f1_2018():
    for sample in (
        f1_sample(2018),
        *open_recording(field_case("real-f1-2018-packets.pcap")).samples(),
    ):
        forward_g, left_g, _ = np.divide(sample.acceleration_mps2, G)
        assert (sample.forward_speed_mps, forward_g, left_g) == approx(
            (62.99, -1.71, 1.10), abs=0.01
        )
    assert f1_sample(2018).rpm == 4317


def test_f1_2019():
    sample = f1_sample(2019)
    assert (sample.forward_speed_mps, sample.acceleration_mps2[1] / G) == approx(
        (35.26, 2.18), abs=0.01
    )
    assert (sample.gear, sample.rpm, sample.surface) == (4, 11284, ("loose",) * 4)
