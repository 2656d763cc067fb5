"""Scripted drives. A script is a generator that yields the controls for each physics step."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from math import ceil, sin, tau
from random import Random
from typing import Protocol

from seatloop.errors import InputError
from seatloop.samples import Interruption, TelemetrySample
from seatloop_sim.car.autopilot import KERB_LINE_M, Autopilot
from seatloop_sim.car.boost import apply_boost
from seatloop_sim.car.nitro import Nitro
from seatloop_sim.car.track import Track, circle, circuit, proving_ground
from seatloop_sim.car.vehicle import Controls, Vehicle
from seatloop_sim.car.world import COUNTDOWN_S, World, physics_steps

SKID_PAD_RADIUS_M = 40.0

_LOWEST_RATE_HZ, _HIGHEST_RATE_HZ = 1, 10_000
_SHORT_COUNTDOWN_S = 1.0

Script = Iterator[Controls]


class Manoeuvre(Protocol):
    def __call__(self, seed: int = 0, rate_hz: float = 100) -> Iterator[TelemetrySample]: ...


class _Run:
    """The world that a script drives in, and the moves that scripts share."""

    def __init__(self, track: Track, seed: int) -> None:
        self.world = World(track, seed)
        self.car = self.world.add_car("player")
        self.pilot = Autopilot(self.car, track, pace=Random(seed).uniform(0.98, 1.02))
        self.rival: Vehicle | None = None
        self.nitro = Nitro()
        self.time_s = 0.0

    def step(self, controls: Controls, step_s: float) -> None:
        self.car.controls = controls
        apply_boost(self.nitro, self.car, self.rival, step_s)
        self.world.step(step_s)
        self.time_s += step_s

    def during(self, duration_s: float, controls: Callable[[], Controls]) -> Script:
        end_s = self.time_s + duration_s
        while self.time_s < end_s:
            yield controls()

    def until(self, distance_m: float, controls: Callable[[], Controls]) -> Script:
        while self.car.distance_m < distance_m:
            yield controls()

    def stop(self, brake: float = 0.6) -> Script:
        """Brakes to a halt and waits, so that a rig ends where it began."""
        while self.car.speed_mps > 0.01:
            steer = self.pilot.follow(offset_m=self.car.offset_m).steer
            yield Controls(steer=steer, brake=brake)
        yield from self.during(1.0, lambda: Controls(brake=brake))

    def hit_the_wall(self) -> Script:
        """Veers into the wall on the right, and rejoins."""
        while self.car.damage == 0:
            yield self.pilot.veer(-0.4, speed_mps=19.0)
        yield from self.during(0.8, lambda: Controls(steer=self.pilot.follow().steer))


def _lap(run: _Run) -> Script:
    pilot = run.pilot
    yield from run.until(15, pilot.race)
    yield from run.until(75, lambda: replace(pilot.race(), nitro=True))
    yield from run.until(375, pilot.race)
    yield from run.hit_the_wall()
    yield from run.until(run.world.track.length_m, pilot.race)
    yield from run.stop(brake=0.9)


def _brake_test(run: _Run) -> Script:
    yield from run.during(7.0, lambda: run.pilot.follow(100 / 3.6))
    yield from run.stop(brake=1.0)


def _slalom(run: _Run) -> Script:
    start_m, wavelength_m, waves = 60.0, 44.0, 4

    def weave() -> Controls:
        phase = min(max((run.pilot.aim_m - start_m) / wavelength_m, 0), waves)
        return run.pilot.follow(18.0, offset_m=1.2 * sin(tau * phase))

    yield from run.until(start_m + (waves + 0.5) * wavelength_m, weave)
    yield from run.stop()


def _skid_pad(run: _Run) -> Script:
    yield from run.during(16.0, lambda: run.pilot.follow(16.0))
    yield from run.stop(brake=0.4)


def _kerbs(run: _Run) -> Script:
    def edge_over() -> Controls:
        # From the middle to the left kerb, across to the right one, and no further.
        aim_m = run.pilot.aim_m
        across = min(1.0, aim_m / 60) - 2 * min(max((aim_m - 115) / 60, 0.0), 1.0)
        return run.pilot.follow(18.0, offset_m=KERB_LINE_M * across)

    yield from run.until(230, edge_over)
    yield from run.stop()


def _nitro(run: _Run) -> Script:
    yield from run.during(2.5, lambda: Controls(throttle=1.0))
    yield from run.during(3.5, lambda: Controls(throttle=1.0, nitro=True))
    yield from run.during(1.0, Controls)
    yield from run.stop()


def _wall_hit(run: _Run) -> Script:
    yield from run.until(60, lambda: run.pilot.follow(19.0))
    yield from run.hit_the_wall()
    yield from run.during(2.0, lambda: run.pilot.follow(10.0))
    yield from run.stop()


def _two_car_contact(run: _Run) -> Script:
    rival = run.rival = run.world.add_car("rival", distance_m=35.0)
    rival_pilot = Autopilot(rival, run.world.track)
    while run.car.damage == 0:
        rival.controls = rival_pilot.follow(12.0)
        yield run.pilot.follow(20.0)
    rival.controls = Controls()
    yield from run.during(1.0, Controls)
    yield from run.stop()


@dataclass(frozen=True, slots=True)
class _Scripted:
    script: Callable[[_Run], Script]
    track: Callable[[], Track] = proving_ground
    countdown_s: float = _SHORT_COUNTDOWN_S

    def __call__(self, seed: int = 0, rate_hz: float = 100) -> Iterator[TelemetrySample]:
        if not _LOWEST_RATE_HZ <= rate_hz <= _HIGHEST_RATE_HZ:
            raise InputError(
                f"The built-in car can't send {rate_hz} samples a second. "
                f"Choose a rate from {_LOWEST_RATE_HZ} to {_HIGHEST_RATE_HZ}."
            )
        return self._samples(_Run(self.track(), seed), rate_hz)

    def _samples(self, run: _Run, rate_hz: float) -> Iterator[TelemetrySample]:
        waiting = ceil(self.countdown_s * rate_hz)
        for number in range(waiting):
            yield run.car.sample(number / rate_hz, Interruption.COUNTDOWN)
        script = self.script(run)
        steps, step_s = physics_steps(1 / rate_hz)
        for number in count(waiting):
            yield run.car.sample(number / rate_hz)
            run.world.forget_touches()
            for _ in range(steps):
                if (controls := next(script, None)) is None:
                    return
                run.step(controls, step_s)


def drive_circuit(seed: int = 0, rate_hz: float = 100) -> Iterator[TelemetrySample]:
    """One lap, with a countdown, nitro, braking, corners both ways, kerbs and one wall hit."""
    return _Scripted(_lap, circuit, COUNTDOWN_S)(seed, rate_hz)


MANOEUVRES: Mapping[str, Manoeuvre] = {
    "lap": drive_circuit,
    "brake-test": _Scripted(_brake_test),
    "slalom": _Scripted(_slalom),
    "skid-pad": _Scripted(_skid_pad, lambda: circle(SKID_PAD_RADIUS_M)),
    "kerbs": _Scripted(_kerbs),
    "nitro": _Scripted(_nitro),
    "wall-hit": _Scripted(_wall_hit),
    "two-car-contact": _Scripted(_two_car_contact),
}
