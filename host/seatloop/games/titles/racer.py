"""Racer's chair output, interpolated so that a slow update rate is not jerky.

Each update yields the samples that lead up to it from the one before. Played at their own pace,
they run one update interval behind the game. Nothing is predicted.
"""

from math import ceil, dist, hypot, inf, remainder, tau
from typing import NamedTuple

from seatloop.games.cleaning.clocks import GameClock, LossEstimate
from seatloop.games.decoder import Decoder
from seatloop.games.fields import JunkError
from seatloop.games.motion import LONGEST_STEP_S
from seatloop.games.settings import GameSettings
from seatloop.games.titles import racer_packet
from seatloop.games.titles.racer_packet import CLOCK_WRAP_MS, ChairPacket
from seatloop.rotations import IDENTITY, Matrix, between, body_rates, to_angles
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

_SMOOTH_INTERVAL_S = 0.02
_LONGEST_INTERVAL_S = 1.5  # the game ships with 1 s
_HIT_MPS2 = 5 * GRAVITY_MPS2


class _Update(NamedTuple):
    time_s: float
    acceleration_mps2: Vector
    attitude: Matrix


class _Backlog:
    """Notices packets that were held up somewhere and then let go together."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._usual_lag_s = inf

    def holds(self, time_s: float, arrival_s: float) -> bool:
        last, self._last = self._last, (time_s, arrival_s)
        lag_s = arrival_s - time_s
        pace = 1.0 if last is None else (arrival_s - last[1]) / (time_s - last[0])
        if 0.5 < pace < 2 or lag_s < self._usual_lag_s:
            self._usual_lag_s = lag_s
        return pace < 0.25 and lag_s - self._usual_lag_s > LONGEST_STEP_S


class RacerDecoder(Decoder):
    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = GameClock(
            self.counts, wrap_s=CLOCK_WRAP_MS / 1000, longest_step_s=_LONGEST_INTERVAL_S
        )
        self._losses = LossEstimate(self.counts)
        self._backlog = _Backlog()
        self._previous: _Update | None = None

    def recognises(self, packet: bytes) -> bool:
        try:
            parsed = self._parse(packet)
        except JunkError:
            return False
        # The packet has no magic number, so a lone id is too little to go by.
        return parsed.attitude is not None or (parsed.complete and bool(parsed.acceleration_mps2))

    def _parse(self, packet: bytes) -> ChairPacket:
        return racer_packet.parse(packet)

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        parsed = self._parse(packet)
        if parsed.acceleration_mps2 is None and parsed.attitude is None:
            return []
        moment = self._clock.place(parsed.time_ms / 1000, arrival_s)
        if moment is None:
            return []
        time_s, interval_s, interruption = moment
        if interval_s and not interruption:
            self._losses.note(interval_s)
        if self._backlog.holds(time_s, arrival_s) and not interruption:
            self.counts.late += 1
            return []
        previous, update = self._previous, self._update(time_s, parsed)
        self._previous = update
        if previous and time_s - previous.time_s > _LONGEST_INTERVAL_S:
            interruption = interruption or Interruption.GAP
        if previous is None or interruption:
            angles = to_angles(update.attitude)
            return [_sample(time_s, update.acceleration_mps2, angles, None, interruption)]
        samples = _between(previous, update)
        self.delay_s = time_s - previous.time_s if len(samples) > 1 else 0.0
        return samples

    def _update(self, time_s: float, parsed: ChairPacket) -> _Update:
        """A block that is left out keeps its last value."""
        held = self._previous or _Update(time_s, (0.0, 0.0, 0.0), IDENTITY)
        attitude = parsed.attitude or held.attitude
        acceleration = parsed.acceleration_mps2
        if acceleration and self.settings.gravity_included:
            x, y, z = (
                a - GRAVITY_MPS2 * up for a, up in zip(acceleration, attitude[2], strict=True)
            )
            acceleration = (x, y, z)
        return _Update(time_s, acceleration or held.acceleration_mps2, attitude)


def _between(start: _Update, end: _Update) -> list[TelemetrySample]:
    interval_s = end.time_s - start.time_s
    rates = body_rates(start.attitude, end.attitude, interval_s)
    first, last = to_angles(start.attitude), to_angles(end.attitude)
    count = max(1, ceil(interval_s / _SMOOTH_INTERVAL_S - 0.01))
    first_mps2, last_mps2 = start.acceleration_mps2, end.acceleration_mps2
    if dist(first_mps2[:2], last_mps2[:2]) > _HIT_MPS2:  # which is over long before the next update
        first_mps2 = last_mps2 = min(first_mps2, last_mps2, key=lambda each: hypot(*each[:2]))
    samples = []
    for step in range(1, count):
        share = step / count
        acceleration_mps2 = between(first_mps2, last_mps2, share)
        roll, pitch, yaw = (
            remainder(a + remainder(b - a, tau) * share, tau)
            for a, b in zip(first, last, strict=True)
        )
        time_s = start.time_s + interval_s * share
        samples.append(_sample(time_s, acceleration_mps2, (roll, pitch, yaw), rates))
    return [*samples, _sample(end.time_s, end.acceleration_mps2, last, rates)]


def _sample(
    time_s: float,
    acceleration_mps2: Vector,
    angles_rad: Vector,
    rates_radps: Vector | None,
    interruption: Interruption | None = None,
) -> TelemetrySample:
    return TelemetrySample(
        time_s=time_s,
        acceleration_mps2=acceleration_mps2,
        roll_rad=angles_rad[0],
        pitch_rad=angles_rad[1],
        yaw_rad=angles_rad[2],
        rates_radps=rates_radps,
        interruption=interruption,
    )


DECODER = RacerDecoder
