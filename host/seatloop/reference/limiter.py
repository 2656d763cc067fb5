"""Travel and speed limits, on positions that run from -1 to 1."""

from collections.abc import Sequence

from seatloop.profile import Profile
from seatloop.reference.motion import clamp

_MIN_SCALE = 1 / 16
_AT_THE_END = 0.995  # a shrunken pose hovers just inside its travel


class Limiter:
    def __init__(self, profile: Profile, positions: Sequence[float]) -> None:
        self.positions = list(positions)
        self._parked = list(positions)
        self.is_at_travel_limit = self.is_at_speed_limit = False
        self.scale = 1.0
        """Of the whole pose, on the next tick."""
        self._groups = [
            (members, profile.stride(speed_limit))
            for members, speed_limit in profile.rig.limited_groups
        ]
        self._park = profile.actuators.park_positions
        self._recovery = 1 / (profile.rig.recovery_s * profile.board.rate_hz)

    def rest(self, positions: Sequence[float]) -> None:
        self.positions = self._parked = list(positions)
        self.scale = 1.0

    def move(self, targets: Sequence[float], strain: float, offset: float, parking: float) -> None:
        """Every limit scales all of a group by one factor, so the platform keeps its shape.

        `offset` is the share that remains of where the rig stood, which may be past its travel,
        and `parking` how far it has gone to its park position.
        """
        if offset:
            targets = [t + offset * clamp(p, 1) for t, p in zip(targets, self._parked, strict=True)]
        if parking:
            targets = [t + parking * p for t, p in zip(targets, self._park, strict=True)]
        self.is_at_travel_limit, self.is_at_speed_limit = strain > _AT_THE_END, False
        positions = self.positions = self.positions.copy()
        for members, max_step in self._groups:
            largest = _largest(targets[members.start : members.stop])
            self.is_at_travel_limit |= largest > _AT_THE_END
            if not members.start:
                self._rescale(strain if strain > largest else largest)
            fit = largest if largest > 1 else 1.0
            steps = [targets[index] / fit - positions[index] for index in members]
            if offset:
                beyond = [self._parked[index] - clamp(self._parked[index], 1) for index in members]
                steps = [step + offset * part for step, part in zip(steps, beyond, strict=True)]
            haste = _largest(steps) / max_step
            self.is_at_speed_limit |= haste > 1
            for index, step in enumerate(steps, members.start):
                positions[index] += step / haste if haste > 1 else step

    def _rescale(self, load: float) -> None:
        if load > 1 or self.scale < 1:
            self.scale += min(self._recovery, (1 - min(2.0, load)) / 4 * self.scale)
            self.scale = min(1.0, max(_MIN_SCALE, self.scale))


def _largest(values: Sequence[float]) -> float:
    """Of their sizes. For so few, this is twice as quick as `max`."""
    largest = 0.0
    for value in values:
        if abs(value) > largest:
            largest = abs(value)
    return largest
