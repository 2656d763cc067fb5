"""The settings that a search may change, each as a number from 0 to 1."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from seatloop.profile import Profile
from seatloop.profile.cueing import CueingSettings, Tilt, Translation
from seatloop.system.envelope import Array

MOST_SWING_G = 0.4

_SIZES = ("gain", "limit_mm", "limit_deg", "swing_g")
Changed = TypeVar("Changed", bound=BaseModel)


class Knob(NamedTuple):
    key: str
    least: float
    start: float
    most: float


class Space:
    """The cueing, on log scales. Only its axes, crashes and fit to the car are the profile's."""

    def __init__(self, profile: Profile) -> None:
        cueing = profile.cueing
        kept = {key: value for key, value in cueing if key.startswith(("crash_", "preset", "fit_"))}
        for name, axis in cueing.axes().items():
            limit = "limit_mm" if isinstance(axis, Translation) else "limit_deg"
            kept[name] = {"gain": 0, "corner_radps": 10, limit: 1}
        tracked = CueingSettings(direct=True, swing_g=MOST_SWING_G, smoothing_hz=30, **kept)
        self.base = profile.model_copy(update={"cueing": tracked})
        self.knobs = list(_knobs_of(self.base))

    @property
    def start(self) -> Array:
        least, start, most = np.log([knob[1:] for knob in self.knobs]).T
        return np.asarray((start - least) / (most - least))

    def values_at(self, point: Array) -> dict[str, Any]:
        return {
            key: min(most, float(f"{least * (most / least) ** share:.3g}"))
            for (key, least, _, most), share in zip(self.knobs, point, strict=True)
        }

    def profile_at(self, point: Array) -> Profile:
        """Raises ProfileError for one that can't be built."""
        return changed(self.base, self.values_at(point))

    def shrunk(self, point: Array, factor: float) -> Array:
        """The point whose cues are all smaller by this factor."""
        moves = [
            np.log(factor) / np.log(most / least) * key.endswith(_SIZES)
            for key, least, _, most in self.knobs
        ]
        return np.asarray(point + moves)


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


def _knobs_of(profile: Profile) -> Iterator[Knob]:
    yield Knob("cueing.tilt_rate_dps", 2, 15, 100)
    yield Knob("cueing.swing_g", 0.03, 0.2, MOST_SWING_G)
    yield Knob("cueing.tracking_radps", 3, 18, 100)
    yield Knob("cueing.lead_s", 0.002, 0.02, 0.1)
    for name, axis in profile.cueing.axes().items():
        table, unit_mm = f"cueing.{name}", profile.rig.unit_mm
        yield Knob(f"{table}.gain", 0.005, 0.05, 0.5)
        if isinstance(axis, Tilt):
            yield Knob(f"{table}.limit_deg", 0.5, 4, 15)
        elif isinstance(axis, Translation):
            yield Knob(f"{table}.corner_radps", 1, 8, 40)
            yield Knob(f"{table}.limit_mm", unit_mm / 30, unit_mm / 4, unit_mm)
        else:
            yield Knob(f"{table}.corner_radps", 0.3, 2, 20)
            yield Knob(f"{table}.limit_deg", 0.3, 1.5, 12)
