"""How much of an input was usable, so that a run can't pass without testing anything."""

from collections import Counter
from math import hypot, inf

from seatloop.profile import Profile
from seatloop.reference.estimator import Estimator, Rejection

_LEAST_SHARE = 0.1
_DOUBTFUL_SHARE = 0.7
_AT_REST_G = 0.05
_AT_REST_MPS = 5


class Coverage:
    def __init__(self, profile: Profile) -> None:
        self._settings = profile.estimator
        self._longest_s = min(profile.estimator.max_interval_s, profile.safety.stale_s)
        self._outcomes: Counter[str] = Counter()
        self._late_s = self._largest_g = self._fastest_mps = 0.0

    def take(self, interval_s: float, speed_mps: float | None, estimator: Estimator) -> None:
        """A sample that the estimator has just taken."""
        outcome: str = estimator.outcome
        # After a timeout the board restarts from the late sample without rejecting it, so count it
        # here.
        if interval_s > self._longest_s and outcome != "interrupted":
            outcome = "late"
            self._late_s += interval_s
        self._outcomes[outcome] += 1
        if outcome == "accepted":
            self._fastest_mps = max(self._fastest_mps, inf if speed_mps is None else speed_mps)
        self._largest_g = max(self._largest_g, hypot(estimator.long_g, estimator.lateral_g))

    @property
    def is_all_paused(self) -> bool:
        return self._outcomes.keys() == {"interrupted"}

    def refusal(self) -> str | None:
        """Why nearly nothing of the input was used, if so."""
        return self._shortfall(_LEAST_SHARE)

    def warning(self) -> str | None:
        if self.refusal():
            return None
        is_at_rest = self._largest_g < _AT_REST_G or self._fastest_mps < _AT_REST_MPS
        if self._outcomes["accepted"] and is_at_rest:
            return (
                "The car was at rest or nearly so, or never braked or turned, so this run proves "
                "little. Use an input with braking and corners."
            )
        return self._shortfall(_DOUBTFUL_SHARE)

    def _shortfall(self, least_share: float) -> str | None:
        outcomes, causes = self._outcomes, self._causes()
        offered = outcomes.total() - outcomes["interrupted"]
        commonest = max(causes, key=outcomes.__getitem__)
        if not outcomes[commonest] or outcomes["accepted"] >= least_share * offered:
            return None
        return (
            f"Only {outcomes['accepted']:,} of {offered:,} samples could be used: the rest were "
            f"rejected, mostly because {causes[commonest]}"
        )

    def _causes(self) -> dict[str, str]:
        settings, apart_s = self._settings, self._late_s / max(1, self._outcomes["late"])
        apart = f"{apart_s:.3g} s" if apart_s < 1 else "1 s or more"  # a frame's field saturates
        return {
            "late": (
                f"they are too far apart: {apart}, and the most is {self._longest_s:g} s. Record "
                "at a higher rate, and check that the times are in seconds."
            ),
            Rejection.INTERVAL: (
                f"they are under {settings.min_interval_s:g} s apart. Check that the times are in "
                "seconds, or lower estimator.min_interval_s."
            ),
            Rejection.NOT_FINITE: "they hold values that aren't numbers. Look for empty columns.",
            Rejection.SPEED: (
                f"their speed is over {settings.max_speed_kmh:g} km/h. Check its unit, or raise "
                "estimator.max_speed_kmh."
            ),
            Rejection.ACCELERATION: (
                f"their acceleration is over {settings.max_acceleration_g:g} g. Check the units, "
                "or raise estimator.max_acceleration_g."
            ),
        }
