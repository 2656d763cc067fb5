"""The interface of an effect. Shipped and third-party effects use the same entry point."""

from typing import NamedTuple

from seatloop.samples import TelemetrySample


class Shake(NamedTuple):
    """An effect's output. Each part runs from -1 to 1, the most that effects may move the rig."""

    heave: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0


class Effect:
    """A subclass is named by a `seatloop.effects` entry point, and gets that key in `[effects]`.

    An effect must depend only on the samples, so that a run replays exactly. A new instance is made
    after each break in the telemetry.
    """

    def __init__(self, band_hz: float) -> None:
        self.band_hz = band_hz
        """The highest frequency that the actuators can play."""

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        raise NotImplementedError
