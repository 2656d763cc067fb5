"""The decoder for a game whose every packet holds the whole state of the car."""

from abc import abstractmethod
from collections.abc import Mapping
from math import hypot, inf
from typing import Any, ClassVar, NamedTuple

from seatloop.games.cleaning.clocks import PERSISTENCE_S, CounterClock, GameClock, LossEstimate
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.decoder import Decoder
from seatloop.games.motion import Track, overshot, teleported
from seatloop.games.settings import GameSettings
from seatloop.rotations import Matrix, body_rates, rotate, to_angles, transpose
from seatloop.samples import Interruption, TelemetrySample, Vector

_CLOCK_ERROR_S = 0.004
_MOVING_MPS = 0.5


class Car(NamedTuple):
    clock: float
    """In seconds, or in steps where the decoder `counts_steps`."""
    track: Track
    attitude: Matrix
    details: Mapping[str, Any]
    """The sample's other fields: pedals, damage, and what road effects use."""
    acceleration_mps2: Vector | None = None
    """For a game whose clock is too rough to differentiate its velocity by.

    The track's velocity then needs to share its frame only with `attitude`, and not the position.
    """
    rates_radps: Vector | None = None
    """None takes them from the change of attitude."""
    state: Interruption | None = None


class CarDecoder(Decoder):
    """Finds pauses, restarts, teleports and hits. A subclass has only to parse."""

    counts_steps: ClassVar[bool] = False
    clock_wrap_s: ClassVar[float] = inf

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = (
            CounterClock(self.counts)
            if self.counts_steps
            else GameClock(self.counts, wrap_s=self.clock_wrap_s)
        )
        self._losses = LossEstimate(self.counts)
        self._hits = HitFinder(_CLOCK_ERROR_S)
        self._previous: Car | None = None
        self._previous_s = 0.0
        self._absence: Interruption | None = None

    @abstractmethod
    def _parse(self, packet: bytes) -> Car | Interruption:
        """The car, or why there is none. Raises JunkError for a packet that isn't the game's."""

    def _step_s(self, before: Car, after: Car, interval_s: float) -> float:
        """The physics time between two packets, for a game whose clock is not its physics'."""
        return interval_s

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        car = self._parse(packet)
        if isinstance(car, Interruption):
            self._previous, self._absence = None, car
            time_s = self._clock.jump(0, arrival_s, car).time_s
            return [TelemetrySample(time_s=time_s, interruption=car)]
        absence, self._absence = self._absence, None
        moment = (
            self._clock.jump(car.clock, arrival_s, absence)
            if absence
            else self._clock.place(car.clock, arrival_s)
        )
        if moment is None:
            return []
        time_s, _, interruption = moment
        previous, interval_s = self._previous, time_s - self._previous_s
        if previous and not interruption and _is_stuck(previous, car):
            if interval_s < PERSISTENCE_S:  # packets can outpace the physics
                return []
            return [TelemetrySample(time_s=time_s, interruption=Interruption.PAUSE)]
        if interval_s - moment.interval_s >= PERSISTENCE_S:  # it was stuck until now
            interruption = interruption or Interruption.PAUSE
        self._previous, self._previous_s = car, time_s

        step_s, rates = None, car.rates_radps
        if previous and not interruption:
            step_s = self._step_s(previous, car, interval_s)
            if _has_teleported(previous, car, step_s):
                step_s, interruption = None, Interruption.RECOVERY
            else:
                rates = rates or body_rates(previous.attitude, car.attitude, step_s)
                self._losses.note(interval_s)
        roll, pitch, yaw = to_angles(car.attitude)
        sample = TelemetrySample(
            time_s=time_s,
            step_s=step_s,
            position_m=car.track.position_m,
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
            rates_radps=rates,
            interruption=interruption or car.state,
            **self._motion(car, step_s, is_teleport=interruption is Interruption.RECOVERY),
            **car.details,
        )
        return [sample]

    def _motion(self, car: Car, step_s: float | None, *, is_teleport: bool) -> dict[str, Any]:
        velocity_mps, acceleration_mps2 = car.track.velocity_mps, car.acceleration_mps2
        if acceleration_mps2 is None:
            return {"velocity_mps": velocity_mps}
        if step_s is None:
            self._hits.forget()
        if not is_teleport:  # the car may be stopped only in the next packet, which is no hit
            acceleration_mps2 = self._hits.reconcile(
                velocity_mps, car.attitude, acceleration_mps2, step_s or 0.0
            )
        forward_mps = rotate(transpose(car.attitude), velocity_mps)[0]
        return {"acceleration_mps2": acceleration_mps2, "forward_speed_mps": forward_mps}


def _is_stuck(before: Car, after: Car) -> bool:
    """Whether the physics has stopped, with the car in motion."""
    return after.track == before.track and hypot(*after.track.velocity_mps) > _MOVING_MPS


def _has_teleported(before: Car, after: Car, step_s: float) -> bool:
    if after.acceleration_mps2 is None:
        return teleported(before.track, after.track, step_s)
    speed_mps = max(hypot(*before.track.velocity_mps), hypot(*after.track.velocity_mps))
    return overshot(before.track.position_m, after.track.position_m, speed_mps, step_s)
