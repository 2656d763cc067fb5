"""What a board says that it began from and took in, which is all that the reference is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from seatloop.ticks.calibration import Calibration, ImuScales
from seatloop.ticks.states import Source, State
from seatloop_fw import wire


@dataclass(frozen=True, kw_only=True)
class RunStart:
    """What a run begins from."""

    source: Source
    outputs_enabled: bool
    state: State = State.DISARMED
    reason: int = wire.NO_REASON
    positions: Sequence[float] = ()
    calibration: Calibration = field(default_factory=Calibration)
    scales: ImuScales = field(default_factory=ImuScales)


@dataclass(slots=True)
class TickInputs:
    flags: int
    command: int
    sequence: int
    decisions: int | None
    counts: Sequence[int]
    # Only where the board closes a loop
    commanded: Sequence[float] = ()
    pot_counts: Sequence[int] = ()
    duties: Sequence[float] = ()
    # Only where it homes
    trip: int = wire.NO_REASON
    lines: int = 0
    # Only where it feeds forward
    efforts: Sequence[float] = ()

    def is_home(self, index: int) -> bool:
        return bool(self.lines >> index & 1)

    def is_ready(self, index: int) -> bool:
        return not self.lines >> (wire.MAX_ACTUATORS + index) & 1
