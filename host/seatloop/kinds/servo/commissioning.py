"""Sets servos up by hand."""

from math import floor, inf

from seatloop.commission.bench import Workshop
from seatloop.commission.jogging import Jog, changed
from seatloop.commission.kind import Commissioning
from seatloop.kinds.servo import servos_of
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig

_PULSE_RANGE_US = (300, 2800)  # the widest range that a profile allows
_STEP_US = 5
_SPEED_SHARE = 0.7  # half ranges per second: enough to keep up with a held key


class ServoJog(Jog):
    """The board is told that each servo's travel is its whole range, so any pulse can be tried."""

    help = """\
1 to 8  pick a servo        + -  up or down by 5 us (or the arrows)    ] [  by 25 us
c  its centre is here       e  one of its ends is here                 r  it goes the wrong way
n  back to neutral          o  outputs off                             h  hold again
s  save                     q  quit                                    Space  stop at once"""

    def __init__(self, bench: Workshop, profile: Profile) -> None:
        super().__init__(bench, profile)
        shortest_us, longest_us = _PULSE_RANGE_US
        self._middles_us = servos_of(profile).center_us
        self._spans_us = [floor(min(c - shortest_us, longest_us - c)) for c in self._middles_us]
        self._wide = self._widened()
        bench.start(profile, outputs=True)

    def status(self) -> str:
        found, index = self.found, self.selected
        pulse = f"{self._pulse_us():4d} us" if self.is_holding else "off"
        return (
            f"Servo {index + 1}: {pulse}   centre {found['center_us'][index]:g}, ends "
            f"{found['min_us'][index]:g} and {found['max_us'][index]:g}"
            f"{', reversed' if found['reversed'][index] else ''}"
        )

    def hold(self) -> None:
        bench = self.bench
        if bench.profile is not self._wide:
            bench.start(self._wide, outputs=True)
        if not self.is_holding:
            bench.axes = self.neutral_axes()
            bench.arm()

    def let_go(self) -> None:
        # Glide to neutral first. Jogging limits the speed, so the parking ramp would be too short.
        if self.is_holding:
            furthest = max(map(abs, self.bench.axes))
            self.bench.glide([0.0] * len(self._spans_us), 1.5 * furthest / _SPEED_SHARE)
        super().let_go()

    def nudge(self, steps: int) -> str | None:
        if not self.is_holding:
            return "The outputs are off. Press h first."
        sign = -1 if self.found["reversed"][self.selected] else 1
        pulse_us = self._pulse_us() + sign * steps * _STEP_US
        self.bench.axes[self.selected] = self._axis(self.selected, pulse_us)
        return None

    def mark_centre(self) -> str:
        found, index, pulse_us = self.found, self.selected, self._pulse_us()
        if not self.is_holding:
            return "The outputs are off. Press h first."
        if not found["min_us"][index] < pulse_us < found["max_us"][index]:
            return "That is not between its ends. Refit the horn nearer the middle."
        found["center_us"][index] = pulse_us
        return f"Servo {index + 1} has its centre at {pulse_us} us."

    def mark_end(self) -> str:
        index, pulse_us = self.selected, self._pulse_us()
        center_us = self.found["center_us"][index]
        if not self.is_holding or abs(pulse_us - center_us) < _STEP_US:
            return "Nudge it away from its centre first."
        self.found["max_us" if pulse_us > center_us else "min_us"][index] = pulse_us
        return f"Servo {index + 1} has an end at {pulse_us} us."

    def reverse(self) -> str:
        self.found["reversed"][self.selected] ^= True
        return f"Servo {self.selected + 1} now goes the other way. + must raise it."

    def neutral_axes(self) -> list[float]:
        return [self._axis(index, pulse) for index, pulse in enumerate(self.found["center_us"])]

    def room(self) -> float:
        columns = (self.found[key] for key in ("min_us", "center_us", "max_us", "us_per_unit"))
        rooms: list[float] = [
            min(center - low, high - center) / scale
            for low, center, high, scale in zip(*columns, strict=True)
        ]
        return min(rooms[: self.profile.leg_count], default=inf)

    def _pulse_us(self) -> int:
        index = self.selected
        return round(self._middles_us[index] + self.bench.axes[index] * self._spans_us[index])

    def _axis(self, index: int, pulse_us: float) -> float:
        return max(-1.0, min(1.0, (pulse_us - self._middles_us[index]) / self._spans_us[index]))

    def _widened(self) -> Profile:
        rig, pairs = self.profile.rig, list(zip(self._middles_us, self._spans_us, strict=True))
        speed_key = "speed_limit_dps" if isinstance(rig, CrankRig) else "speed_limit_mmps"
        return changed(
            self.profile,
            {
                "actuators.us_per_unit": [
                    span_us / travel
                    for span_us, travel in zip(self._spans_us, self.profile.travels, strict=True)
                ],
                "actuators.reversed": [False] * len(pairs),
                "actuators.min_us": [middle_us - span_us for middle_us, span_us in pairs],
                "actuators.max_us": [middle_us + span_us for middle_us, span_us in pairs],
                f"rig.{speed_key}": _SPEED_SHARE * rig.travel,
            }
            | {
                f"extras.{name}.{key}": value
                for name, extra in self.profile.extras.fitted().items()
                for key, value in (
                    ("speed_limit", _SPEED_SHARE * extra.travel),
                    ("safe_position", 0),
                )
            },
        )


class ServoCommissioning(Commissioning):
    def jog(self, bench: Workshop) -> Jog:
        return ServoJog(bench, self.profile)
