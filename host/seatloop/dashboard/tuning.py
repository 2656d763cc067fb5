"""The cueing sliders: their ranges, their effect on a profile, and saving them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.profile import Profile, load_profile
from seatloop.profile.cueing import Axis, Rotation
from seatloop.profile.editing import save_settings, write_copy
from seatloop.profile.loading import find_file, shipped_names, tuned_copy, with_changes

_MOST_GAIN = 4.0


class Slider(NamedTuple):
    key: str
    label: str
    unit: str
    value: float
    least: float
    most: float
    step: float


class Tuning:
    """What the sliders have made of a profile. Not for two threads at once."""

    def __init__(
        self, profile: Profile, board: str | None, rig: str | None, overrides: Sequence[str] = ()
    ) -> None:
        """`board`, `rig` and `overrides` are what `--board`, `--rig` and `--set` were given."""
        self.profile = profile
        self._board, self._rig, self._overrides = board, rig, overrides
        self._changes: dict[str, float] = {}
        self._most_gain = {
            name: _most_gain(getattr(profile.cueing, name)) for name in profile.cueing.axes()
        }

    def sliders(self) -> list[Slider]:
        cueing = self.profile.cueing
        sliders = [
            Slider("cueing.gain", "Overall gain", "", cueing.gain, 0, 3, 0.05),
            Slider("cueing.quickness", "Quickness", "", cueing.quickness, 0.25, 3, 0.05),
            Slider("cueing.tilt_rate_dps", "Tilt rate", "°/s", cueing.tilt_rate_dps, 1, 200, 1),
            Slider("cueing.smoothing_hz", "Smoothing", "Hz", cueing.smoothing_hz, 0, 60, 1),
        ]
        for name, most in self._most_gain.items():
            label, gain = name.replace("_", " ").capitalize(), getattr(cueing, name).gain
            step = 0.001 if most < 1 else 0.01
            sliders.append(Slider(f"cueing.{name}.gain", label, "", gain, 0, most, step))
        return sliders

    def change(self, values: Mapping[str, Any]) -> Profile:
        """Raises ProfileError, and changes nothing, if the board couldn't take the result."""
        keys = [slider.key for slider in self.sliders()]
        for key, value in values.items():
            if key not in keys or type(value) not in (int, float):
                raise ProfileError(f"The sliders are {', '.join(keys)}, and each takes a number.")
        profile = with_changes(self.profile, *(f"{key}={value}" for key, value in values.items()))
        compile_settings(profile)
        self.profile = profile
        self._changes |= values
        return profile

    def save(self) -> str:
        """Saves only the sliders that were moved, so the rest go on following the preset.

        Returns where it wrote them, and how to use that file.
        """
        if not self._changes:
            raise ProfileError("No slider has been moved, so there is nothing to save.")
        self._require_own_file()
        if self._rig and self._rig in shipped_names("rig"):
            path = tuned_copy(self._rig)
            write_copy(find_file("rig", self._rig), path, self._changes)
        else:
            path = save_settings("rig", self._rig, self._changes)
        use = f"--rig {self._rig} now uses" if self._rig else "Commands with no --rig now use"
        message = f"Saved in {path.resolve()}. {use} it, when run from this folder."
        set_keys = {text.partition("=")[0].strip().lower() for text in self._overrides}
        if hidden := sorted(set_keys & self._changes.keys()):
            message += f" Leave out --set {', '.join(hidden)}, which would override it."
        return message

    def _require_own_file(self) -> None:
        """A replayed run brings its own rig, and --set can add an axis."""
        in_file = load_profile(self._board, self._rig)
        as_named = load_profile(self._board, self._rig, overrides=self._overrides)
        has_more_axes = self.profile.cueing.axes().keys() - in_file.cueing.axes().keys()
        if has_more_axes or as_named.rig != self.profile.rig:
            raise ProfileError(
                f"These sliders are for another rig, or other axes, than the profile of "
                f"{in_file.rig.name} has, so nothing was saved. Name this rig's own profile with "
                "--rig."
            )


def _most_gain(axis: Axis) -> float:
    """Three times the gain at the start, and at least three times a usual gain."""
    usual = 0.3 if isinstance(axis, Rotation) else 0.1
    return min(_MOST_GAIN, round(3 * max(axis.gain, usual), 3))
