"""What the virtual board and the emulated Pico have in common."""

from abc import ABC, abstractmethod

from seatloop_sim.boards.cable import Cable
from seatloop_sim.plant.bench import Plant

_ENUMERATION_S = 0.3


class SimulatedBoard(ABC):
    def __init__(self, plant: Plant, cable: Cable) -> None:
        self.plant = plant
        self.cable = cable
        self.port_returns_s: float | None = None
        """Set by a reset that has taken the board's USB port away, until it is opened again."""

    def drop_port(self) -> None:
        """Drop the port in a reset. A chip's native USB does that, and a bridge chip doesn't."""
        if not self.cable.is_uart:
            self.port_returns_s = self.plant.time_s + _ENUMERATION_S

    def fit_jumper(self, output_pin: int, input_pin: int) -> None:
        self.plant.jumper = (output_pin, input_pin)

    def time_s(self) -> float:
        return self.plant.time_s

    def run_ahead(self, seconds: float) -> None:  # noqa: B027
        """Run this far into the next step, on a board whose clock is finer than a step."""

    @abstractmethod
    def step(self, most_steps: int = 1) -> None:
        """Run the board and the plant for a millisecond, or more if that saves time."""

    @abstractmethod
    def clock_us(self) -> int:
        """What `time.ticks_us()` would say on the board now, unwrapped."""

    @abstractmethod
    def reset(self) -> None:
        """Reset the board, as its button or a supply dip would. The flash is kept."""

    @abstractmethod
    def hang(self) -> None:
        """Make the tick in progress, or the next, never end."""

    @abstractmethod
    def raise_in_tick(self) -> bool:
        """Make a call inside the next tick raise an exception. False if this board can't."""

    @abstractmethod
    def wind_clock(self, until_wrap_s: float) -> None:
        """Set the microsecond clock so that it wraps this soon. Do it before a run starts."""

    @abstractmethod
    def close(self) -> None: ...
