"""The model of any actuator that closes its own loop."""

from collections.abc import Sequence
from math import inf

from seatloop.lap.model import STEP_S, Delay, Model, Parameter
from seatloop.profile import Profile
from seatloop.reference.motion import clamp
from seatloop.rig.strength import plant_of, strength_of

_END_STOP = 1.6  # travels from neutral; assumed


class _Leg:
    def __init__(self, profile: Profile, index: int, start: float, headroom: float) -> None:
        strength = strength_of(profile, index)
        self.plant = plant_of(profile, strength)
        self.top_speed = self.plant.top_speed * headroom
        self.delay, self.heard, self.speed = Delay(self.plant.delay_s, start), start, 0.0
        self.most_change, self.sag = inf, 0.0
        """The motor's torque and the weight, as changes of speed in one step."""
        if strength:
            self.most_change = strength.acceleration * (1 - strength.friction_share) * STEP_S
            self.sag = strength.acceleration * strength.load_share * STEP_S


class Positioner(Model):
    """It takes a setpoint each frame, and moves at a speed that is proportional to its error."""

    def __init__(self, profile: Profile, starts: Sequence[float], headroom: float = 1.0) -> None:
        super().__init__(profile, starts, headroom)
        self._legs = [_Leg(profile, index, start, headroom) for index, start in enumerate(starts)]
        self._end = _END_STOP * profile.rig.travel
        self.frame_s = type(self).frame_s  # compiled code sees only the object's own attributes

    def step(self, commanded: Sequence[float]) -> None:
        for index, leg in enumerate(self._legs):
            sent, plant = self._sent(index, commanded[index]), leg.plant
            if self.phases[index] < 1e-9:
                leg.heard = sent
                self.phases[index] += self.frame_s > 0
            if self.frame_s:
                self.phases[index] -= STEP_S / self.frame_s
            error = leg.delay.passed_on(leg.heard) - self.positions[index]
            wanted = clamp((error - clamp(error, plant.dead_band / 2)) / plant.lag_s, leg.top_speed)
            change = (wanted - leg.speed) * STEP_S / plant.inertia_s
            leg.speed += clamp(change + leg.sag, leg.most_change) - leg.sag
            position = self.positions[index] + leg.speed * STEP_S
            if abs(position) > self._end:
                position, leg.speed = self.positions[index], 0.0
            self.positions[index] = self.shafts[index] = position
            self.usages[index] = wanted / leg.top_speed

    def _sent(self, index: int, commanded: float) -> float:
        return commanded

    def parameters(self, speed: float) -> dict[str, Parameter]:
        return {
            "delay_s": Parameter(-0.004, 0.4, (0, 0.06)),
            "top_speed": Parameter(speed / 20, 20 * speed, (0.95 * speed, 1.3 * speed)),
            "inertia_s": Parameter(STEP_S, 0.2, (0.002, 0.02)),
        }

    @staticmethod
    def suited(profile: Profile, *, roughly: bool = False) -> dict[str, float]:
        """A lead can cancel a lag, but not a delay. More would swing the head harder."""
        is_tracked = profile.cueing.direct and profile.cueing.swing_g
        return {"cueing.lead_s": round(min(profile.plant.lag_s, 0.1), 3)} if is_tracked else {}

    def amend(self, plant: dict[str, float], least_speed: float | None) -> None:
        # Simulated frames begin on a tick, so the plant's mean wait is half a tick short of half a
        # frame. Add that to the delay.
        half_tick_s = self.tick_steps * STEP_S / 2 if self.frame_s else 0
        plant["delay_s"] = max(0.0, plant["delay_s"] + half_tick_s)
        if least_speed:
            plant["top_speed"] = least_speed  # the fit has no data above this speed

    def comments(self, is_lower_bound: bool) -> dict[str, str]:
        delay = {"delay_s": "without the wait for a frame, which the plant adds"}
        return {"top_speed": "; a lower bound" * is_lower_bound} | (delay if self.frame_s else {})
