"""DC motors on H-bridges. The board closes their position loop, with potentiometer feedback."""

from collections.abc import Iterator, Sequence
from math import ceil, floor
from typing import Annotated, Literal

from pydantic import Field

from seatloop.board.words import floating, q
from seatloop.kinds.motor.letting_down import STILL_S, sink_speed
from seatloop.profile import Actuators, Installation, KindWords, PinUse, Profile
from seatloop.ticks.states import Stop
from seatloop_fw.kinds.motor.settings import MotorSettings

PotCounts = Annotated[int, Field(ge=1, le=4094)]

_RAIL_COUNTS = 50  # a loose wiper reads within noise of 0 or 4095
_NOISE_COUNTS = 16
_LEAST_FADE_PER_S = 0.1


class Motors(Actuators):
    firmware = "seatloop_fw.kinds.motor"
    simulator = "seatloop_sim.kinds.motor"
    scale_key = "counts_per_unit"
    closes_loop = True
    pin_lists = ("motors", "pots")
    other_lists = ("pot_range",)

    kind: Literal["motor"]
    wiring: Literal["ibt2", "two-direction-pins"]
    pwm_hz: int = Field(default=20_000, ge=1000, le=25_000)
    pot_center: tuple[PotCounts, ...]
    counts_per_unit: tuple[Annotated[float, Field(gt=0)], ...]
    pot_reversed: tuple[bool, ...]
    """The count falls as the actuator rises."""
    reversed: tuple[bool, ...]
    """A positive duty lowers the actuator."""
    # Gains are duty per unit of error, where an error of 1 is the distance from neutral to an end.
    proportional: float = Field(default=8, ge=0, le=100)
    integral_per_s: float = Field(default=8, ge=0, le=30)
    derivative_s: float = Field(default=0.1, ge=0, le=1)
    derivative_smoothing_s: float = Field(default=0.01, ge=0.01, le=0.1)
    speed_feed_s: float = Field(default=0, ge=0, le=2)
    """Duty for each unit a second of the setpoint's speed."""
    acceleration_feed_s2: float = Field(default=0, ge=0, le=0.1)
    integral_leak_s: float = Field(default=2, ge=0.1, le=10)
    min_duty: float = Field(default=0.08, ge=0, le=0.5)
    dead_zone: float = Field(default=0.01, ge=0.004, le=0.1)
    max_duty: float = Field(default=0.95, ge=0.1, le=1)
    probe_duty: float = Field(default=0.2, ge=0.05, le=0.5)
    # Trips
    pot_range: tuple[PotCounts, PotCounts] = (200, 3900)
    pot_range_s: float = Field(default=0.008, ge=0.004, le=0.1)
    jump_counts: int = Field(default=200, ge=20, le=4000)
    effort_duty: float = Field(default=0.3, ge=0.1, le=1)
    effort_s: float = Field(default=0.15, ge=0.05, le=2)
    progress_counts: int = Field(default=24, ge=4, le=500)
    following_error: float = Field(default=0.4, ge=0.05, le=2)
    following_s: float = Field(default=1, ge=0.1, le=10)

    @property
    def mirrored(self) -> Sequence[bool]:
        return self.pot_reversed

    @property
    def top_duty(self) -> float:
        return self.max_duty

    @property
    def feeds_forward(self) -> bool:
        return bool(self.speed_feed_s or self.acceleration_feed_s2)

    def smoothing_q12(self, installation: Installation) -> int:
        """The share of the gap that the derivative's and the feed's smoothing close in a tick."""
        period_s = 1 / installation.board.rate_hz
        return q(period_s / (self.derivative_smoothing_s + period_s), 12)

    def pot_spans(self, installation: Installation) -> list[float]:
        """Counts from neutral to the upper end. Negative if the count falls on the way up."""
        return [
            travel * scale * (-1 if backwards else 1)
            for travel, scale, backwards in zip(
                installation.travels, self.counts_per_unit, self.pot_reversed, strict=True
            )
        ]

    def pot_scales_q25(self, installation: Installation) -> list[int]:
        return [q(1 / span, 25) for span in self.pot_spans(installation)]

    def sink_steps_q12(self, installation: Installation) -> list[int]:
        """The pot counts that each setpoint may move in a tick, while the rig is let down."""
        stride = sink_speed(installation.rig) / installation.board.rate_hz
        return [q(abs(span) * stride, 12) for span in self.pot_spans(installation)]

    def fade_q26(self, installation: Installation) -> int:
        """The supporting duty's change in a tick. The shaft sags until the P term makes it up."""
        per_s = max(_LEAST_FADE_PER_S, self.proportional * sink_speed(installation.rig) / 3)
        return q(per_s / installation.board.rate_hz, 26)

    def longest_let_down_s(self, installation: Installation) -> float:
        """Enough to fade from full duty, and for each leg in turn to sink to the end of its pot.

        A leg may stand until another has sunk, and shifted the load onto it.
        """
        counts = max(abs(end - center) for end in self.pot_range for center in self.pot_center)
        ticks = q(counts, 12) / max(1, min(self.sink_steps_q12(installation)))
        ticks *= len(installation.rig.legs)
        ticks += q(self.max_duty + self.min_duty, 26) / self.fade_q26(installation)
        return ticks / installation.board.rate_hz + 2 * STILL_S

    def aftermath(self, installation: Installation, stop: Stop) -> str:
        if stop.parks:
            return (
                "The rig eases to neutral, and a load that can turn the motors is let down slowly. "
                "Then the bridges go off, with their supply still on."
            )
        belts = ", and a belt goes slack" if installation.belts else ""
        return (
            "The bridges are off, but only a wired stop cuts their supply. Unless the gears lock, "
            f"a load sinks to the end stops{belts}."
        )

    def pins(self, installation: Installation) -> list[PinUse]:
        pins, uses = installation.pins, []
        for number in range(1, installation.actuator_count + 1):
            pwm, direction, enable = pins.motors[number - 1]
            uses += [
                PinUse(f"motor {number} PWM", pwm, "pwm"),
                PinUse(f"motor {number} direction", direction, "output"),
                PinUse(f"motor {number} enable", enable, "output"),
                PinUse(f"pot {number}", pins.pots[number - 1], "adc"),
            ]
        return uses if pins.dead_man is None else [*uses, PinUse("dead-man", pins.dead_man, "pio")]

    def words(self, installation: Installation) -> KindWords:
        period_s = 1 / installation.board.rate_hz
        smoothing_q12 = self.smoothing_q12(installation)
        span_s = period_s * 4096 / smoothing_q12
        smoothing_s = period_s * (4096 / smoothing_q12 - 1)  # the rounded value keeps D exact
        pins = installation.pins
        return MotorSettings, {
            "pwm_hz": self.pwm_hz,
            "is_ibt2": self.wiring == "ibt2",
            "dead_man_pin": -1 if pins.dead_man is None else pins.dead_man,
            "pot_pins": pins.pots[: installation.actuator_count],
            "proportional_q8": q(self.proportional, 8),
            "integral_q20": q(self.integral_per_s * period_s, 20),
            "leak_ticks": installation.ticks(self.integral_leak_s),
            "derivative_q8": q(self.derivative_s / smoothing_s, 8),
            "smoothing_q12": smoothing_q12,
            "min_duty_q10": q(self.min_duty, 10),
            "dead_zone_q14": q(self.dead_zone, 14),
            "max_duty_q10": floor(self.max_duty * 1024),
            "probe_duty_q10": q(min(self.probe_duty, self.max_duty), 10),
            "pot_low": self.pot_range[0],
            "pot_high": self.pot_range[1],
            "pot_ticks": installation.ticks(self.pot_range_s),
            "jump_counts": self.jump_counts,
            "effort_q10": ceil(self.effort_duty * 1024),
            "progress_counts": self.progress_counts,
            "effort_ticks": installation.ticks(self.effort_s),
            "following_q14": q(self.following_error, 14),
            "following_ticks": installation.ticks(self.following_s),
            "max_step_q22": floor(installation.longest_stride * (1 << 22)),
            "polarity": [
                1 if motor == pot else -1
                for motor, pot in zip(self.reversed, self.pot_reversed, strict=True)
            ],
            "pot_center": self.pot_center,
            "pot_scale_q25": self.pot_scales_q25(installation),
            "fade_q26": self.fade_q26(installation),
            "still_ticks": installation.ticks(STILL_S),
            "sink_step_q12": self.sink_steps_q12(installation),
            "is_fed": self.feeds_forward,
            "speed_feed": floating(self.speed_feed_s / span_s, 5),
            "acceleration_feed": floating(self.acceleration_feed_s2 / span_s**2, 5),
        }

    def problems(self, installation: Installation) -> Iterator[str]:
        low, high = self.pot_range
        for index, center in enumerate(self.pot_center):
            span = installation.travels[index] * self.counts_per_unit[index]
            if not low < center - span < center + span < high:
                yield (
                    f"pot {index + 1} runs from {center - span:.0f} to {center + span:.0f} counts "
                    f"over the rig's travel, outside actuators.pot_range ({low} to {high}). "
                    "Shorten the travel in [rig], or centre the pot with `seatloop jog`."
                )
            if span < 100:
                yield (
                    f"pot {index + 1} moves {span:.0f} counts from neutral to an end, and the loop "
                    "needs 100. Gear the pot up, or check actuators.counts_per_unit."
                )

    def weakened_trips(self) -> Iterator[str]:
        low, high = self.pot_range
        if low < _RAIL_COUNTS or high > 4095 - _RAIL_COUNTS:
            yield (
                f"actuators.pot_range is {low} to {high}, so a broken wire may never trip as "
                f"pot-range. Keep it within {_RAIL_COUNTS} to {4095 - _RAIL_COUNTS}."
            )
        if self.jump_counts >= (half := (high - low) // 2):
            yield (
                f"actuators.jump_counts is {self.jump_counts}, so a pot near its middle can't trip "
                f"as pot-jump. Set it well under {half}, which is half of actuators.pot_range."
            )
        if self.following_error >= 1:
            yield (
                f"actuators.following_error is {self.following_error:g}, so a motor stuck at "
                "neutral can't trip as following-error. Set it under 1."
            )
        if self.progress_counts < _NOISE_COUNTS:
            yield (
                f"actuators.progress_counts is {self.progress_counts}, so a pot's noise can "
                "pass for movement, and only a motor near full duty trips as stalled. Set "
                f"{_NOISE_COUNTS} or more."
            )
        if self.min_duty + self.proportional / 2 < min(self.effort_duty, 7 / 8 * self.max_duty):
            yield (
                f"actuators.proportional is {self.proportional:g}, so the duty may never reach "
                f"actuators.effort_duty ({self.effort_duty:g}), and a jam may not trip as stalled. "
                "Raise proportional, or lower effort_duty."
            )


def motors_of(profile: Profile) -> Motors:
    assert isinstance(profile.actuators, Motors)
    return profile.actuators
