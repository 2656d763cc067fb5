"""The settings that the search may change, each as a number from 0 to 1."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seatloop.profile import Profile
from seatloop.profile.cueing import CueingSettings, Tilt, Translation
from seatloop.system.envelope import Array


class _Knob(NamedTuple):
    axis: str | None
    key: str
    least: float
    most: float


class Space:
    """The scales are logarithmic. An axis that the profile has no table for stays off."""

    def __init__(self, profile: Profile, *, direct: bool) -> None:
        cueing = profile.cueing
        # The overall gain and quickness are folded into each axis, and nothing stays inverted.
        axes = {
            name: getattr(cueing, name).model_copy(
                update={"gain": abs(axis.gain), "corner_radps": axis.corner_radps, "invert": False}
            )
            for name, axis in cueing.axes().items()
        }
        fixed = {"direct": direct, "gain": 1.0, "quickness": 1.0}
        lead_s = (cueing.lead_s or 0.02) if direct else 0.0
        self._base = cueing.model_copy(update=axes | fixed | {"lead_s": lead_s})
        self._knobs = list(_knobs_of(self._base, profile.rig.unit_mm))
        self._least, self._most = np.array([knob[2:] for knob in self._knobs]).T

    @property
    def start(self) -> Array:
        """As near to the profile's own settings as the ranges allow."""
        base = self._base
        values = [getattr(getattr(base, a) if a else base, key) for a, key, *_ in self._knobs]
        ratios = np.clip(values, self._least, self._most) / self._least
        return np.asarray(np.log(ratios) / np.log(self._most / self._least)).clip(0.05, 0.95)

    def cueing_at(self, point: Array) -> CueingSettings:
        values = self._least * (self._most / self._least) ** point
        changes: dict[str | None, dict[str, object]] = {}
        for knob, value in zip(self._knobs, values, strict=True):
            changes.setdefault(knob.axis, {})[knob.key] = min(knob.most, _tidy(value))
        overall = changes.pop(None)
        for name, update in changes.items():
            overall[str(name)] = getattr(self._base, str(name)).model_copy(update=update)
        return self._base.model_copy(update=overall)


def scaled(cueing: CueingSettings, factor: float) -> CueingSettings:
    """The same cueing, with its size multiplied by `factor`."""
    update: dict[str, object] = {"tilt_rate_dps": max(1, _tidy(factor * cueing.tilt_rate_dps))}
    for name in cueing.axes():
        axis = getattr(cueing, name)
        keys = ("gain", "limit_mm" if isinstance(axis, Translation) else "limit_deg")
        update[name] = axis.model_copy(update={k: _tidy(factor * getattr(axis, k)) for k in keys})
    return cueing.model_copy(update=update)


def _knobs_of(cueing: CueingSettings, unit_mm: float) -> Iterator[_Knob]:
    yield _Knob(None, "tilt_rate_dps", 2, 200)
    yield _Knob(None, "smoothing_hz", 1, 60)
    if cueing.direct:
        yield _Knob(None, "lead_s", 0.002, 0.1)
    for name, axis in cueing.axes().items():
        yield _Knob(name, "gain", 0.005, 1.5)
        if isinstance(axis, Tilt):
            yield _Knob(name, "corner_radps", 1, 40)
            yield _Knob(name, "limit_deg", 0.5, 15)
        elif isinstance(axis, Translation):
            yield _Knob(name, "corner_radps", 1, 40)
            yield _Knob(name, "limit_mm", unit_mm / 30, unit_mm)
        else:
            yield _Knob(name, "corner_radps", 0.3, 20)
            yield _Knob(name, "limit_deg", 0.3, 12)


def _tidy(value: float) -> float:
    return float(f"{value:.3g}")
