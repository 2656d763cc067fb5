"""Sets DC motors up by hand. No loop closes until its motor's direction has been found."""

from functools import partial

import numpy as np

from seatloop.commission.bench import Workshop
from seatloop.commission.jogging import Action, Jog, changed
from seatloop.kinds.motor import motors_of
from seatloop.kinds.motor.probing import dead_motor_remedy, probe_motors
from seatloop.kinds.motor.step_plot import describe_step, plot_step
from seatloop.profile import Profile

_STEP_SHARE = 0.02  # of the travel
_TEST_SHARE = 0.2
_TEST_S = 0.6
_GLIDE_S = 0.4
_GAIN_FACTOR = 1.25
# For each key: the gain that it changes, and that gain's smallest nonzero value.
_GAINS = {"p": ("proportional", 0.5), "i": ("integral_per_s", 0.5), "d": ("derivative_s", 0.01)}


class MotorJog(Jog):
    help = """\
1 to 8  pick a motor        f  find each motor's direction, at a low duty (it moves)
c  its centre is here       h  hold neutral, closing the loop (it moves)     o  bridges off
e  one of its ends is here  + -  up or down (or the arrows)    ] [  further  n  back to neutral
r  it goes the wrong way    t  plot a step (it moves)    P I D  raise a gain    p i d  lower it
s  save                     q  quit                      Space  stop at once"""
    why_off = "The bridges are off. Keep the seat empty, and hands clear before f, h or t."

    def __init__(self, bench: Workshop, profile: Profile) -> None:
        super().__init__(bench, profile)
        self._knows_directions = False
        self._ends: list[dict[bool, int]] = [{} for _ in range(profile.actuator_count)]
        """The pot counts at each motor's marked ends. The key is True above the centre."""
        bench.start(profile)

    def actions(self) -> dict[str, Action]:
        actions = super().actions() | {"f": self.find_directions, "t": self.try_step}
        for key, (name, least) in _GAINS.items():
            actions[key] = partial(self.scale_gain, name, least, 1 / _GAIN_FACTOR)
            actions[key.upper()] = partial(self.scale_gain, name, least, _GAIN_FACTOR)
        return actions

    def status(self) -> str:
        pots = ", ".join(f"{counts:4d}" for counts in self.bench.latest.inputs.pot_counts)
        return (
            f"Motor {self.selected + 1}: {'holding' if self.is_holding else 'bridge off'}   pots "
            f"{pots}   centre {self.found['pot_center'][self.selected]}   {self._gains()}"
        )

    def find_directions(self) -> str:
        self._knows_directions = False
        profile = self.edited()
        lines, answered = [], 0
        for index, response in enumerate(probe_motors(self.bench, profile)):
            if response is None:
                lines.append(f"Motor {index + 1} moved no pot. {dead_motor_remedy(profile)}")
            elif response.pot != index:
                lines.append(f"Motor {index + 1} turns pot {response.pot + 1}. Exchange the pots.")
            else:
                lowers = response.count_rises == self.found["pot_reversed"][index]
                verdict = "as set" if lowers == self.found["reversed"][index] else "now corrected"
                self.found["reversed"][index] = lowers
                answered += 1
                way = "raises" if response.count_rises else "lowers"
                lines.append(f"Motor {index + 1}: a positive duty {way} its count, {verdict}.")
        self._knows_directions = answered == profile.actuator_count
        return "\n".join(lines)

    def hold(self) -> str | None:
        said = None if self._knows_directions else self.find_directions()
        if not self._knows_directions:
            return f"{said}\nThe loop stays open."
        # The board takes gains and directions only at rest.
        if not self.is_holding or self.bench.profile != self.edited():
            self.bench.start(self.edited(), outputs=True)
            self.bench.arm()
        return said

    def nudge(self, steps: int) -> str | None:
        if not self.is_holding:
            return "The bridges are off. Turn the crank by hand, or press h."
        index, axes = self.selected, self.bench.axes
        held = motors_of(self.bench.profile).pot_reversed[index]
        sign = 1 if held == self.found["pot_reversed"][index] else -1
        axes[index] = max(-1.0, min(1.0, axes[index] + sign * steps * _STEP_SHARE))
        return None

    def mark_centre(self) -> str:
        index, counts = self.selected, self._counts()
        low, high = self.found["pot_range"]
        if not low < counts < high:
            return f"{counts} is outside actuators.pot_range. Turn the pot nearer its middle."
        self.found["pot_center"][index] = counts
        return f"Motor {index + 1} has its centre at {counts} counts."

    def mark_end(self) -> str:
        index, counts = self.selected, self._counts()
        offset = counts - self.found["pot_center"][index]
        if abs(offset) < _STEP_SHARE * abs(motors_of(self.profile).pot_spans(self.profile)[index]):
            return "Move it away from its centre first."
        self._ends[index][offset > 0] = counts
        return f"Motor {index + 1} has an end at {counts} counts."

    def reverse(self) -> str:
        """Flip both the motor's and the pot's direction, so the feedback keeps its sign."""
        for key in ("reversed", "pot_reversed"):
            self.found[key][self.selected] ^= True
        return f"Motor {self.selected + 1} now goes the other way. + must raise it."

    def scale_gain(self, name: str, least: float, factor: float) -> str:
        value = float(f"{self.found[name] * factor:.3g}")
        value = value if value >= least else least if factor > 1 else 0.0
        changed(self.profile, {f"actuators.{name}": value})
        self.found[name] = value
        return f"{name} = {value:g}. Press t to try it."

    def try_step(self) -> str | None:
        said = self.hold()
        if not self.is_holding:
            return said
        bench, index = self.bench, self.selected
        start = _TEST_SHARE / 2 * np.eye(self.profile.actuator_count)[index]
        bench.glide((-start).tolist(), _GLIDE_S)
        bench.watch(_GLIDE_S)
        bench.axes = start.tolist()
        records = bench.watch(_TEST_S)
        self.go_to_neutral()

        center, span = (
            self.found["pot_center"][index],
            motors_of(bench.profile).pot_spans(bench.profile)[index],
        )
        times_s = (
            np.array([r.tick - records[0].tick for r in records]) / bench.profile.board.rate_hz
        )
        commanded = np.array([record.inputs.commanded[index] for record in records])
        measured = (np.array([r.inputs.pot_counts[index] for r in records]) - center) / span
        commanded, measured = (part / _TEST_SHARE + 0.5 for part in (commanded, measured))
        title = f"Motor {index + 1}, a step of {_TEST_SHARE:.0%} of its travel, {self._gains()}"
        lines = [said, title, plot_step(times_s, commanded, measured)]
        return "\n".join(filter(None, [*lines, describe_step(times_s, measured)]))

    def neutral_axes(self) -> list[float]:
        held = self.bench.profile
        offsets = np.array(self.found["pot_center"]) - motors_of(held).pot_center
        axes: list[float] = np.divide(offsets, motors_of(held).pot_spans(held)).tolist()
        return axes

    def room(self) -> float:
        low, high = self.found["pot_range"]
        columns = (self.found["pot_center"], self.found["counts_per_unit"], self._ends)
        rooms: list[float] = [
            min(abs(end - center) for end in (low + 1, high - 1, *ends.values())) / scale
            for center, scale, ends in zip(*columns, strict=True)
        ]
        return min(rooms[: self.profile.leg_count])

    def _counts(self) -> int:
        """The selected pot's reading once the shaft has settled, averaged to remove noise."""
        self.bench.watch(0.2)
        records = self.bench.watch(0.1)
        return round(sum(r.inputs.pot_counts[self.selected] for r in records) / len(records))

    def _gains(self) -> str:
        return " ".join(f"{key.upper()} {self.found[name]:g}" for key, (name, _) in _GAINS.items())
