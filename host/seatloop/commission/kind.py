"""What `doctor` and `jog` ask of a kind of actuator."""

from collections.abc import Iterator

from seatloop.commission.bench import Workshop
from seatloop.commission.findings import Finding
from seatloop.commission.jogging import Jog
from seatloop.errors import ProfileError
from seatloop.profile import Profile


class Commissioning:
    """The base class. A kind of actuator subclasses it in its `commissioning` module."""

    moves_without_imu = False
    """Whether `check_open_loop` does anything."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    def check_at_rest(self, bench: Workshop) -> Iterator[Finding]:
        yield from ()

    def check_open_loop(self, bench: Workshop) -> Iterator[Finding]:
        """Checks that drive the actuators open loop. If one fails, the rig is moved no further."""
        yield from ()

    def jog(self, bench: Workshop) -> Jog:
        raise ProfileError(
            f"The kind {self.profile.actuators.kind!r} has no jog. Set its centres and directions "
            "in [actuators], and try them with `seatloop doctor`."
        )


def commissioning_of(profile: Profile) -> Commissioning:
    return profile.actuators.part(Commissioning, ".commissioning")(profile.leg_bank)
