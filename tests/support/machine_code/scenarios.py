"""Short runs that between them reach into every stage. Each yields its twin after every tick."""

import random
from functools import partial
from math import nan, sin

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.profile.loading import shipped_names
from seatloop.samples import Interruption, TelemetrySample
from seatloop.ticks.states import Source
from seatloop_fw import wire
from seatloop_fw.stages import legs
from support.changes import FED, SMOOTH
from support.extras import EXTRAS, with_extras
from support.twins import FirmwareTwin, moving, profile_with, pushed

# Waits are cut short, since a tick costs a millisecond or two here.
_BRISK = (
    "board.rate_hz=500",
    "cueing.preset=race",
    "safety.ramp_s=0.2",
    "safety.settle_s=0.02",
    "safety.stale_s=0.05",
    "crash.quiet_s=0.03",
    "crash.timeout_s=0.1",
    "imu.rest_s=0.2",
)
_LEVEL_COUNTS = (3, -7, 2050, 1, 0, -2)
_FAR_POSE = (3, 3, 3, 0.5, 0.5, 0.5)  # in the rig's unit, and radians


def _twin(rig, source, *overrides, **options):
    return FirmwareTwin(profile_with(*_BRISK, *overrides, rig=rig), source, **options)


def _rearming(twin):
    """The command for this tick, which also gets a rig going again after a trip."""
    return {0: wire.CLEAR, 1: wire.ARM}.get(twin.ticks % 50, 0)


def crashes(reports_damage):
    """A turn under braking, two hits and a standstill. Then the game goes quiet."""
    twin, speed_mps, damage = _twin("seat-mover", Source.TELEMETRY), 30.0, 0.0
    for tick in range(500):
        sample = None
        if tick % 3 == 0 and tick < 420:
            lost_mps = min(speed_mps, 2.5 if 150 <= tick < 165 or 210 <= tick < 240 else 0.03)
            speed_mps -= lost_mps
            damage += 10_000 * lost_mps * (lost_mps > 1)
            sample = moving(
                twin.time_s,
                speed_mps,
                0.5 * sin(4 * twin.time_s),
                damage=damage if reports_damage else None,
            )
        if tick == 100:
            twin.tune("cueing.preset=sport")
            yield twin
        command = {1: wire.ARM, 380: wire.PARK, 480: wire.END_INPUT}.get(tick, 0)
        twin.tick(sample, counts=_LEVEL_COUNTS, command=command)
        yield twin
    assert twin.events, "the car must crash"


