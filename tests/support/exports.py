"""A small file in each format that seatloop reads, and a way to damage one."""

import gzip
import struct
import zipfile
from io import BytesIO

import dpkt

from support import game_maps
from support.captures import circle, circling, ip_packet, laid_out, write_capture

PHYPHOX = {
    "Gravity.csv": '"Time (s)","X (m/s^2)","Y (m/s^2)","Z (m/s^2)"\n0,0,0,9.8\n',
    "Linear.csv": '"Time (s)","X (m/s^2)","Y (m/s^2)","Z (m/s^2)"\n0,1,2,0\n',
    "Raw Data.csv": '"Time (s)";"Acceleration x (m/s^2)";"Acceleration y (m/s^2)";'
    '"Acceleration z (m/s^2)"\n1,0E0;1;2;9,8\n1,1E0;1;2;9,8\n5,0E0;1;2;9,8\n',
    "Gyroscope.csv": '"Time (s)","X (rad/s)","Y (rad/s)","Z (rad/s)"\n1.05,0,0,0\n1.25,4,8,12\n',
}
RACECHRONO = (
    "RaceChrono\n\ntimestamp,fragment_id,lap_number,speed,speed,lateral_acc,longitudinal_acc\n"
    "unix time,,,m/s,km/h,G,G\n,,,200: obd,100: gps,calc,calc\n"
    "100.0,0,1,1,36,0.5,-1\n100.05,0,1,1,,,\n100.1,1,1,1,36,0.5,-1\n"
)
FORZA = (
    "is_race_on,timestamp_ms,acceleration_x,acceleration_y,acceleration_z,velocity_x,velocity_y,"
    "velocity_z,angular_velocity_x,angular_velocity_y,angular_velocity_z,yaw,pitch,roll\n"
    "1,1000,2,0,-5,0,0,30,0,0,0,0,0,0\n0,1016,0,0,0,0,0,0,0,0,0,0,0,0\n"
)
MOTEC = '"Format","MoTeC CSV File"\n\n"Time","Speed","G_LON","G_LAT","Course","Gear"\n' + (
    '"s","km/h","G","G","deg",""\n'
    + "".join(f'"{n / 2}","{90 - n * n}","-0.{n}","0.{n}","{n * n}","3"\n' for n in range(8))
)
TOOLBOX = "time;gFx;gFy;gFz;wx;wy;wz\n" + "".join(
    f"11:41:5{n // 4}:{n % 4 * 25:02}00;0,{n % 2 * 3};1,0;0,1;0;\N{MINUS SIGN}{n % 2};0\n"
    for n in range(12)
)
BARE_IMU = "t,acc_x,acc_y,acc_z\n" + "".join(f"0.0{n},{90 * (n == 4)},0,9.8\n" for n in range(9))
POLLED = "time_s,vx_mps,vy_mps,yaw_rad,x_m,y_m\n" + "".join(
    f"0.{n},{20 - n // 2},0,0,{n // 2 * 4},0\n" for n in range(9)
)
RCZ = {
    "channel_1_100_0_1_1": struct.pack("<4q", 0, 40, 80, 120),
    "channel_1_100_0_4_0": struct.pack("<4i", 20000, 20100, 20200, 20300),
    "channel_1_100_0_6_0": struct.pack("<4i", 359000, 359900, 800, 1700),
}
TRACKADDICT = (
    '# RaceRender Data: TrackAddict 4.3.5\n"Time","GPS_Update","Speed (MPH)","Heading","Accel X",'
    '"Accel Y","Accel Z"\n'
) + "".join(f"{n / 20},{n % 3 // 2},{60 - n // 3},{n // 3},0.{n},-0.5,0\n# Lap\n" for n in range(9))
RACEBOX = "Record,Time,Latitude,Longitude,Speed,GForceX,GForceY,GForceZ\n" + "".join(
    f"{n},2026-03-01T23:59:59.{n}00Z,10.0000{n},-30.0000{n * n},{90 - n // 5 * 40},-0.{n},0.9,1\n"
    for n in range(10)
)
VBOX = (
    "[header]\ntime\nvelocity kmh\nheading\nlat accel g\n\n[column names]\n"
    "time velocity heading latacc\n\n[data]\n"
) + "".join(f"235959.{n}0 {90 - n // 5 * 40} {178 - n // 4 * 178} +0.{n}\n" for n in range(10))
CRASHED = "time_s,speed_mps,lon_acc_g,lat_g,x_m,y_m\n" + "".join(
    f"0.{2 * n:02},{30 - n // 6 * 8},{-40 * (n == 6)},{9 * (n in (1, 2))},{n // 2},0\n"
    for n in range(12)
)
IBT_VARIABLES = "SessionTime VelocityX VelocityY VelocityZ Roll Pitch Yaw Lat Lon Alt IsOnTrack"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(f"export/{name}"), text, method)
    return content.getvalue()


