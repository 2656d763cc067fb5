"""What causes a lap's load, found by playing it again with one thing changed."""

from seatloop.lap.demand import HEAT, Demand, Margin
from seatloop.lap.player import Player
from seatloop.lap.tape import Tape
from seatloop.profile import Profile
from seatloop.profile.effects import EffectsSettings
from seatloop.size.summary import Cause, Tuning, Worst

_PARTS = ("still", "effects")


class Causes:
    def __init__(self, profile: Profile, max_load: float | None) -> None:
        cueing, self._max_load = profile.cueing, max_load
        changes: dict[str, dict[str, object]] = {
            "still": {"gain": 0.0},
            "effects": {"gain": 0.0},
            "halved": {"quickness": cueing.quickness / 2},
            "doubled": {"quickness": cueing.quickness * 2},
            "washout": {"direct": False},
        }
        self._players, self._demands = [], {}
        for name, change in changes.items():
            effects = EffectsSettings() if name == "still" else profile.effects
            update = {"cueing": cueing.model_copy(update=change), "effects": effects}
            self._players.append(Player(profile.model_copy(update=update)))
            self._demands[name] = Demand(profile, max_load)
        self._is_direct = cueing.direct

    def play(self, tape: Tape) -> None:
        for player, demand in zip(self._players, self._demands.values(), strict=True):
            if motion := player.play(tape):
                demand.add(motion)

    def tuning(self) -> Tuning:
        names = ("still", "halved", "doubled", "washout")[: 3 + self._is_direct]
        return Tuning(*(self._demands[name].peak.load for name in names))

    def worst(self, demand: Demand) -> Worst:
        peak = demand.peak
        cause = self._larger_part(peak.load, *(self._demands[n].peak.load for n in _PARTS))
        is_crash = peak.in_crash and cause != "static load"
        return Worst(peak.time_s, peak.leg + 1, "crash" if is_crash else cause)

    def of(self, failed: Margin, demand: Demand) -> Cause:
        """The simplest thing that would fail this margin alone, or else what takes most of it."""
        still, effects = (
            next(each.needed for each in self._demands[name].margins() if each.name == failed.name)
            for name in _PARTS
        )
        if effects > failed.available:
            return "static load" if still > failed.available else "effect"
        if self._max_load and failed.name != HEAT and demand.peak_when_driving <= self._max_load:
            return "crash"
        return self._larger_part(failed.needed, still, effects)

    @staticmethod
    def _larger_part(whole: float, still: float, with_effects: float) -> Cause:
        parts: dict[Cause, float] = {"static load": still, "effect": with_effects - still}
        parts["cueing"] = whole - with_effects
        return max(parts, key=parts.__getitem__)
