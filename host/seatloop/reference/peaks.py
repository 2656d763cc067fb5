"""A run's peak G, excluding collisions."""

from seatloop.profile.detection import EstimatorSettings


class Peak:
    """A value counts only after one to two times `onset_s`, in case a collision follows it."""

    def __init__(self, settings: EstimatorSettings, sure_g: float = 0.0) -> None:
        self.sure_g = sure_g
        self._settings = settings
        self._newer_g = self._older_g = 0.0
        self._waited_s = self._ringing_left_s = 0.0

    @property
    def so_far_g(self) -> float:
        """The peak as it would stand if the input ended now."""
        return max(self.sure_g, self._older_g, self._newer_g)

    @property
    def is_ringing(self) -> bool:
        """Whether a collision is too recent for any value to count."""
        return self._ringing_left_s > 0

    def pass_time(self, interval_s: float, *, colliding: bool) -> None:
        if colliding:
            self._newer_g = self._older_g = self._waited_s = 0.0
            self._ringing_left_s = round(self._settings.ringing_s, 6)
        elif self.is_ringing:
            self._ringing_left_s = round(self._ringing_left_s - interval_s, 6)
        else:
            self._waited_s = round(self._waited_s + interval_s, 6)
            if self._waited_s >= round(self._settings.onset_s, 6):
                self.sure_g = max(self.sure_g, self._older_g)
                self._older_g, self._newer_g, self._waited_s = self._newer_g, 0.0, 0.0

    def offer(self, size_g: float) -> None:
        if not self.is_ringing:
            self._newer_g = max(self._newer_g, size_g)

    def settle(self) -> None:
        """Accept the waiting values. The input was interrupted, so no collision can follow."""
        self.sure_g = self.so_far_g
        self._newer_g = self._older_g = self._waited_s = self._ringing_left_s = 0.0