def ibt(rows, claimed=None):
    """From rows of time, latitude and whether on track, for a car doing 10 m/s."""
    names = IBT_VARIABLES.split()
    count = len(rows) if claimed is None else claimed
    layout = (24, "2i4xi12xi", len(names), 144, 8 * len(names), 144 + 144 * len(names))
    parts = [laid_out(144, (0, "3i", 2, 1, 60), layout, (140, "i", count))]
    parts += [laid_out(144, (0, "3i4x32s", 5, 8 * i, 1, n.encode())) for i, n in enumerate(names)]
    parts += [struct.pack("<11d", t, 10, 0, 0, 0, 0, 0, lat, 0, 0, on) for t, lat, on in rows]
    return b"".join(parts)


def motec_ld(channels):
    """From (name, unit, rate, values) each, and optionally how they are stored."""
    parts, at = [], 64
    for number, (name, unit, rate_hz, values, *stored) in enumerate(channels, 1):
        kind, code, shift, multiplier, scale, decimals = stored or (7, "f", 0, 1, 1, 0)
        raw = [(value / multiplier - shift) * scale * 10**decimals for value in values]
        data = struct.pack(f"<{len(raw)}{code}", *(raw if kind == 7 else map(round, raw)))
        following = (at + 124 + len(data)) * (number < len(channels))
        numbers = (kind, struct.calcsize(code), rate_hz, shift, multiplier, scale, decimals)
        fields = (4, "3I", following, at + 124, len(raw)), (18, "3H4h", *numbers)
        parts += [laid_out(124, *fields, (32, "32s8x12s", name.encode(), unit.encode())), data]
        at += 124 + len(data)
    return b"".join([laid_out(64, (0, "I4xI", 0x40, 64)), *parts])


def sensor(z):
    return f"time,seconds_elapsed,z,y,x\n1,0.5,{z},{z / 10},0\n2,0.6,{z},{z / 10},0\n"


def intact_files(folder):
    frames = [(time_s, ip_packet(packet)) for time_s, packet in circle("lfs", 5)]
    own = "time_s;vx_mps;vy_mps;yaw_rad\n0,0;1,5;2;3\n0,1;1,5;2;3\n"
    texts = [own, RACECHRONO, FORZA, PHYPHOX["Raw Data.csv"], sensor(-1)]
    return {
        "tables": [*(text.encode() for text in texts), own.encode("utf-16")],
        "archives": [gzip.compress(own.encode(), mtime=0), zipped(PHYPHOX)],
        "loggers": [MOTEC.encode(), TOOLBOX.encode(), BARE_IMU.encode(), POLLED.encode()],
        "logged-hits": [CRASHED.encode()],
        "trackaddict": [TRACKADDICT.encode()],
        "racebox": [RACEBOX.encode()],
        "vbox": [VBOX.encode()],
        "motec-ld": [
            motec_ld(
                [
                    ("Ground Speed", "km/h", 10, [90, 89, 60], 3, "h", 0, 1, 1, 1),
                    ("G Force Lat", "G", 20, [0.5] * 6),
                    ("G Force Long", "G", 20, [0, 0, 0, -9, 0, 0]),
                ]
            )
        ],
        "rcz": [zipped(RCZ, zipfile.ZIP_STORED)],
        "ibt": [ibt([(i / 60, 0, 1) for i in range(5)]), *game_maps.iracing(circling(1)).values()],
        "captures": [
            write_capture(folder / "a", frames).read_bytes(),
            write_capture(folder / "b", frames, writer=dpkt.pcapng.Writer).read_bytes(),
        ],
    }


def damaged(content, chance):
    pieces = [b"", b"\0", b"\xff\xff\xff\x7f", b"\n", b'"', b",", b"nan", b"inf", b"e308", b"-"]
    result = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        at, piece = chance.randrange(len(content)), chance.choice([*pieces, chance.randbytes(2)])
        result[at : at + chance.choice([len(piece), len(piece), 0, 3])] = piece
    return bytes(result[: chance.choice([None, None, chance.randrange(len(content))])])
