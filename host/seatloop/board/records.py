"""What the board reports, in real units."""

from collections.abc import Iterator
from dataclasses import dataclass

from seatloop.board.frames import ONE_Q14
from seatloop.board.framing import Fields, Payload
from seatloop.profile import Profile
from seatloop.samples import Vector
from seatloop.ticks import TickInputs
from seatloop.ticks.states import State
from seatloop_fw import wire
from seatloop_fw.signals import record_of

_HEADER = Fields(wire.Report.WIDTHS)
_EVENT = Fields(wire.Event.WIDTHS)
_STATES = tuple(State)
_G = 1 / 2048
_FINE = 1 / 8192


@dataclass(slots=True)
class TickOutputs:
    state: State
    reason: int
    limits: int
    long_g: float
    lateral_g: float
    peak_braking_g: float
    peak_cornering_g: float
    up: Vector
    roll_rad: float
    pitch_rad: float
    positions: list[float]


@dataclass(slots=True)
class TickRecord:
    tick: int
    """From the start of the run. It doesn't wrap."""
    inputs: TickInputs
    outputs: TickOutputs | None
    """None on the ticks whose outputs are skipped to fit a slow link."""


@dataclass(frozen=True, slots=True)
class EventRecord:
    """A crash event, with the latest impact as it stood."""

    kind: int
    tick: int
    first_tick: int
    damage: float
    peak_g: float
    delta_v_mps: float
    clipped: bool


def record_fields(profile: Profile) -> tuple[list[tuple[int, int, int]], int]:
    actuators = profile.actuators
    return record_of(
        profile.actuator_count, _loop_count(profile), actuators.homes, actuators.feeds_forward
    )


def _loop_count(profile: Profile) -> int:
    return profile.leg_bank.actuator_count * profile.actuators.closes_loop


class RecordReader:
    """For one run. Raises ValueError for a frame that doesn't fit the layout."""

    def __init__(self, profile: Profile, output_ticks: int, first_tick: int = 0) -> None:
        """The board's tick 0 is given as `first_tick`, a multiple of `output_ticks`."""
        fields, self._input_count = record_fields(profile)
        widths = [field[2] for field in fields]
        self._everything = Fields(widths)
        self._inputs_only = Fields(widths[: self._input_count])
        self._count = profile.actuator_count
        self._loops, self._homes = _loop_count(profile), profile.actuators.homes
        self._feeds_forward = profile.actuators.feeds_forward
        self._output_ticks = output_ticks
        self._first_tick = self.next_tick = first_tick
        """The tick after the newest one received."""

    def report(self, payload: Payload) -> Iterator[TickRecord]:
        tick = self._unwrap(*payload.take(_HEADER))
        while payload.bits_left >= self._inputs_only.bits:
            has_outputs = tick % self._output_ticks == 0
            fields = self._everything if has_outputs else self._inputs_only
            alike = max(1, payload.bits_left // fields.bits) if self._output_ticks == 1 else 1
            self.next_tick = max(self.next_tick, tick + alike)
            for values in payload.take_several(fields, alike):
                outputs = self._outputs(values) if has_outputs else None
                yield TickRecord(tick, self._inputs(values), outputs)
                tick += 1

    def event(self, payload: Payload) -> EventRecord:
        kind, tick, first_tick, damage, peak, delta_v, clipped = payload.take(_EVENT)
        tick, first_tick = self._unwrap(tick), self._unwrap(first_tick)
        return EventRecord(kind, tick, first_tick, damage, peak / 4096, delta_v / 4096, clipped > 0)

    def _unwrap(self, tick: int) -> int:
        half = wire.TICK_MASK // 2
        return (
            self.next_tick
            + ((self._first_tick + tick - self.next_tick + half) & wire.TICK_MASK)
            - half
        )

    def _inputs(self, values: list[int]) -> TickInputs:
        inputs = TickInputs(values[0], values[1], values[2], values[3], values[4:10])
        if loops := self._loops:
            pots, duties = 10 + self._count, 10 + self._count + loops
            inputs.commanded = [value / ONE_Q14 for value in values[10 : 10 + loops]]
            inputs.pot_counts = values[pots:duties]
            inputs.duties = [value / 1024 for value in values[duties : duties + loops]]
            if self._feeds_forward:
                efforts = duties + loops
                inputs.efforts = [value / 1024 for value in values[efforts : efforts + loops]]
        if self._homes:
            inputs.trip, inputs.lines = values[self._input_count - 2 : self._input_count]
        return inputs

    def _outputs(self, values: list[int]) -> TickOutputs:
        state, reason, limits, long, lateral, braking, cornering, x, y, z, roll, pitch, *rest = (
            values[self._input_count :]
        )
        if state >= len(_STATES):
            raise ValueError(f"no state {state}")
        return TickOutputs(
            _STATES[state],
            reason,
            limits,
            long * _G,
            lateral * _G,
            braking * _G,
            cornering * _G,
            (x * _FINE, y * _FINE, z * _FINE),
            roll * _FINE,
            pitch * _FINE,
            [value / ONE_Q14 for value in rest or values[10 : 10 + self._count]],
        )
