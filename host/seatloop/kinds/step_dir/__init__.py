"""Servo and stepper drives that take step and direction pulses. See docs/controllers.md."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, inf, sqrt
from typing import Annotated, Literal

from pydantic import Field

from seatloop.board.words import q
from seatloop.profile import Actuators, Installation, KindWords, PinUse, Profile
from seatloop.profile.geometry import Posts
from seatloop.ticks.states import Stop, explain
from seatloop_fw import wire
from seatloop_fw.kinds.rp2_step_dir import settings as pio

_US_PER_CYCLE = 1e6 / pio.PIO_HZ
_TRAIN_SHARE = 0.96  # of a tick; the rest absorbs the tick's jitter
_MOST_SPAN = 65_535
_LEAST_SPAN = 100
_SEARCH_ALLOWANCE = 1.1
_SLOWEST_SHARE = 1 / 3  # of the homing speed, while a leg keeps the frame flat
_MOST_HOMING_SHARE = 0.25  # of the speed limit
_RELIEF_SHARE = 1 / 8  # of `max_twist`
_MOST_LOWERING_TICKS = 30_000


class StepDrives(Actuators):
    firmware = "seatloop_fw.kinds.rp2_step_dir"
    simulator = "seatloop_sim.kinds.step_dir"
    scale_key = "pulses_per_unit"
    homes = True
    pin_lists = ("steppers",)

    kind: Literal["step-dir"]
    pulses_per_unit: tuple[Annotated[float, Field(gt=0)], ...]
    reversed: tuple[bool, ...]
    """True where a high level on the direction pin lowers the actuator."""
    pulse_us: float = Field(default=2.5, ge=1, le=50)
    """The drive's minimum step pulse width, for both the high and the low time."""
    direction_setup_us: float = Field(default=5, ge=0, le=pio.SET_UP_CYCLES * _US_PER_CYCLE)
    wake_s: float = Field(default=0.3, ge=0.01, le=5)
    homing: Literal["torque", "switch"]
    homing_speed: float = Field(default=10, ge=1, le=50)
    home_margin: float = Field(default=3, ge=0.5, le=20)
    """From home to the low end of the travel."""
    max_twist: float = Field(default=2, ge=0.5, le=20)
    on_stop: Literal["hold", "release"] = "hold"
    """What the legs do. With belts they always hold, as "release" was once the only choice."""
    brakes: bool = False
    """Whether a leg stays where it is with no power."""

    @property
    def park_positions(self) -> Sequence[float]:
        return [-1.0] * len(self.reversed)

    @property
    def creep_speed(self) -> float:
        return self.homing_speed

    @property
    def mirrored(self) -> Sequence[bool]:
        return self.reversed

    def refusal(self, installation: Installation) -> str | None:
        pins = installation.pins
        if installation.chip.port != "rp2":
            return (
                f"step-dir drives take their pulses from PIO, and an {installation.board.chip} has "
                "none, nor anything in MicroPython that counts pulses as surely. Use a Pico or a "
                "Pico 2 (RP2040 or RP2350)."
            )
        if None not in (pins.drive_release, pins.drive_enable):
            return (
                "pins.drive_release and pins.drive_enable are two ways to wire one input. Keep the "
                "one that you have wired, as docs/wiring.md shows."
            )
        if pins.drive_release is None and pins.drive_enable is None:
            return "step-dir drives need pins.drive_release. Add it to the board's profile."
        if installation.belts and pins.drive_release is not None and pins.belt_enable is None:
            return (
                "a belt on pins.drive_release would stay tight while the board resets. Wire its "
                "enable to a pin of its own, and name that as pins.belt_enable."
            )
        return None

    def longest_homing_s(self, installation: Installation) -> float:
        search = max(map(self._search, installation.travels)) / _SLOWEST_SHARE
        return self.wake_s + (search + 3 * self.home_margin) / self.homing_speed

    def longest_let_down_s(self, installation: Installation) -> float:
        return self.longest_homing_s(installation)

    def holds(self, installation: Installation) -> bool:
        """Whether the legs stay enabled after a stop."""
        return self.on_stop == "hold" or bool(installation.belts)

    def explain(self, installation: Installation, code: int) -> Stop:
        stop = super().explain(installation, code)
        lines = [ready for _, _, ready, _ in installation.pins.steppers]
        if code & 15 != wire.DRIVE_ALARM or code >> 4 >= installation.actuator_count:
            return stop
        *others, last = (
            str(n + 1) for n in range(installation.actuator_count) if lines[n] == lines[code >> 4]
        )
        suspects = f"{', '.join(others)} or {last}" if others else last
        return replace(stop, reason=explain(code, suspects).reason)

    def aftermath(self, installation: Installation, stop: Stop) -> str:
        belts = " The belts go slack." if installation.belts else ""
        return self._legs_after(installation, stop) + belts

    def sinks_to(self, installation: Installation, stop: Stop) -> float | None:
        falls = self._are_released(installation, stop) and not self.brakes
        follows = stop.name == "drive-alarm" and self._follows_down(installation)
        return -1.0 if stop.parks or falls or follows else None

    def _are_released(self, installation: Installation, stop: Stop) -> bool:
        if stop.name == "board-reset":
            return installation.pins.drive_release is None
        return not self.holds(installation)

    def _legs_after(self, installation: Installation, stop: Stop) -> str:
        if stop.parks:
            return (
                "The legs go down. Their drives are released once they are known to be at the "
                "bottom, and otherwise stay powered and hold."
            )
        sinks = "the brakes hold the rig" if self.brakes else "the rig sinks to the bottom"
        survives_reset = installation.pins.drive_release is not None
        if self._are_released(installation, stop):
            return f"The drives are released, and {sinks}."
        if stop.name == "drive-alarm" and self._follows_down(installation):
            held = (
                "A leg with no power sinks, and the others follow it down unless it is jammed. "
                "They stay powered and hold"
            )
        elif stop.name == "drive-alarm" and not self.brakes:
            held = "A leg with no power sinks. The other drives stay powered and hold"
        else:
            held = "The drives stay powered and hold the legs"
        cut = "their supply is cut" + (
            "" if survives_reset else " or the board is reset or flashed"
        )
        return f"{held} until arming homes them. If {cut}, {sinks}."

    def weakened_trips(self) -> Iterator[str]:
        if self.on_stop == "release" and not self.brakes:
            yield (
                'actuators.on_stop is "release", which a rig with belts ignores, and which drops '
                "any other at a stop. Remove it, or set actuators.brakes if its legs can't fall."
            )

    def pins(self, installation: Installation) -> list[PinUse]:
        pins, uses = installation.pins, []
        for number in range(1, installation.actuator_count + 1):
            step, direction, ready, home = pins.steppers[number - 1]
            uses += [
                PinUse(f"drive {number} step", step, "pio"),
                PinUse(f"drive {number} direction", direction, "pio"),
                PinUse("a drive's ready line", ready, "input"),  # drives may share one, in series
                PinUse(f"drive {number} home", home, "input"),
            ]
        switches = {
            "the drives' release": pins.drive_release,
            "the drives' enable": pins.drive_enable,
            "the belts' enable": pins.belt_enable if installation.belts else None,
        }
        return uses + [
            PinUse(job, pin, "output") for job, pin in switches.items() if pin is not None
        ]

    def words(self, installation: Installation) -> KindWords:
        def ticks_over(distance: float) -> int:
            return installation.ticks(distance / self.homing_speed)

        pins = installation.pins.steppers[: installation.actuator_count]
        stride = self.homing_speed / installation.board.rate_hz
        legs, by_torque = (1 << installation.leg_count) - 1, self.homing == "torque"
        return pio.StepSettings, {
            # A switch is normally closed, so that a cut wire can't drive a leg into its stop.
            "home_level": self.homing == "switch",
            "holds": self.holds(installation),
            "train_cycles": _train_cycles(installation),
            "most_pulses": self._most_pulses(installation),
            "wake_ticks": installation.ticks(self.wake_s),
            "margin_ticks": ticks_over(self.home_margin),
            "twist_ticks": ticks_over(self.max_twist),
            "search_ticks": [ticks_over(self._search(travel)) for travel in installation.travels],
            "homing_q12": [q(stride * scale, 12) for scale in self.pulses_per_unit],
            "twist_q8": [q(share, 8) for share in _twists(installation)],
            "span": [round(span) for span in self._spans(installation)],
            "reversed": self.reversed,
            "ready_pins": [ready for _, _, ready, _ in pins],
            "home_pins": [home for _, _, _, home in pins],
            "release_level": installation.pins.drive_release is not None,
            "legs": legs,
            "sure_legs": 0 if by_torque and not self.brakes else legs,
            "relief_ticks": ticks_over(_RELIEF_SHARE * self.max_twist) if by_torque else 0,
            "follows_down": self._follows_down(installation),
            "lowering_ticks": self._lowering_ticks(installation),
        }

    def problems(self, installation: Installation) -> Iterator[str]:
        most_hz = (self._most_pulses(installation) - 1) * installation.board.rate_hz
        for limits in installation.limits:
            if not limits.acceleration:
                yield f"step-dir drives need {limits.table}.acceleration_limit. Add it."
            if self.homing_speed > _MOST_HOMING_SHARE * limits.speed:
                yield (
                    f"actuators.homing_speed is {self.homing_speed:g}, and the most is "
                    f"{_MOST_HOMING_SHARE * limits.speed:g}, a quarter of the speed limit in "
                    f"[{limits.table}]. Lower it."
                )
            for index in limits.members:
                if (needed_hz := limits.speed * self.pulses_per_unit[index]) > most_hz:
                    yield (
                        f"drive {index + 1} needs {needed_hz:,.0f} pulses a second at its speed "
                        f"limit, and the board can send {most_hz:,} with a pulse width of "
                        f"{self.pulse_us:g} us. Lower the limit, or raise the drive's electronic "
                        "gear (Pn98 on an AASD) and lower actuators.pulses_per_unit to match."
                    )
        for number, span in enumerate(self._spans(installation), 1):
            if not _LEAST_SPAN <= span <= _MOST_SPAN:
                yield (
                    f"drive {number} takes {span:,.0f} pulses from neutral to an end, and that "
                    f"must be from {_LEAST_SPAN} to {_MOST_SPAN:,}. Check "
                    "actuators.pulses_per_unit, or change the drive's electronic gear."
                )

    def _follows_down(self, installation: Installation) -> bool:
        """Only on four posts does one fallen leg twist the frame."""
        return bool(_twists(installation)) and not self.brakes

    def _lowering_ticks(self, installation: Installation) -> list[int]:
        """For each axis that may move after a stop: a whole stroke, eased within its limits."""
        moving = [*range(installation.leg_count)] if self._follows_down(installation) else []
        moving += installation.belts if installation.pins.belt_enable is None else []
        seconds = [
            max(
                3 * group.travel / group.speed,
                sqrt(12 * group.travel / (group.acceleration or inf)),
            )
            for group in installation.limits
            for _ in group.members
        ]
        legs = installation.leg_count
        seconds[:legs] = [max(seconds[:legs])] * legs  # together, so the frame stays flat
        return [
            min(ceil(each * installation.board.rate_hz), _MOST_LOWERING_TICKS) * (index in moving)
            for index, each in enumerate(seconds)
        ]

    def _spans(self, installation: Installation) -> list[float]:
        pairs = zip(installation.travels, self.pulses_per_unit, strict=True)
        return [travel * scale for travel, scale in pairs]

    def _search(self, travel: float) -> float:
        """The furthest that an axis can be from home."""
        return _SEARCH_ALLOWANCE * 2 * (travel + self.home_margin)

    def _most_pulses(self, installation: Installation) -> int:
        wait_cycles = max(0, ceil(self.pulse_us / _US_PER_CYCLE) - pio.LEAST_HIGH_CYCLES)
        pulses = _train_cycles(installation) // (pio.PULSE_CYCLES + 2 * wait_cycles)
        return min(pulses, pio.MOST_PULSES_A_WORD)


def _train_cycles(installation: Installation) -> int:
    return int(_TRAIN_SHARE * pio.PIO_HZ / installation.board.rate_hz) - pio.WORD_CYCLES


def _twists(installation: Installation) -> list[float]:
    """How much each of four posts twists the frame: the signed area between the other three."""
    rig = installation.rig
    if not isinstance(rig, Posts) or len(rig.posts_mm) < 4:
        return []
    areas = []
    for index in range(4):
        (ax, ay), (bx, by), (cx, cy) = (at for n, at in enumerate(rig.posts_mm) if n != index)
        areas.append((-1) ** index * ((bx - ax) * (cy - ay) - (cx - ax) * (by - ay)))
    largest = max(map(abs, areas)) or 1
    return [area / largest for area in areas]


def drives_of(profile: Profile) -> StepDrives:
    assert isinstance(profile.actuators, StepDrives)
    return profile.actuators