def imu_on_its_own():
    """At rest until the offset is learnt, then rocked, knocked and unplugged, with no host."""
    twin = _twin("stewart", Source.IMU, mode=wire.HOSTLESS, age_us=2000)
    for tick in range(760):
        counts = [*_LEVEL_COUNTS[:3], *[(-9, 9)[tick // 100 % 2], (9, -9)[tick // 100 % 2], 2]]
        if tick >= 310:
            counts = [part + round(900 * sin(tick / (9 + at))) for at, part in enumerate(counts)]
        if 450 <= tick < 460:
            counts[0] = -32768
        flags = wire.BUTTON_DOWN * (200 <= tick < 300)
        twin.tick(counts=counts if tick < 560 else None, flags=flags)
        yield twin
    assert twin.events, "the knock must count as a crash"


def imu_in_a_car():
    """A winding road, and a hit that clips."""
    twin = _twin("seat-mover", Source.IMU, "imu.carried_by=car", age_us=2000)
    for tick in range(400):
        counts = [
            part + round(500 * sin(tick / (40 + 9 * at))) for at, part in enumerate(_LEVEL_COUNTS)
        ]
        if 220 <= tick < 225:
            counts[0] = -32768
        twin.tick(counts=counts)
        yield twin


def motors(source, *changes):
    """Shafts that follow their duty, until one jams, runs backwards, jumps or loses its wire."""
    twin = _twin("seat-mover-wiper", source, "actuators.following_s=0.2", *changes)
    twin.cue_scale = 0.7 if changes else 1
    home, reasons = list(twin.pots), set()
    for tick in range(1100):
        gain = 0 if 200 <= tick < 500 else -1 if 500 <= tick < 800 else 1
        twin.pots = [
            min(3400, max(700, pot + round(gain * 9 * duty)))
            for pot, duty in zip(twin.pots, twin.duties, strict=True)
        ]
        if tick in (500, 800, 1000):
            twin.pots = list(home)
        if 950 <= tick < 1000:
            twin.pots[1] = 0
        if source == Source.TELEMETRY:
            inputs = {"sample": pushed(twin.time_s, 1.5 * sin(tick / 70), sin(tick / 45))}
        else:
            inputs = {"axes": [1.2 * sin(tick / 60), -1.2 * sin(tick / 40)]}
        twin.tick(command=_rearming(twin), **inputs)
        reasons.add(twin.reason)
        yield twin
    assert reasons != {wire.NO_REASON}, "a motor must trip"


def letting_down():
    """A park, in which a load turns the shafts against their fading duty."""
    twin = _twin("seat-mover-wiper", Source.TELEMETRY)
    for tick in range(500):
        twin.pots = [
            pot + round(9 * duty - 1.5) for pot, duty in zip(twin.pots, twin.duties, strict=True)
        ]
        twin.tick(pushed(twin.time_s), command={1: wire.ARM, 120: wire.PARK}.get(tick, 0))
        yield twin


def extremes(rig, source):
    """Each input at an end of its range, at zero or in between, and held for a while."""
    chance, twin, time_s = random.Random(f"{rig} {source.name}"), _twin(rig, source), 0.0

    def some(count, most):
        return [chance.choice([-most, most, 0, chance.uniform(-most, most)]) for _ in range(count)]

    stops = (wire.STOP_OPEN, wire.OVERLOADED, wire.LINK_SILENT)
    while twin.ticks < 300:
        motion = chance.choice(["velocity_mps", "acceleration_mps2"])
        values = dict(zip(("roll_rad", "pitch_rad", "yaw_rad"), some(3, 3.1416), strict=True))
        values |= {motion: some(3, chance.choice([20, 1e4])), "rates_radps": some(3, 100)}
        oddities = [{motion: (nan, 0, 0)}, *({"interruption": kind} for kind in Interruption)]
        counts = [min(32767, round(value)) for value in some(6, 32768)]
        axes = some(twin.profile.actuator_count, 2) if source == Source.AXES else None
        flags = chance.choice(stops) if twin.ticks > 270 else 0
        for _ in range(chance.randint(1, 12)):
            time_s += chance.choice([0.0001, 0.001, 0.01, 0.01, 0.25, 0.5])
            oddity = chance.choice(oddities) if chance.random() < 0.05 else {}
            sample = TelemetrySample(time_s=time_s, **values | oddity)
            twin.tick(
                sample if source == Source.TELEMETRY else None,
                axes=axes,
                counts=counts,
                command=_rearming(twin),
                flags=flags,
                lose_one=chance.random() < 0.05,
            )
            yield twin


def extra_axes():
    """A car that brakes and slides, on a seat with both belts and both slides."""
    twin = _twin("seat-mover", Source.TELEMETRY, *with_extras("seat-mover", *EXTRAS))
    for tick in range(300):
        yaw_rad, speed_mps = 0.3 * sin(tick / 30), 30 - 0.02 * tick
        sample = moving(twin.time_s, speed_mps, yaw_rad=yaw_rad, rates_radps=(0, 0, yaw_rad))
        twin.tick(sample, command=_rearming(twin))
        yield twin


def road_effects():
    changes = (
        "cueing.direct=true",
        "cueing.lead_s=0.05",
        "effects.lock_up=4",
        "effects.wheelspin=4",
    )
    twin = _twin("four-post", Source.TELEMETRY, *changes)
    for _ in range(300):
        sample = pushed(twin.time_s, -1, forward_speed_mps=30, slip=(-1, 0, 1, 0))
        twin.tick(sample, command=_rearming(twin))
        yield twin


def out_of_reach(rig):
    """Hard cues, then poses that no cue may ask for, put straight to the legs."""
    chance, twin = random.Random(rig), _twin(rig, Source.TELEMETRY)
    for tick in range(200):
        swing = 1 if tick < 130 else -1
        sample = pushed(twin.time_s, 1.6 * swing, swing, -swing, rates_radps=(3 * swing,) * 3)
        twin.tick(sample, command=_rearming(twin))
        yield twin
    for _ in range(100):
        twin.put("pose_q22", [round(chance.uniform(-most, most) * 2**22) for most in _FAR_POSE])
        legs.step(twin.pipeline.legs, twin.signals)
        yield twin


SCENARIOS = {
    "crashes, derived": partial(crashes, reports_damage=False),
    "crashes, reported": partial(crashes, reports_damage=True),
    "extra axes": extra_axes,
    "direct cue and road effects": road_effects,
    "IMU on its own": imu_on_its_own,
    "IMU in a car": imu_in_a_car,
    "motors, closed loop": partial(motors, Source.TELEMETRY),
    "motors, tracked and fed forward": partial(motors, Source.TELEMETRY, *SMOOTH, *FED),
    "motors, let down": letting_down,
    "motors, probed": partial(motors, Source.DUTY),
    **{f"{rig}, out of reach": partial(out_of_reach, rig) for rig in shipped_names("rig")},
    **{
        f"{rig}, extremes from {source.name}": partial(extremes, rig, source)
        for rig, source in [
            ("seat-mover", Source.IMU),
            ("stewart", Source.TELEMETRY),
            ("stewart-linear", Source.IMU),
            ("four-post", Source.TELEMETRY),
            ("three-post", Source.AXES),
        ]
    },
}
