"""Sets step and direction drives up by hand, and reads their lines for the doctor."""

from collections.abc import Iterator

from seatloop.commission.bench import Workshop
from seatloop.commission.findings import Finding
from seatloop.commission.jogging import Jog
from seatloop.commission.kind import Commissioning
from seatloop.kinds.step_dir import drives_of
from seatloop.profile import Profile
from seatloop.reference.motion import clamp
from seatloop.ticks.states import explain
from seatloop_fw import wire

_STEP = 0.5  # of the rig's unit
_DEBOUNCE_S = 0.05


class StepJog(Jog):
    """Homing fixes the low end, so what is left to find is the direction and the high end."""

    help = """\
1 to 8  pick a drive        + -  up or down by 0.5 (or the arrows)     ] [  by 2.5
h  home, and hold neutral   e  its high end is here                    r  it goes the wrong way
n  back to neutral          o  park at the bottom, and release
s  save                     q  quit                                    Space  stop at once"""

    def __init__(self, bench: Workshop, profile: Profile) -> None:
        super().__init__(bench, profile)
        self._room = profile.rig.travel
        self._running = profile
        bench.start(profile, outputs=True)

    def status(self) -> str:
        index, inputs = self.selected, self.bench.latest.inputs
        place = self.bench.axes[index] * self._running.travels[index]
        return (
            f"Drive {index + 1}: {f'{place:+.1f}' if self.is_holding else self.bench.state}   "
            f"{'ready' if inputs.is_ready(index) else 'NOT READY'}"
            f"{', at home' if inputs.is_home(index) else ''}"
            f"{', reversed' if self.found['reversed'][index] else ''}"
        )

    def hold(self) -> None:
        if not self.is_holding:
            self._running = self.edited()
            self.bench.start(self._running, outputs=True)
            self.bench.arm()

    def nudge(self, steps: int) -> str | None:
        if not self.is_holding:
            return "It isn't homed. Press h first."
        axes, index = self.bench.axes, self.selected
        axes[index] = clamp(axes[index] + steps * _STEP / self._running.travels[index], 1)
        return None

    def mark_centre(self) -> str:
        return "Neutral is half the stroke above home. Press e at the high end to shorten it."

    def mark_end(self) -> str:
        position = self.bench.axes[self.selected]
        if self.selected >= self.profile.leg_count:
            return "Set an extra axis's travel in its table under [extras]."
        if not self.is_holding or position <= 0:
            return "Nudge it above neutral first. actuators.home_margin sets the low end."
        self._room = self._running.rig.travel * (1 + position) / 2
        return f"The whole travel is now {2 * self._room:.1f}. Press o and h to try it."

    def reverse(self) -> str:
        self.let_go()
        self.found["reversed"][self.selected] ^= True
        return f"Drive {self.selected + 1} now goes the other way. h must home it downward."

    def neutral_axes(self) -> list[float]:
        return [0.0] * self.profile.actuator_count

    def room(self) -> float:
        return self._room


class StepCommissioning(Commissioning):
    def jog(self, bench: Workshop) -> Jog:
        return StepJog(bench, self.profile)

    def check_at_rest(self, bench: Workshop) -> Iterator[Finding]:
        bench.watch(_DEBOUNCE_S)
        inputs, by_torque = bench.latest.inputs, drives_of(self.profile).homing == "torque"
        for index in range(self.profile.actuator_count):
            subject = f"Drive {index + 1}"
            if not inputs.is_ready(index):
                remedy = explain(wire.DRIVE_ALARM).remedy
                yield Finding("fail", subject, "Its ready line is open.", remedy)
            elif by_torque and inputs.is_home(index):
                remedy = "Check its home wire, and that the drive's output is torque reached."
                yield Finding("fail", subject, "It signals torque while it is at rest.", remedy)
            else:
                yield Finding("ok", subject, "ready, at home" if inputs.is_home(index) else "ready")
