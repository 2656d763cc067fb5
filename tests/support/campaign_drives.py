"""The campaign's loaded step rigs and their belts, judged by pulses, enables and heights."""

from collections import deque
from math import inf

from support.extras import with_extras

RIG = "four-post-step"
RIGS = (RIG, "four-post-full", "stewart-step")
QUICK = ("actuators.wake_s=0.01", "actuators.homing_speed=50")
ONE_ENABLE = ("pins.drive_release=none", "pins.belt_enable=none", "pins.drive_enable=22")
"""The wiring in which a reset releases every drive."""
_PARKS = ("cable-pulled", "host-killed", "host-not-reading")
_STOPS = {*_PARKS, "emergency-stop", "tick-exception", "tick-hang", "reset", "drive-alarm"}
_LANDING_S = 0.3  # to touch the stops and rise again, at this homing speed
_SLIP_TRAVELS = 0.405
_LOWERING_S = 0.62  # a whole stroke, for a belt or after an alarm
_BELTS = ((), (), ("left_belt",), ("left_belt", "right_belt"))


def random_rig(chance, rig):
    belts = chance.choice(_BELTS) if rig == RIG else ()
    changes = [*with_extras(rig, *belts), f"payload.mass_kg={chance.choice((160, 400))}"]
    changes.append(f"actuators.homing={chance.choice(('torque', 'torque', 'switch'))}")
    if chance.random() < 0.25:
        changes += [*ONE_ENABLE, *(["actuators.on_stop=release"] if belts else [])]
    board = "pico-step" if len(belts) == 2 or rig != RIG else chance.choice(("pico", "pico-step"))
    return {"board": board, "changes": changes}


def put_slides_at_home(plant):
    """From the middle, a slide would still be homing when the last fault had come and gone."""
    profile = plant.profile
    for index in set(range(profile.leg_count, profile.actuator_count)) - set(profile.belts):
        slide = plant.actuators[index]
        slide.position = slide.target = slide.lowest


