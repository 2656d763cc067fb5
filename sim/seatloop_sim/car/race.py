"""A race against the computer, stepped from outside by whoever holds the keyboard or gamepad."""

from dataclasses import replace
from enum import StrEnum
from math import copysign, isfinite, remainder
from random import Random

from seatloop.errors import InputError
from seatloop.samples import Interruption, TelemetrySample
from seatloop_sim.car.autopilot import Autopilot
from seatloop_sim.car.boost import apply_boost
from seatloop_sim.car.nitro import LONGEST_FRAME_S, Nitro, NitroDisplay, NitroSettings
from seatloop_sim.car.track import Outline, circuit
from seatloop_sim.car.vehicle import Controls, Vehicle
from seatloop_sim.car.world import COUNTDOWN_S, World, physics_steps

RECOVERY_S = 1.0

_GRID_OFFSET_M = 2.0
_RIVAL_HEAD_START_M = 8.0
_CLEAR_OF_RIVAL_M = 6.0
_RIVAL_PATIENCE_S = 4.0
_ROUNDING_S = 1e-9


class Phase(StrEnum):
    COUNTDOWN = "countdown"
    RACING = "racing"
    FINISHED = "finished"


class Race:
    """The same seed and the same calls give the same race."""

    sample: TelemetrySample
    """The driver's car, after the latest step."""
    rival_sample: TelemetrySample
    countdown_s: float
    race_time_s: float
    """From GO to now, or to the finish, without pauses."""
    _recovery_s: float

    def __init__(self, seed: int = 0, *, laps: int = 3, nitro: NitroSettings | None = None) -> None:
        if laps < 1:
            raise InputError(f"A race can't be {laps} laps long. Ask for 1 or more.")
        self.laps = laps
        self.paused = False
        self.focused = True
        """Set it false while the driver's window can't hear the keys. That pauses the race."""
        self._seed = seed
        self._nitro_settings = nitro
        self._time_s = 0.0
        self._line_up()
        self._restarted = False
        self._publish(Interruption.COUNTDOWN)

    @property
    def outline(self) -> Outline:
        return self._world.track.outline()

    @property
    def nitro(self) -> NitroDisplay:
        return self._nitro.display

    @property
    def phase(self) -> Phase:
        if self.countdown_s > 0:
            return Phase.COUNTDOWN
        return Phase.FINISHED if self._car in self._finishers else Phase.RACING

    @property
    def lap(self) -> int:
        """The lap that the driver is on, from 1."""
        return max(1, min(self.laps, 1 + int(self._car.distance_m // self._world.track.length_m)))

    @property
    def place(self) -> int:
        """1 when leading or having won, otherwise 2."""
        if self._finishers:
            return 1 if self._finishers[0] is self._car else 2
        return 1 if self._car.distance_m > self._rival.distance_m else 2

    def step(self, controls: Controls, interval_s: float) -> TelemetrySample:
        """Moves on by one frame, and returns the driver's sample.

        A frame that is too long or has an impossible control moves nothing, and is marked a gap.
        """
        if isfinite(interval_s) and interval_s > 0:
            self._time_s += interval_s
        self._world.forget_touches()
        if self._restarted:
            self._restarted = False
            return self._stand_still(controls, Interruption.RESTART)
        if self.paused or not self.focused:
            return self._stand_still(controls, Interruption.PAUSE)
        if not (0 < interval_s <= LONGEST_FRAME_S and _is_possible(controls)):
            return self._stand_still(controls, Interruption.GAP)
        if self.countdown_s > 0:
            self.countdown_s = _count_down(self.countdown_s, interval_s)
            self._car.controls = controls
            apply_boost(self._nitro, self._car, None, interval_s, racing=False)
            return self._publish(Interruption.COUNTDOWN)

        recovering = self._recovery_s > 0
        self._recovery_s = _count_down(self._recovery_s, interval_s)
        steps, step_s = physics_steps(interval_s)
        for _ in range(steps):
            self._drive_player(controls, step_s, recovering=recovering)
            self._drive_rival(step_s)
            self._world.step(step_s)
            self._keep_time(step_s)
        return self._publish(Interruption.RECOVERY if recovering else None)

    def recover(self) -> None:
        """Puts the car back on the road, facing the right way, and holds it for a moment."""
        if self.phase is Phase.RACING:
            self._put_back(self._car, clear_of=self._rival)
            self._recovery_s = RECOVERY_S

    def restart(self) -> None:
        """Back to the grid, undamaged and with a full tank. The samples' time runs on."""
        self._line_up()
        self.paused = False
        self._restarted = True

    def _line_up(self) -> None:
        track = circuit()
        self._world = World(track, self._seed)
        self._car = self._world.add_car("player", 0.0, -_GRID_OFFSET_M)
        self._rival = self._world.add_car("rival", _RIVAL_HEAD_START_M, _GRID_OFFSET_M)
        self._pilot = Autopilot(self._car, track)
        self._rival_pilot = Autopilot(self._rival, track, Random(self._seed).uniform(0.9, 0.96))
        self._nitro = Nitro(self._nitro_settings)
        self._finishers: list[Vehicle] = []
        self._recovery_s = 0.0
        self._rival_stuck_s = 0.0
        self.countdown_s = COUNTDOWN_S
        self.race_time_s = 0.0

    def _drive_player(self, controls: Controls, step_s: float, *, recovering: bool) -> None:
        car = self._car
        if recovering:
            car.controls = Controls(brake=1.0)
            self._nitro.interrupt(key_down=controls.nitro)
            return
        racing = self.phase is Phase.RACING
        car.controls = controls if racing else _pull_up(self._pilot, -_GRID_OFFSET_M)
        apply_boost(self._nitro, car, self._rival, step_s, racing=racing)

    def _drive_rival(self, step_s: float) -> None:
        rival = self._rival
        if rival in self._finishers:
            rival.controls = _pull_up(self._rival_pilot, _GRID_OFFSET_M)
            return
        rival.controls = self._rival_pilot.race()
        lost = rival.forward_speed_mps < 1 or not self._world.is_facing_forward(rival)
        self._rival_stuck_s = self._rival_stuck_s + step_s if lost else 0.0
        if self._rival_stuck_s > _RIVAL_PATIENCE_S:
            self._rival_stuck_s = 0.0
            self._put_back(rival, clear_of=self._car)

    def _keep_time(self, step_s: float) -> None:
        if self._car not in self._finishers:
            self.race_time_s += step_s
        finish_m = self.laps * self._world.track.length_m
        for car in self._world.cars:
            if car.distance_m >= finish_m and car not in self._finishers:
                self._finishers.append(car)

    def _put_back(self, car: Vehicle, clear_of: Vehicle) -> None:
        length_m = self._world.track.length_m
        apart_m = abs(remainder(car.distance_m - clear_of.distance_m, length_m))
        offset_m = -copysign(3.0, clear_of.offset_m) if apart_m < _CLEAR_OF_RIVAL_M else 0.0
        self._world.place(car, car.distance_m, offset_m)

    def _stand_still(self, controls: Controls, reason: Interruption) -> TelemetrySample:
        self._nitro.interrupt(key_down=controls.nitro)
        return self._publish(reason)

    def _publish(self, interruption: Interruption | None) -> TelemetrySample:
        self.sample = self._car.sample(self._time_s, interruption)
        self.rival_sample = self._rival.sample(self._time_s, interruption)
        return self.sample


def _is_possible(controls: Controls) -> bool:
    return (
        abs(controls.steer) <= 1
        and abs(controls.throttle) <= 1
        and 0 <= controls.brake <= 1
        and 0 <= controls.handbrake <= 1
    )


def _count_down(left_s: float, interval_s: float) -> float:
    return left_s - interval_s if left_s > interval_s + _ROUNDING_S else 0.0


def _pull_up(pilot: Autopilot, offset_m: float) -> Controls:
    return replace(pilot.follow(offset_m=offset_m), throttle=0.0, brake=0.6)
