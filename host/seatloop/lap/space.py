"""The settings that a search may change, each as a number from 0 to 1."""

from collections.abc import Iterator
from math import degrees
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from seatloop.profile import Profile
from seatloop.profile.cueing import CueingSettings, Tilt, Translation
from seatloop.system.envelope import Array

MOST_SWING_G = 0.4

_TILT = ("tilt_gain", "pitch_share", "full_tilt_g")
Changed = TypeVar("Changed", bound=BaseModel)


class Knob(NamedTuple):
    """Its scale is logarithmic."""

    least: float
    start: float
    most: float


class Space:
    """The cueing. Only its axes, its crashes and its fit to the car are the profile's."""

    def __init__(self, profile: Profile) -> None:
        cueing = profile.cueing
        kept = {key: at for key, at in cueing if key.startswith(("crash_", "preset", "fit_"))}
        for name, axis in cueing.axes().items():
            limit = "limit_mm" if isinstance(axis, Translation) else "limit_deg"
            kept[name] = {"gain": 0, "corner_radps": 8 if isinstance(axis, Tilt) else 1.5, limit: 3}
        tracked = CueingSettings(direct=True, swing_g=MOST_SWING_G, smoothing_hz=30, **kept)
        self.base = profile.model_copy(update={"cueing": tracked})
        self.knobs = dict(_knobs_of(self.base))

    @property
    def start(self) -> Array:
        least, start, most = np.log(list(self.knobs.values())).T
        return np.asarray((start - least) / (most - least))

    def profile_at(self, point: Array) -> Profile:
        """Raises ProfileError for one that can't be built."""
        pairs = zip(self.knobs.items(), point, strict=False)
        values = {key: least * (most / least) ** at for (key, (least, _, most)), at in pairs}
        gain, pitch_share, full_g = (values.pop(key) for key in _TILT)
        for name, share in (("roll_tilt", 1), ("pitch_tilt", pitch_share)):
            if getattr(self.base.cueing, name):
                values[f"{name}.gain"] = share * gain
                values[f"{name}.limit_deg"] = min(15, max(0.2, degrees(share * gain * full_g)))
        return changed(
            self.base, {f"cueing.{key}": float(f"{at:.3g}") for key, at in values.items()}
        )

    def shrunk(self, point: Array, factor: float) -> Array:
        """The point whose cues are all smaller by this factor."""
        moves = [
            np.log(factor) / np.log(most / least) * key.endswith(("gain", "limit_mm", "swing_g"))
            for key, (least, _, most) in self.knobs.items()
        ]
        return np.asarray(point + np.pad(moves, (0, len(point) - len(moves))))


def changed(section: Changed, values: dict[str, Any]) -> Changed:
    """A copy with each dotted key set, and not validated, which would be slower than a lap."""
    inner: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        name, dot, rest = key.partition(".")
        if dot:
            inner.setdefault(name, {})[rest] = value
    update = {key: value for key, value in values.items() if "." not in key}
    update |= {name: changed(getattr(section, name), each) for name, each in inner.items()}
    return section.model_copy(update=update)


def _knobs_of(profile: Profile) -> Iterator[tuple[str, Knob]]:
    yield "tilt_rate_dps", Knob(2, 15, 100)
    yield "swing_g", Knob(0.03, 0.2, MOST_SWING_G)
    yield "tracking_radps", Knob(3, 18, 100)
    yield "lead_s", Knob(0.002, 0.02, 0.1)
    # The two tilts stay alike, and in proportion for most of a car's grip. Or the score would give
    # up braking for cornering, and turn every bend into the same bend.
    yield from zip(
        _TILT, (Knob(0.005, 0.04, 0.15), Knob(0.6, 1, 1.6), Knob(0.8, 1.6, 4)), strict=True
    )
    for name, axis in profile.cueing.axes().items():
        if not isinstance(axis, Tilt):
            yield f"{name}.gain", Knob(0.005, 0.04, 0.5)
        if isinstance(axis, Translation):
            unit_mm = profile.rig.unit_mm
            yield f"{name}.corner_radps", Knob(1, 8, 40)
            yield f"{name}.limit_mm", Knob(unit_mm / 30, unit_mm / 4, unit_mm)
