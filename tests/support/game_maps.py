"""Games' shared memory, laid out from the published offsets, for a car of `captures`.

Each function returns the content of every map of its game, by name.
"""

from math import cos, sin

from seatloop.games.catalogue import make_decoder
from seatloop.games.maps import Map
from support.layouts import laid_out

G = 9.80665
IRACING_NAME = "IRSDKMemMapFileName"


class Content(Map):
    def __init__(self, content):
        self.content = content

    def read(self, offset, count):
        return bytes(self.content[offset : offset + count])

    def close(self):
        pass


def packet_in(game, maps):
    decoder = make_decoder(game)
    return decoder.copy([Content(maps[name]) for name in decoder.map_names])[-1]


def mirror(folder, maps):
    """Writes in place, as a bridge does."""
    for name, content in maps.items():
        (folder / name).touch()
        with (folder / name).open("r+b") as file:
            file.write(content)


def acc(car, status=2, damage=0.0, prefix="acpmf"):
    physics = laid_out(
        800,
        (0, "I", 1000 + round(car.time_s * 300)),
        (44, "3f", car.left_mps2 / G, 0, car.forward_mps2 / G),
        (208, "f12xf", -car.yaw, damage),
        (420, "12f", *[car.y, 0, car.x] * 4),
        (568, "3f", 0, 0, car.speed),
    )
    return {f"{prefix}_physics": physics, f"{prefix}_graphics": laid_out(1588, (4, "i", status))}


def acevo(car, **options):
    return acc(car, prefix="acevo_pmf", **options)


def _rfactor_record(at, car, damage):
    c, s = cos(car.yaw), sin(car.yaw)
    return [
        (at, "i8xd", 7, 100 + car.time_s),
        (at + 160, "6d", car.y, 0, -car.x, 0, 0, -car.speed),
        (at + 232, "9d", c, 0, -s, 0, 1, 0, s, 0, c),
        (at + 544, "B", damage),
    ]


def _rfactor_standing(at, control, garage):
    return [(at, "i", 7), (at + 196, "Bb", 1, control), (at + 507, "B", garage)]


def rf2(car, phase=5, driving=1, control=0, garage=0, damage=0):
    """The player is second in the scoring, and third in the telemetry."""
    writes = round(car.time_s * 1000)
    return {
        "$rFactor2SMMP_Telemetry$": laid_out(
            6000, (0, "2I4xi", writes, writes, 3), *_rfactor_record(16 + 2 * 1888, car, damage)
        ),
        "$rFactor2SMMP_Scoring$": laid_out(
            2400,
            (116, "iB6xB", 3, phase, driving),
            *_rfactor_standing(560 + 584, control, garage),
        ),
    }


def lmu(car, phase=5, driving=1, control=0, garage=0, damage=0):
    content = laid_out(
        135_000,
        (1736, "iB6xB", 3, phase, driving),
        *_rfactor_standing(2192 + 584, control, garage),
        (128_464, "3B", 3, 2, 1),
        *_rfactor_record(128_468 + 2 * 1888, car, damage),
    )
    return {"LMU_Data": content}


def raceroom(car, version=3, paused=0, menus=0, replay=0, garage=0, control=0, damage=0.0):
    content = laid_out(
        2012,
        (0, "i16x3i4xi4xi", version, paused, menus, replay, garage, 400 + round(car.time_s * 400)),
        (56, "3d24x3d", car.y, 0, -car.x, 0, 0, -car.speed),
        (1388, "i", control),
        (1428, "6f", 0, -car.yaw, 0, car.left_mps2, 0, -car.forward_mps2),
        (1984, "4f", 1, 1, 1 - damage, 1),
    )
    return {"$R3E": content}


def iracing(car, connected=1, **others):
    """With two buffers, and no arrays."""
    values = dict.fromkeys(("VelocityY", "VelocityZ", "Roll", "Pitch", "RollRate", "PitchRate"), 0)
    values |= {
        "SessionTime": 100 + car.time_s,
        "LongAccel": car.forward_mps2,
        "LatAccel": car.left_mps2,
        "VertAccel": G,
        "VelocityX": car.speed,
        "Yaw": car.yaw,
        "YawRate": car.left_mps2 / max(1, car.speed),
        "IsOnTrack": 1,
        "IsReplayPlaying": 0,
        "IsInGarage": 0,
        "PlayerCarTowTime": 0,
    } | others
    count, start = len(values), 144 * (1 + len(values))
    content = laid_out(
        start + 8 * count,
        (0, "3i12x4i", 2, connected, 60, count, 144, 2, 8 * count),
        (48, "2i", 1 + round(car.time_s * 1000), start),
        *((144 * (1 + i), "3i4x32s", 5, 8 * i, 1, name.encode()) for i, name in enumerate(values)),
        (start, f"{count}d", *values.values()),
    )
    return {IRACING_NAME: content}


MAPS = {game.__name__: game for game in (acc, acevo, iracing, lmu, raceroom, rf2)}
