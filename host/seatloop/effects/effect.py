"""What an effect is. Ours come through the same entry point as a builder's."""

from typing import NamedTuple

from seatloop.samples import TelemetrySample


class Shake(NamedTuple):
    """Each runs from -1 to 1, which is the most that effects may move this rig."""

    heave: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0


class Effect:
    """A subclass is named by a `seatloop.effects` entry point, and gets that key in `[effects]`.

    It must depend on the samples alone, so that a run replays. It is made anew after each break.
    """

    def __init__(self, band_hz: float) -> None:
        self.band_hz = band_hz
        """The highest frequency that the actuators can play."""

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        raise NotImplementedError
