"""Hobby servos, which take a pulse and close their own loop."""

from collections.abc import Iterator, Sequence
from math import ceil, floor
from typing import Annotated, Literal

from pydantic import Field

from seatloop.profile import Actuators, Installation, KindWords, PinUse, Profile
from seatloop.ticks.states import Stop
from seatloop_fw.kinds.servo.settings import ServoSettings

PulseUs = Annotated[float, Field(ge=300, le=2800)]
Scale = Annotated[float, Field(gt=0)]


class Servos(Actuators):
    firmware = "seatloop_fw.kinds.servo"
    simulator = "seatloop_sim.kinds.servo"
    scale_key = "us_per_unit"
    pin_lists = ("servos",)

    kind: Literal["servo"]
    pwm_hz: int = Field(default=50, ge=40, le=333)
    center_us: tuple[PulseUs, ...]
    us_per_unit: tuple[Scale, ...]
    reversed: tuple[bool, ...]
    min_us: tuple[PulseUs, ...]
    max_us: tuple[PulseUs, ...]

    @property
    def mirrored(self) -> Sequence[bool]:
        return self.reversed

    def aftermath(self, installation: Installation, stop: Stop) -> str:
        ending = "The rig eases to neutral, and then the pulses end" if stop.parks else None
        belts = " A belt goes slack." if installation.belts else ""
        return (
            f"{ending or 'The pulses have ended'}. The servos keep their supply but go limp, so a "
            f"load can sink.{belts}"
        )

    def pins(self, installation: Installation) -> list[PinUse]:
        pins = installation.pins.servos[: installation.actuator_count]
        return [PinUse(f"servo {number}", pin, "pwm") for number, pin in enumerate(pins, 1)]

    def words(self, installation: Installation) -> KindWords:
        per_us = 65535 * self.pwm_hz / 1e6
        return ServoSettings, {
            "pwm_hz": self.pwm_hz,
            "center_u16": [round(us * per_us) for us in self.center_us],
            "span_u16": [
                floor(travel * scale * per_us) * (-1 if backwards else 1)
                for travel, scale, backwards in zip(
                    installation.travels, self.us_per_unit, self.reversed, strict=True
                )
            ],
            "lowest_u16": [ceil(us * per_us) for us in self.min_us],
            "highest_u16": [floor(us * per_us) for us in self.max_us],
        }

    def problems(self, installation: Installation) -> Iterator[str]:
        for index, center_us in enumerate(self.center_us):
            room_us = min(center_us - self.min_us[index], self.max_us[index] - center_us)
            needed_us = installation.travels[index] * self.us_per_unit[index]
            if needed_us > room_us + 0.01:
                yield (
                    f"servo {index + 1} needs {needed_us:.0f} us each side of its centre for the "
                    f"rig's travel, but its ends leave {room_us:.0f} us. Shorten the travel in "
                    "[rig], or find the ends with `seatloop jog`."
                )
        if max(self.max_us) >= 1e6 / self.pwm_hz:
            longest_us = max(self.max_us)
            yield (
                f"a pulse of {longest_us:.0f} us is too long for actuators.pwm_hz. "
                "Lower pwm_hz or max_us."
            )


def servos_of(profile: Profile) -> Servos:
    assert isinstance(profile.actuators, Servos)
    return profile.actuators
