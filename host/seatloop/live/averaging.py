"""Slows a stream that is too fast for the link, without aliasing it."""

from dataclasses import replace

from seatloop.samples import TelemetrySample, Vector


class Averager:
    """Joins samples of acceleration into means that each span `min_interval_s` or more.

    Picking one in several would turn an engine's vibration into a slow, false sway. Velocities
    need no such care, because their difference is already a mean.
    """

    def __init__(self, min_interval_s: float) -> None:
        self._min_interval_s = min_interval_s
        self._last_time_s: float | None = None
        self._held: list[tuple[float, TelemetrySample]] = []

    def take(self, sample: TelemetrySample) -> TelemetrySample | None:
        last_time_s, self._last_time_s = self._last_time_s, sample.time_s
        is_acceleration = sample.velocity_mps is None and sample.acceleration_mps2 is not None
        if last_time_s is None or sample.interruption or not is_acceleration:
            self._held.clear()
            return sample
        self._held.append((sample.step_s or sample.time_s - last_time_s, sample))
        span_s = sum(step_s for step_s, _ in self._held)
        if round(span_s, 6) < self._min_interval_s:
            return None
        held, self._held = self._held, []
        if len(held) == 1:
            return sample
        shares = [step_s / span_s for step_s, _ in held]
        return replace(
            sample,
            step_s=span_s,
            acceleration_mps2=_mean(shares, [each.acceleration_mps2 for _, each in held]),
            rates_radps=_mean(shares, [each.rates_radps for _, each in held]),
        )


def _mean(shares: list[float], vectors: list[Vector | None]) -> Vector | None:
    x = y = z = 0.0
    for share, vector in zip(shares, vectors, strict=True):
        if vector is None:
            return None
        x, y, z = x + share * vector[0], y + share * vector[1], z + share * vector[2]
    return (x, y, z)
