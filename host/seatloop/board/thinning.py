"""Decimates telemetry that is faster than the board can take, without aliasing it."""

from dataclasses import replace

from seatloop.profile import Profile
from seatloop.rotations import between
from seatloop.ticks.readings import Reading


def most_samples_hz(profile: Profile) -> int:
    return min(profile.link.max_telemetry_hz, profile.board.rate_hz)


class Thinner:
    """Fast readings become their exact mean over each period. Slower ones pass untouched.

    Keeping one reading in several would alias an engine's vibration into a slow, false sway, and
    could skip a hit. A mean keeps the whole change of velocity, and all the damage.
    """

    def __init__(self, most_hz: float) -> None:
        self.thinned = 0
        """How many more readings came in than went out."""
        self._period_us = round(1e6 / most_hz)
        self._credit_us = 2 * self._period_us
        self._held: Reading | None = None
        self._last: Reading | None = None

    def forget(self) -> None:
        """The next reading has nothing to do with those before it."""
        self._held = self._last = None

    def take(self, reading: Reading, *, has_room: bool = True) -> Reading | None:
        """The reading to send, if one is due. Without `has_room`, readings only accumulate."""
        last, self._last = self._last, reading
        interval_us = max(0, round(reading.interval_s * 1e6))
        self._credit_us += interval_us
        spare_us = self._credit_us - self._period_us
        held, self._held = self._held, None
        if _kind(reading) != _kind(last or reading) or not _is_motion(reading):
            held = None
        # A game's clock can stop in a pause, so an interruption is sent without waiting.
        is_news = not _is_motion(reading) and _kind(reading) != _kind(last or reading)
        if not is_news and (spare_us < 0 or not has_room):
            self._held = _joined(held, reading)
            self.thinned += 1
            return None
        if held and last and 0 < spare_us < interval_us < self._period_us:
            reading, self._held = _split(last, reading, 1 - spare_us / interval_us)
            self._credit_us = spare_us
        else:  # half a period of slack lets a jittery sender through
            self._credit_us = max(0, min(spare_us, self._period_us // 2))
        return _joined(held, reading)


def _is_motion(reading: Reading) -> bool:
    return reading.finite and not reading.interrupted


def _kind(reading: Reading) -> tuple[bool, ...]:
    return reading.finite, reading.interrupted, reading.restarted, reading.is_velocity


def _joined(first: Reading | None, second: Reading) -> Reading:
    if first is None:
        return second
    span_s = round(max(0, first.interval_s) + max(0, second.interval_s), 6)
    share = max(0, second.interval_s) / span_s if span_s else 1
    damage = second.new_damage
    return replace(
        second,
        interval_s=span_s,
        # The difference of two velocities is already a mean.
        vector=second.vector if second.is_velocity else between(first.vector, second.vector, share),
        rates_radps=between(first.rates_radps, second.rates_radps, share),
        new_damage=None if damage is None else damage + (first.new_damage or 0),
    )


def _split(last: Reading, reading: Reading, share: float) -> tuple[Reading, Reading]:
    """Split a reading into the part up to the end of the period, and the rest."""
    early_s = round(reading.interval_s * share, 6)
    late_s = round(reading.interval_s - early_s, 6)
    vector = between(last.vector, reading.vector, share) if reading.is_velocity else reading.vector
    return (
        replace(reading, time_s=reading.time_s - late_s, interval_s=early_s, vector=vector),
        replace(reading, interval_s=late_s, new_damage=0.0),
    )
