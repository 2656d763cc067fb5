"""Learns a car's grip from its samples, and scales the cue to fit it.

It depends on nothing but the samples, which also carry what was remembered of the car. So a run
replays exactly.
"""

from collections import deque
from dataclasses import dataclass
from math import exp, hypot

from seatloop import rotations
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector
from seatloop.ticks.readings import Reading

ORDINARY_G = (0.9, 1.8)
"""From a rally car on gravel to a GT3 car on slicks. A rig's gains are written for these."""
LEAST_G, MOST_G = 0.1, 14.0
MOST_CARS = 1000

_MOST_SCALE = 1.5
# Shares of the scale. In a steady corner, either tilts a seat by well under a degree a second.
_FALL_PER_S, _RISE_PER_S = 0.1, 0.02

_BLOCK_S = 0.1  # a mean over this takes out vibration
_HELD_S = 0.6  # longer than a hit, a kerb or a landing
_LONGEST_STEP_S = 0.5
_AFTER_DAMAGE_S = 1.0
_SLOWEST_MPS = 5.0

_GUESS_G = 1.2
_PROVING_S = 0.25
_WORKING_G = 0.3  # less than this, as in a queue or on a straight, says nothing of the grip
_PATIENCE_S = 60.0  # of work, which is more than an out-lap has
_FADE_PER_S = 0.01
_KEPT_SHARE = 0.75
_NEW_STINT = (Interruption.MENU, Interruption.RESTART)
_ZERO: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class CueScale:
    """What the cue was multiplied by during a run."""

    start: float
    end: float
    lowest: float
    highest: float
    grip_g: float | None
    """Of the last car. None if it wasn't driven hard for long enough to tell."""

    def __str__(self) -> str:
        start, end, lowest, highest = (
            f"{scale:.2f}" for scale in (self.start, self.end, self.lowest, self.highest)
        )
        course = end if lowest == highest else f"{start} at first and {end} at the end"
        if not {lowest, highest} <= {start, end}:
            course += f" (from {lowest} to {highest})"
        grip = "isn't known yet" if self.grip_g is None else f"is {self.grip_g:.1f} g"
        return f"The car's grip {grip}, and the cue was scaled by {course}."


def scale_for(grip_g: float) -> float:
    least_g, most_g = ORDINARY_G
    return min(_MOST_SCALE, min(max(grip_g, least_g), most_g) / grip_g)


class CarFit:
    """Gives each reading its scale, which moves slowly to that of the car's grip."""

    def __init__(self) -> None:
        self.scale = 1.0
        self._start = self._lowest = self._highest = 1.0
        self._cars: dict[str, _Grip] = {}
        self._car: _Grip | None = None
        self._force = _HeldForce()

    @property
    def has_car(self) -> bool:
        return self._car is not None

    @property
    def grip_g(self) -> float | None:
        return self._car.g if self._car and self._car.is_known else None

    @property
    def grips_g(self) -> dict[str, float]:
        """Of each car whose grip is known. One that the game doesn't identify is named ""."""
        return {name: car.g for name, car in self._cars.items() if car.is_known}

    def summary(self) -> CueScale | None:
        if not self.has_car:
            return None
        scales = (self._start, self.scale, self._lowest, self._highest)
        start, end, lowest, highest = (round(scale, 4) for scale in scales)
        return CueScale(start, end, lowest, highest, self.grip_g and round(self.grip_g, 3))

    def take(self, sample: TelemetrySample, reading: Reading) -> float:
        if reading.interrupted or not reading.finite:
            self._force.forget()
            if self._car and sample.interruption in _NEW_STINT:
                self._car.end_stint()
            return self.scale
        car = self._car_of(sample)
        if held := self._force.take(reading):
            car.learn(*held)
        step_s = min(max(reading.interval_s, 0.0), _LONGEST_STEP_S)
        least, most = (self.scale * exp(rate * step_s) for rate in (-_FALL_PER_S, _RISE_PER_S))
        self.scale = min(max(scale_for(car.g), least), most)
        self._lowest, self._highest = min(self._lowest, self.scale), max(self._highest, self.scale)
        return self.scale

    def _car_of(self, sample: TelemetrySample) -> "_Grip":
        if self._car and not sample.car:
            return self._car
        name = sample.car or ""
        if name not in self._cars:
            if len(self._cars) >= MOST_CARS:  # junk in place of the car's id
                del self._cars[next(iter(self._cars))]
            self._cars[name] = _Grip(sample.remembered_grip_g, is_one_car=bool(name))
        before, car = self._car, self._cars[name]
        if before is None:  # nothing has been cued yet, so this is no jump
            self.scale = self._start = self._lowest = self._highest = scale_for(car.g)
        elif car is not before:
            self._force.forget()
        self._car = car
        return car


