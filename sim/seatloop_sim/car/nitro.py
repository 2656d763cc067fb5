"""An arcade boost, which gives a rig a sharp and repeatable surge."""

from dataclasses import dataclass
from math import isfinite

LONGEST_FRAME_S = 0.1


@dataclass(frozen=True, slots=True, kw_only=True)
class NitroSettings:
    """Bonuses are fractions: 0.38 is 38 % more. Charge and heat run from 0 to 1."""

    min_speed_mps: float = 7.0
    min_throttle: float = 0.5
    drive_bonus: float = 0.38
    cap_bonus: float = 0.12
    cap_ease_s: float = 1.5
    combined_bonus: float = 0.40
    drain_per_s: float = 0.25
    recharge_per_s: float = 0.085
    heating_per_s: float = 0.36
    cooling_per_s: float = 0.24
    cut_off_heat: float = 0.95
    cooldown_s: float = 2.5


@dataclass(frozen=True, slots=True, kw_only=True)
class NitroFrame:
    """What the driver and the car are doing for one frame."""

    key_down: bool
    forward_speed_mps: float
    throttle: float
    brake: float = 0.0
    handbrake: float = 0.0
    draft: float = 0.0
    """The drive bonus that following the rival would give by itself."""
    racing: bool = True
    """After GO and before the finish."""


@dataclass(frozen=True, slots=True, kw_only=True)
class NitroDisplay:
    charge: float
    heat: float
    active: bool
    cooling: bool
    draft_share: float
    """The part of the drive bonus that was granted to drafting."""


class Nitro:
    """The meter and its rules. A new one is full and cold."""

    def __init__(self, settings: NitroSettings | None = None) -> None:
        self._settings = settings or NitroSettings()
        self.cap_bonus = 0.0
        self._charge = 1.0
        self._heat = 0.0
        self._cooldown_s = 0.0
        self._draft_share = 0.0
        self._active = False
        self._held = False
        self._key_was_down = False

    @property
    def drive_bonus(self) -> float:
        """From nitro and drafting together."""
        return self._settings.drive_bonus * self._active + self._draft_share

    @property
    def display(self) -> NitroDisplay:
        return NitroDisplay(
            charge=self._charge,
            heat=self._heat,
            active=self._active,
            cooling=self._cooldown_s > 0,
            draft_share=self._draft_share,
        )

    def interrupt(self, *, key_down: bool) -> None:
        """For a frame that isn't driven. The meter stands still and the key needs a new press."""
        self._key_was_down = key_down
        self._held = self._active = False
        self._draft_share = 0.0

    def update(self, frame: NitroFrame, interval_s: float) -> None:
        numbers = (frame.forward_speed_mps, frame.brake, frame.handbrake, frame.draft)
        if not (
            0 < interval_s <= LONGEST_FRAME_S
            and abs(frame.throttle) <= 1
            and all(map(isfinite, numbers))
        ):
            self.interrupt(key_down=frame.key_down)
            return
        self._held = frame.key_down and (self._held or not self._key_was_down)
        self._key_was_down = frame.key_down

        # Split the frame where a cooldown ends or a cut-off falls, so frame length doesn't matter.
        left_s = interval_s - self._rest(min(interval_s, self._cooldown_s), frame)
        self._active = left_s > 0 and self._held and self._allows_boost(frame)
        if self._active:
            left_s -= self._boost(left_s)
        self._rest(left_s, frame)

        room = self._settings.combined_bonus - self._settings.drive_bonus * self._active
        self._draft_share = max(0.0, min(frame.draft, room)) if frame.racing else 0.0

    def _allows_boost(self, frame: NitroFrame) -> bool:
        return (
            frame.racing
            and frame.forward_speed_mps >= self._settings.min_speed_mps
            and frame.throttle >= self._settings.min_throttle
            and frame.brake <= 0
            and frame.handbrake <= 0
        )

    def _boost(self, wanted_s: float) -> float:
        """Returns how long it lasted."""
        settings = self._settings
        until_cut_off_s = min(
            self._charge / settings.drain_per_s,
            (settings.cut_off_heat - self._heat) / settings.heating_per_s,
        )
        lasted_s = min(wanted_s, until_cut_off_s)
        self._charge = max(0.0, self._charge - settings.drain_per_s * lasted_s)
        self._heat = min(1.0, self._heat + settings.heating_per_s * lasted_s)
        self.cap_bonus = settings.cap_bonus
        if until_cut_off_s <= wanted_s:
            self._cooldown_s = settings.cooldown_s
            self._held = self._active = False
        return lasted_s

    def _rest(self, duration_s: float, frame: NitroFrame) -> float:
        settings = self._settings
        if frame.racing:
            self._charge = min(1.0, self._charge + settings.recharge_per_s * duration_s)
        self._heat = max(0.0, self._heat - settings.cooling_per_s * duration_s)
        self._cooldown_s = max(0.0, self._cooldown_s - duration_s)
        eased = settings.cap_bonus * duration_s / settings.cap_ease_s
        self.cap_bonus = max(0.0, self.cap_bonus - eased)
        return duration_s
