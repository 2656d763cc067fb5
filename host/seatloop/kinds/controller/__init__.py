"""A rig with a controller of its own, to which the host relays the board's positions."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from seatloop.profile import Actuators, Installation, KindWords, PinUse
from seatloop.ticks.states import Stop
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
    online_s: float = Field(default=10, ge=0, le=120)
    """The longest that a Thanos takes to rise from its park position and follow its frames."""

    @property
    def mirrored(self) -> Sequence[bool]:
        return self.reversed

    def aftermath(self, installation: Installation, stop: Stop) -> str:
        if stop.name == "controller-silent":
            return "Its motors may still be powered, and a belt may still be tight."
        # The computer parks the rig itself if it loses the board.
        parks = stop.parks or stop.name in ("board-reset", "firmware-error")
        text = "The controller's motors stay powered, and "
        text += "hold the rig once it has parked." if parks else "hold the rig where it is."
        if installation.extras.left_belt or installation.extras.right_belt:
            text += " The belts slacken."
        if self.protocol == "thanos":
            text += " Seconds after this command ends, the Thanos moves the rig to park it."
        return text

    def pins(self, installation: Installation) -> list[PinUse]:
        return []

    def words(self, installation: Installation) -> KindWords:
        return KindSettings, {}
