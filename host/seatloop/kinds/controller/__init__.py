"""A rig with a controller of its own, to which the host relays the board's positions."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from seatloop.profile import Actuators, Installation, KindWords, PinUse
from seatloop_fw.settings import KindSettings


class Controlled(Actuators):
    firmware = "seatloop_fw.kinds.controller"
    simulator = "seatloop_sim.kinds.controller"
    scale_key = "span"
    is_relayed = True

    kind: Literal["controller"]
    protocol: Literal["smc3", "thanos"] | None = None
    """The controller's serial protocol. `--controller` sets it."""
    reversed: tuple[bool, ...]
    """True where a higher number sent to the controller lowers the actuator."""
    span: float = Field(default=1, ge=0.05, le=1)
    """The fraction of the controller's range that the rig's travel uses."""

    @property
    def mirrored(self) -> Sequence[bool]:
        return self.reversed

    def pins(self, installation: Installation) -> list[PinUse]:
        return []

    def words(self, installation: Installation) -> KindWords:
        return KindSettings, {}