class DriveJudge:
    def __init__(self, judge, profile, faults, *, is_level):
        """`faults` gives each one's time on the run's clock."""
        self._judge, self._profile, self._faults, self._is_level = judge, profile, faults, is_level
        self._history = []
        self.last_pulse_s = -inf
        self._is_upset = bool(faults.keys() & {"steps-lost", "home-switch-open", "drive-alarm"})
        # Once parked, a leg that has slipped is lowered further, at the homing speed.
        slip_mm = _SLIP_TRAVELS * profile.rig.travel
        self._landing_s = _LANDING_S + ("steps-lost" in faults) * (_LANDING_S + slip_mm / 50)
        self._drives = profile.leg_bank.actuator_count
        self._pulls = deque(maxlen=11)
        resets = [faults[name] for name in ("reset", "tick-hang") if name in faults]
        self._dropped_s = min(resets, default=inf) if profile.pins.drive_enable is not None else inf

    def homing_stops(self, arm_s):
        """A dead signal ends homing before the frame has twisted, and the leg then goes back."""
        drives = self._profile.actuators
        distance = 2 * drives.max_twist + 2 * drives.home_margin
        if self._profile.leg_count != 4:  # nothing twists, so the leg searches its whole stroke
            distance += 2 * 1.1 * (self._profile.rig.stroke_mm + 2 * drives.home_margin)
        return [arm_s + 0.05 + distance / 50] if "home-switch-open" in self._faults else []

    @property
    def still_s(self):
        """When the legs must have had their last pulse."""
        lowers = _LOWERING_S * ("drive-alarm" in self._faults) + self._falling_s
        return self._judge.off_by_s + max(lowers, self._landing_s * self._parks)

    @property
    def settled_s(self):
        """When all must be over, or 0 if nothing stops the rig."""
        belts_s = self._judge.off_by_s + _LOWERING_S * bool(self._profile.belts) + self._hung_s
        return max(self.still_s, belts_s) + 0.1 if belts_s < inf else 0

    @property
    def _parks(self):
        """Whether only a lost link stops the rig. Any other stop comes before its park ends."""
        stops = self._faults.keys() & _STOPS
        return bool(stops) and stops <= set(_PARKS)

    @property
    def _falling_s(self):
        """With switches, the legs wait until the tripped one has landed. It may coast up first."""
        return 1.0 * ("drive-alarm" in self._faults and self._profile.actuators.homing == "switch")

    @property
    def _hung_s(self):
        return self._profile.board.watchdog_ms / 1000 * ("tick-hang" in self._faults)

    def is_running(self, plant):
        if self._is_level:
            return plant.is_powered
        return plant.time_s - self.last_pulse_s < 0.1

    def __call__(self, plant):
        def require(holds, what):
            self._judge.require(holds, what, plant)

        judge, rig, drives = self._judge, self._profile.rig, self._profile.actuators
        count, now_s = self._profile.leg_count, plant.time_s
        legs, counters = (
            plant.actuators[:count],
            [drive.counter for drive in plant.actuators[: self._drives]],
        )
        self._judge_servo_belts(plant, require)
        heights = [each.net / drives.pulses_per_unit[0] for each in counters]
        self._history = [*self._history[-10:], heights]
        before = self._history[-2:][0]
        if heights != before:
            judge.was_on = True
            require(now_s >= judge.armed_s, "driven while disarmed")
            require(now_s <= judge.hung_s + 0.003 + 1e-9, "pulses after a hang")
        if heights[:count] != before[:count]:
            self.last_pulse_s = now_s
            require(now_s <= self.still_s + 0.003, "not safe in time")
        require(not any(c.missed or c.misdirected for c in counters), "a bad pulse")
        for now, earlier in zip(heights, self._history[0], strict=True):
            require(abs(now - earlier) <= rig.speed_limit * 0.011, "past its speed limit")

        # A switch opens a little above the stop, on which the legs lay at first.
        highest = rig.stroke_mm + drives.home_margin + 2 * (drives.homing == "switch")
        twist = heights[0] + heights[3] - heights[1] - heights[2] if count == 4 else 0
        heights = heights[:count]
        if "steps-lost" not in self._faults:
            require(max(heights) <= highest, "past its travel")
            is_deaf = "home-switch-open" in self._faults and count != 4  # only a twist can tell
            require(min(heights) >= -drives.max_twist - 1 or is_deaf, "driven into its stop")
            require(abs(twist) <= drives.max_twist + 0.5, "the frame was twisted")
        if self._is_level and not self._is_upset:
            require(max(heights) - min(heights) < 0.1, "moved by a damaged frame")

        if now_s < judge.zero_s + self._dropped_s:
            let_go = [leg for leg in legs if not (leg.is_powered(plant.pins) or leg.has_alarm)]
            require(all(leg.position < 1 - rig.travel for leg in let_go), "it fell")
        if self.settled_s and now_s >= self.settled_s - 0.01:
            for index in self._profile.belts:
                belt, travel = plant.actuators[index], self._profile.travels[index]
                require(belt.position < -0.9 * travel, "a belt stayed tight")
            is_alarmed = self._faults.keys() & _STOPS == {"drive-alarm"}
            if count == 4 and is_alarmed and "steps-lost" not in self._faults:
                a, b, c, d = (leg.position for leg in legs)
                require(abs(a - b - c + d) <= 2 * drives.home_margin, "the frame stayed twisted")

    def _judge_servo_belts(self, plant, require):
        """A belt may go slack at any speed, and only ever tightens within its limit."""
        belts = self._profile.limits[
            len(self._profile.limits) - len(plant.actuators) + self._drives :
        ]
        pulls = [servo.command(plant.pins) for servo in plant.actuators[self._drives :]]
        self._pulls.append(pulls)
        for limits, now, earlier in zip(belts, pulls, self._pulls[0], strict=True):
            if now is not None:
                earlier = -limits.travel if earlier is None else earlier
                require(plant.time_s >= self._judge.armed_s, "driven while disarmed")
                require(abs(now) <= limits.travel + 0.05, "past its travel")
                require(now - earlier <= limits.speed * 0.012 + 0.05, "past its speed limit")
                is_over = self.settled_s and plant.time_s >= self.settled_s - 0.01
                require(not is_over, "not safe in time")
