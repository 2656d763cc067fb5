"""Dynamixel AX-12 servos, which share one serial line and are addressed by ID."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from seatloop.profile import Actuators, Installation, KindWords, PinUse
from seatloop_bus_servo.firmware.settings import MOST_STEPS, BusSettings

STEPS_PER_DEGREE = MOST_STEPS / 300


class BusServos(Actuators):
    firmware = "seatloop_bus_servo.firmware"
    simulator = "seatloop_bus_servo.simulated"
    scale_key = "center_steps"

    kind: Literal["bus-servo"]
    uart: int = Field(ge=0, le=1)
    tx_pin: int
    ids: tuple[Annotated[int, Field(ge=0, le=253)], ...]
    center_steps: tuple[int, ...]
    reversed: tuple[bool, ...]
    park: tuple[Annotated[float, Field(ge=-1, le=1)], ...]
    """Each servo's position before its torque goes off, chosen so that the seat doesn't drop."""
    wake_s: float = Field(default=0.3, ge=0, le=5)
    """Between turning the torque on and the first move."""

    @property
    def park_positions(self) -> Sequence[float]:
        return self.park

    @property
    def mirrored(self) -> Sequence[bool]:
        return self.reversed

    def pins(self, installation: Installation) -> list[PinUse]:
        return [PinUse("the servos' bus", self.tx_pin, "uart")]

    def words(self, installation: Installation) -> KindWords:
        spans = [int(travel * STEPS_PER_DEGREE) for travel in installation.travels]
        return BusSettings, {
            "uart": self.uart,
            "wake_ticks": installation.ticks(self.wake_s),
            "ids": self.ids,
            "center_steps": self.center_steps,
            "span_steps": [-s if back else s for s, back in zip(spans, self.reversed, strict=True)],
            "park_q14": [round(position * (1 << 14)) for position in self.park],
        }

    def problems(self, installation: Installation) -> Iterator[str]:
        if len(set(self.ids)) < len(self.ids):
            yield "two servos have one number in actuators.ids. Give each its own."
        for center, travel in zip(self.center_steps, installation.travels, strict=True):
            span = travel * STEPS_PER_DEGREE
            if not span <= center <= MOST_STEPS - span:
                yield (
                    f"a centre of {center} steps leaves no room for {span:.0f} each way, within 0 "
                    f"to {MOST_STEPS}. Refit the horn, or shorten the travel in [rig]."
                )