class _Grip:
    """The greater of what a car has proved in this stint, and what is assumed from before it.

    Slow driving looks like low grip. So what is proved stands until the next menu or restart, and
    what is assumed fades only while the car brakes and corners without reaching it.
    """

    def __init__(self, remembered_g: float | None, *, is_one_car: bool) -> None:
        self.is_known = False
        self._is_one_car = is_one_car
        self._proved_g, self._assumed_g = 0.0, _GUESS_G
        self._floor_g, self._patience_s = LEAST_G, 0.0
        if remembered_g is not None and LEAST_G <= remembered_g <= MOST_G:
            self._assume(remembered_g)

    @property
    def g(self) -> float:
        return max(self._proved_g, self._assumed_g)

    def learn(self, held_g: float, span_s: float) -> None:
        if held_g > self._proved_g:
            believed_g = min(held_g, 2 * self.g)  # so that no one event counts for much
            self._proved_g += (believed_g - self._proved_g) * min(1.0, span_s / _PROVING_S)
        if self._proved_g >= self._assumed_g:
            self.is_known = True
        elif held_g > _WORKING_G:
            self._patience_s -= span_s
            if self._patience_s < 0:
                self._assumed_g = max(self._floor_g, self._assumed_g * exp(-_FADE_PER_S * span_s))

    def end_stint(self) -> None:
        """The next may have other tyres, another surface or, unannounced, another car."""
        if self._proved_g >= self._assumed_g:
            self._assume(self._proved_g)
        self._proved_g = 0.0

    def _assume(self, grip_g: float) -> None:
        self.is_known, self._assumed_g, self._patience_s = True, grip_g, _PATIENCE_S
        self._floor_g = max(LEAST_G, _KEPT_SHARE * grip_g * self._is_one_car)


class _HeldForce:
    """The braking and cornering force that a moving car has kept up, in one direction."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[float, float, float]] = deque()
        self._shaken_s = 0.0
        self.forget()

    def forget(self) -> None:
        self._blocks.clear()
        self._velocity_mps: Vector | None = None
        self._change_mps, self._span_s = _ZERO, 0.0

    def take(self, reading: Reading) -> tuple[float, float] | None:
        """At the end of a block, the force in g and the block's length."""
        step_s = reading.interval_s
        self._shaken_s = _AFTER_DAMAGE_S if reading.new_damage else self._shaken_s - max(step_s, 0)
        is_slow = reading.speed_mps is not None and reading.speed_mps < _SLOWEST_MPS
        if is_slow or self._shaken_s > 0 or not 0 <= step_s <= _LONGEST_STEP_S:
            self.forget()
            return None
        if reading.is_velocity:
            before, self._velocity_mps = self._velocity_mps, reading.vector
            if before is None:
                return None
            change_mps = rotations.added(reading.vector, before, -1)
        else:
            self._velocity_mps, change_mps = None, rotations.scaled(reading.vector, step_s)
        self._change_mps = rotations.added(self._change_mps, change_mps)
        self._span_s = round(self._span_s + step_s, 6)
        return self._end_block(reading.attitude_rad) if self._span_s >= _BLOCK_S else None

    def _end_block(self, attitude_rad: Vector) -> tuple[float, float] | None:
        span_s, blocks = self._span_s, self._blocks
        x, y, z = rotations.scaled(self._change_mps, 1 / (span_s * GRAVITY_MPS2))
        self._change_mps, self._span_s = _ZERO, 0.0
        # In the body's frame, so that what a banking bears isn't put down to the tyres.
        to_body = rotations.transpose(rotations.from_angles(*attitude_rad))
        forward_g, left_g, _ = rotations.rotate(to_body, (x, y, z + 1))
        blocks.append((span_s, min(forward_g, 0.0), left_g))
        total_s, forward_g, left_g = map(sum, zip(*blocks, strict=True))
        if round(total_s, 6) < _HELD_S:
            return None
        size_g = hypot(forward_g, left_g) or 1.0
        held_g = min((x * forward_g + y * left_g) / size_g for _, x, y in blocks)
        blocks.popleft()
        return (held_g, span_s) if held_g <= MOST_G else None
