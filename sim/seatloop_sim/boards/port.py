"""`sim://` and `emu://`: a simulated board that runs only while the host is reading from it."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from seatloop.errors import BoardError, PortLostError
from seatloop.profile import Profile
from seatloop.samples import ImuSample
from seatloop_sim.plant.pins import STEP_S

if TYPE_CHECKING:
    from seatloop_sim.boards.board import SimulatedBoard

_OPTIONS = {
    "runtime": "auto",
    "micropython": "",
    "mcu": "",
    "imu": "mpu6050",
    "seed": "0",
    "blank": "no",
    "cache": "no",
}
_MAX_CATCH_UP_S = 0.1
_CLOCK_MASK = (1 << 30) - 1


class SimulatedPort:
    """Its clock is the plant's. Until `keep_real_time`, it is deterministic and never sleeps."""

    def __init__(self, name: str, board: "SimulatedBoard", faults: Sequence[str] = ()) -> None:
        from seatloop_sim.faults import FaultSchedule

        self.name = name
        self.board = board
        self.plant = board.plant
        self.faults = FaultSchedule(board, faults)
        self.firmware_folder: Path | None = None
        """The copy of the firmware that the board runs, if it isn't seatloop's own."""
        self.outlives_resets = False
        """Unlike a board's own USB, which then has to be opened again."""
        self.undisturbed_until_s = 0.0
        """Nothing that the host sends is needed before then, so a read may take many steps."""
        self.latest_steps = 1
        """How many the last read took."""
        self._wall_zero_s: float | None = None

    def keep_real_time(self) -> None:
        """From now on, run no faster than the wall clock. A slower board just falls behind."""
        self._wall_zero_s = time.perf_counter() - self.plant.time_s

    @property
    def is_behind(self) -> bool:
        """Whether, in real time, a step is due."""
        if self._wall_zero_s is None:
            return False
        late_s = time.perf_counter() - self._wall_zero_s - self.plant.time_s
        self._wall_zero_s += max(0.0, late_s - _MAX_CATCH_UP_S)
        return late_s >= STEP_S

    def model_flash_cache(self) -> bool:
        """Make the board pay for its flash cache's misses from now on. False if it has none."""
        # By name, since importing the emulator is slow.
        if model := getattr(self.board, "model_flash_cache", None):
            model()
        return model is not None

    def now_s(self) -> float:
        return self.plant.time_s

    def write(self, data: bytes) -> None:
        self._require_port()
        self.board.cable.host_write(data)

    def delay_next_write(self, share_of_step: float) -> None:
        """Writes land between steps, where a real host's come at any moment. This moves one.

        More than a whole step runs the board ahead of the plant, which then catches up.
        """
        self.board.run_ahead(share_of_step * STEP_S)

    def read(self, wait: bool = True) -> bytes:
        self._require_port()
        self._let_time_pass(wait)
        return self.board.cable.host_read()

    def reopen(self) -> bool:
        self._let_time_pass(wait=True)
        if self.now_s() >= (self.board.port_returns_s or 0):
            self.board.port_returns_s = None
        return self.board.port_returns_s is None

    def _require_port(self) -> None:
        if self.board.port_returns_s is not None and not self.outlives_resets:
            raise PortLostError(f"Lost {self.name}: its USB port went away as the board reset.")

    def _let_time_pass(self, wait: bool) -> None:
        if self._wall_zero_s is None:
            before = self.plant.steps
            self.board.step(self._undisturbed_steps())
            self.latest_steps = self.plant.steps - before
        elif self.is_behind:
            self.board.step()
        elif wait:
            time.sleep(STEP_S / 2)

    def _undisturbed_steps(self) -> int:
        """Between those of a batch the pins are stale, and no watcher or fault may see that."""
        if len(self.plant.watchers) > 1:
            return 1
        until_s = min(self.undisturbed_until_s, self.faults.first_s)
        return max(1, int((until_s - self.plant.time_s) / STEP_S) - 1)

    def set_baud(self, baud: int) -> None:
        self.board.cable.host_baud = baud

    def close(self) -> None:
        self.board.close()

    def time_of(self, board_clock_us: int) -> float:
        """When, on this port's clock, the board's own clock last read that."""
        return self.board.time_s() - ((self.board.clock_us() - board_clock_us) & _CLOCK_MASK) / 1e6

    def play_imu(self, samples: Iterator[ImuSample], start_s: float) -> None:
        self.plant.play_imu(samples, start_s)


def build_simulated_port(
    url: str, profile: Profile, files_for: Callable[[bool], dict[str, bytes]], faults: Sequence[str]
) -> SimulatedPort:
    """`files_for` gives what is in the board's flash, and is told whether to compile it."""
    from seatloop_sim.boards.virtual import RUNTIMES, VirtualBoard
    from seatloop_sim.faults import parse_faults
    from seatloop_sim.plant.bench import Plant

    parse_faults(faults)  # before there is a board to clean up
    parts = urlsplit(url)
    options = _OPTIONS | dict(parse_qsl(parts.query))
    if (
        options.keys() != _OPTIONS.keys()
        or parts.netloc
        or options["runtime"] not in RUNTIMES
        or not re.fullmatch(r"(1\.\d\d)?", options["micropython"])
        or not options["seed"].isdecimal()
        or options["cache"] not in ("yes", "no")
    ):
        raise BoardError(
            f"{url} is not a simulated board. After sim://? or emu://? come any of: runtime="
            f"{'|'.join(RUNTIMES)}, micropython=1.NN, mcu=NAME, imu=CHIP|none, seed=NUMBER, "
            "blank=yes and cache=yes, joined by &."
        )
    is_emulated, has_cache = parts.scheme == "emu", options["cache"] == "yes"
    if has_cache and not is_emulated:
        raise BoardError(f"{url} is virtual, and has no flash cache. Use emu://?cache=yes.")
    version = (1, int(options["micropython"][2:])) if options["micropython"] else None
    if options["mcu"] and profile.chip.port != "esp32":
        raise BoardError(f"{url} names an ESP32's package, and the board is no ESP32. See --board.")
    if version and is_emulated:
        raise BoardError(f"{url} runs one MicroPython image. Only sim:// can pose as another.")
    imu = None if options["imu"] == "none" else options["imu"]
    plant = Plant(profile, imu=imu, seed=int(options["seed"]))
    files = {} if options["blank"] == "yes" else files_for(is_emulated)
    if is_emulated:
        from seatloop_sim.boards.emulated import EmulatedPico

        pico = EmulatedPico(plant, files)
        if has_cache:
            pico.model_flash_cache()
        return SimulatedPort(url, pico, faults)
    board = VirtualBoard(plant, files, options["runtime"], version, options["mcu"])
    return SimulatedPort(url, board, faults)
