"""The virtual board: the firmware in a child process, in lockstep with the plant.

It tests logic, not deadlines, because code takes no time on its clock.
"""

import json
import os
import select
import shutil
import socket
import subprocess
import sys
from array import array
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import NormalDist

from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.profile.chips import BOOT_BAUD
from seatloop.profile.images import IMAGES
from seatloop_sim.boards.board import SimulatedBoard
from seatloop_sim.boards.cable import Cable
from seatloop_sim.boards.child import start_child
from seatloop_sim.boards.identity import VIRTUAL_MACHINE
from seatloop_sim.boards.pio import Pio
from seatloop_sim.boards.runtime import find_micropython, has_native_emitter
from seatloop_sim.boards.scratch import Scratch
from seatloop_sim.boards.staging import ViperAs, stage
from seatloop_sim.guest import messages
from seatloop_sim.imu import Chip
from seatloop_sim.plant.bench import Plant
from seatloop_sim.plant.pins import STEP_S

RUNTIMES = ("auto", "micropython", "cpython", "checked")

_LAUNCHER = Path(messages.__file__).with_name("launcher.py")
_PATIENCE_S = 20
_POLLS_BEFORE_SLEEP = 60 if (os.cpu_count() or 1) > 1 else 0
_MOST_BYTES_A_STEP = 256  # more than a UART carries
_MOST_RECEIVED_BYTES = 65536
_ESP32_BOOT_STEPS = 600
_ESP32_BOOT_TEXT = b"ets Jul 29 2019 12:21:46\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n"
_WRAP_MS = (1 << 30) // 1000
# A standard deviation, assumed from the swings of 30 counts each way that users report.
_ESP32_ADC_NOISE_COUNTS = 12


def _machine_name(profile: Profile, mcu: str) -> str:
    """The machine name. An rp2's differs from MicroPython's, as it has no I2C registers here."""
    if profile.chip.port == "rp2":
        return f"{VIRTUAL_MACHINE} ({profile.board.chip})"
    return f"{VIRTUAL_MACHINE} with {mcu or profile.board.chip.upper()}"


def _adc_noise_counts(port: str) -> list[int]:
    """Equally likely errors of one conversion, on top of the pot's own noise."""
    if port == "rp2":
        return [0]
    noise = NormalDist(sigma=_ESP32_ADC_NOISE_COUNTS)
    return [round(noise.inv_cdf((index + 0.5) / 256)) for index in range(256)]


class VirtualBoard(SimulatedBoard):
    """`runtime` "checked" is CPython with a trap on any arithmetic past 32 bits.

    Its drivers behave like those of MicroPython `version`, by default the one that is flashed.
    `mcu` is its build's name for an ESP32 chip, such as ESP32-PICO-D4.
    """

    def __init__(
        self,
        plant: Plant,
        files: Mapping[str, bytes],
        runtime: str = "auto",
        version: tuple[int, int] | None = None,
        mcu: str = "",
    ) -> None:
        self._chip = plant.profile.chip
        self._version, self._mcu = version, mcu
        super().__init__(plant, Cable(is_uart=self._chip.console == "uart"))
        self._micropython = find_micropython() if runtime in ("auto", "micropython") else None
        if runtime == "micropython" and not self._micropython:
            raise BoardError("There is no MicroPython on this computer. Use sim:// for CPython.")
        self._viper_as: ViperAs = "checked" if runtime == "checked" else "bytecode"
        if self._micropython and has_native_emitter(self._micropython):
            self._viper_as = "native"  # the same arithmetic as bytecode, and quicker
        self._scratch = Scratch()
        self._folder = self._scratch.path
        self.flash = self._folder / "flash"
        self.flash.mkdir()
        (self._folder / "rtc-memory").touch()
        for name, content in files.items():
            (self.flash / name).parent.mkdir(parents=True, exist_ok=True)
            (self.flash / name).write_bytes(content)
        self._up = array("i", bytes(4 * messages.WORDS))
        self._down = array("i", bytes(4 * messages.WORDS))
        self._process: subprocess.Popen[bytes] | None = None
        self._pio = Pio(plant.pins)
        self._takers: dict[int, Callable[[int, int], None]] = {
            messages.SERIAL_BYTE: plant.pins.send,
            messages.PIO_WORD: self._pio.put,
            messages.PIO_SET_UP: self._pio.set_up,
            messages.PIO_ACTIVE: self._pio.activate,
        }
        self._order = (0, 0)
        self._clock_ms = 0
        self._boot_steps = 0
        self._boot_options: dict[str, object] = {}
        self.reset()
        self.port_returns_s = None

    def step(self, most_steps: int = 1) -> None:
        """Run a step. The child then works on the new time in parallel with the host."""
        if not self._process:
            self._boot_steps -= 1
            self.cable.board_read(_MOST_BYTES_A_STEP)  # a booting chip hears nothing
            if self._boot_steps < 0:
                self._launch()
        while self._process and not self._serve():
            pass
        for machine in self._pio.running.values():
            machine.run_step(self.plant.time_s * 1e6)
        self.plant.step()
        self.cable.step()
        if self._process:
            steps = 1 + self._further_steps(most_steps - 1) if most_steps > 1 else 1
            for _ in range(steps - 1):
                self.plant.step()
            self._grant(steps)

    def _further_steps(self, most: int) -> int:
        """The extra steps that can run without the child, because nothing will read its pins."""
        is_full = len(self.cable.to_board.waiting) > self._up[messages.ROOM]
        if self.cable.is_uart or is_full or self._pio.running:
            return 0
        return min(most, messages.MOST_STEPS - 1, self.plant.steps_without_pins())

    def clock_us(self) -> int:
        return self._clock_ms * 1000

    def reset(self, *, by_watchdog: bool = False) -> None:
        self.plant.pins.release_all()
        self.restart_cpu(by_watchdog=by_watchdog)

    def restart_cpu(self, *, by_watchdog: bool = False) -> None:
        """As an ESP32 does after a panic: its GPIO and PWM hardware carry on."""
        self._stop_child()
        self.drop_port()
        self.cable.board_baud = BOOT_BAUD
        self._boot_options = {"watchdog_reset": by_watchdog, "raw_repl": False}
        if self._chip.port == "esp32":
            self._boot_steps = _ESP32_BOOT_STEPS
            self.cable.board_write(_ESP32_BOOT_TEXT)

    def hang(self) -> None:
        self._order = (messages.HANG, 0)

    def raise_in_tick(self) -> bool:
        self._order = (messages.RAISE, 0)
        return True

    def cut_power_in_next_write(self, on_cut: Callable[[], object]) -> None:
        self._on_power_cut = on_cut
        self._order = (messages.CUT_POWER_IN_WRITE, 0)

    def wind_clock(self, until_wrap_s: float) -> None:
        self._order = (messages.SET_CLOCK_MS, _WRAP_MS - round(until_wrap_s * 1000))

    def idle_for(self, seconds: int) -> None:
        """Age the watchdog's last feed, as if this long had passed."""
        self._order = (messages.AGE_FEED_MS, 1000 * seconds)

    def close(self) -> None:
        self._stop_child()
        self._scratch.remove()

    def _launch(self) -> None:
        code = self._folder / "code"
        shutil.rmtree(code, ignore_errors=True)
        stage(self.flash, code, self._viper_as)
        chip, profile = self._chip, self.plant.profile
        options = {
            "code": str(code),
            "rtc_memory": str(self._folder / "rtc-memory"),
            "chip": profile.board.chip,
            "platform": chip.port,
            "version": self._version or IMAGES[profile.board.chip].version,
            "poses_as_version": self._version is not None,
            "machine": _machine_name(profile, self._mcu),
            "adc_noise_counts": _adc_noise_counts(chip.port),
            "clock_hz": chip.clocks_mhz[0] * 1_000_000,
            "ring_bytes": 511 if chip.port == "rp2" else 259,
            "has_uart": chip.console != "usb",
            "baud": self.cable.board_baud,
            "pins": sorted(chip.pins),
            "input_only": sorted(chip.input_only),
            "adc_pins": sorted(chip.adc_pins),
            "pwm_channels": chip.pwm_channels,
            "imu_pins": [profile.pins.sda, profile.pins.scl],
            **self._boot_options,
        }
        options_file = self._folder / "options.json"
        try:
            options_file.write_text(json.dumps(options, ensure_ascii=False), encoding="utf-8")
        except UnicodeEncodeError as error:
            raise BoardError(
                f"The virtual board can't run in {self._folder.parent}, whose name isn't UTF-8. "
                "Set TMPDIR to another folder."
            ) from error
        arguments = [str(_LAUNCHER), str(options_file)]
        if self._micropython:
            # A socket pair is faster than TCP, but Windows can't pass one to a child.
            self._socket, theirs = socket.socketpair()
            with theirs:
                command = [str(self._micropython), "-X", "heapsize=4M", *arguments]
                self._start_child([*command, str(theirs.fileno())], theirs.fileno())
        else:
            with socket.create_server(("127.0.0.1", 0)) as server:
                port = str(server.getsockname()[1])
                self._start_child([sys.executable, "-B", "-S", *arguments, port])
                server.settimeout(_PATIENCE_S)
                try:
                    self._socket = server.accept()[0]
                except TimeoutError:
                    raise self._died("didn't start") from None
        self._socket.settimeout(_PATIENCE_S)
        self._received = bytearray()
        self._clock_ms = 0

    def _start_child(self, command: list[str], *descriptors: int) -> None:
        self._process = start_child(command, self.flash, self._folder / "log.txt", descriptors)

    def _serve(self) -> bool:
        """Handle one request. True for a STEP, which is answered after the time has passed."""
        up = self._up = array("i", self._receive(4 * messages.WORDS))
        for change in range(up[messages.CHANGE_COUNT]):
            slot = messages.FIRST_CHANGE + 3 * change
            if up[slot + 2] < 0:
                self._takers[up[slot + 2]](up[slot], up[slot + 1])
            else:
                self.plant.pins.set(up[slot], up[slot + 1] / 65535, up[slot + 2])
        self.cable.board_baud = up[messages.BAUD]
        if count := up[messages.BYTE_COUNT]:
            self.cable.board_write(bytes(self._receive(count)))

        request, value = up[messages.REQUEST], up[messages.I2C_VALUE]
        if request == messages.STEP:
            return True
        if request == messages.WATCHDOG_RESET:
            self.reset(by_watchdog=True)
        elif request == messages.PANIC:
            self.restart_cpu(by_watchdog=True)
        elif request == messages.POWER_CUT:
            self._on_power_cut()
            self.reset()
        elif request == messages.SOFT_RESET:
            self._stop_child()
            self._boot_options |= {"raw_repl": bool(value)}
        elif request != messages.FLUSH:
            self._serve_i2c(request, value)
        return False

    def _addressed_chip(self) -> Chip | None:
        """Also puts the bus's result in the answer."""
        chip = self.plant.chip_at(self._up[messages.I2C_ADDRESS])
        failure = messages.BUS_HELD if self.plant.bus == "held" else messages.NO_ANSWER
        self._down[messages.I2C_RESULT] = messages.ACKNOWLEDGED if chip else failure
        return chip

    def _serve_i2c(self, request: int, value: int) -> None:
        plant, up, down, first = self.plant, self._up, self._down, messages.FIRST_I2C_BYTE
        if request == messages.I2C_SCAN:
            down[first] = up[messages.I2C_ADDRESS] = plant.imu.address if plant.imu else 0
        chip = self._addressed_chip()
        if chip and request == messages.I2C_WRITE:
            chip.write(up[messages.I2C_REGISTER], bytes([value]), plant.time_s)
        elif chip and request == messages.I2C_READ:
            data = chip.read(up[messages.I2C_REGISTER], value, plant.time_s)
            down[first : first + value] = array("i", list(data))
        down[messages.ORDER] = down[messages.BYTE_COUNT] = 0
        self._socket.sendall(down)

    def _grant(self, steps: int) -> None:
        """Answer a step, with all that the child would otherwise ask for."""
        plant, up, down = self.plant, self._up, self._down
        bursts, count = b"", up[messages.I2C_VALUE]
        if count and (steps > 1 or up[messages.IS_TICK_NEXT]) and (chip := self._addressed_chip()):
            times_s = [step * STEP_S for step in range(plant.steps - steps + 1, plant.steps + 1)]
            bursts = chip.read_at_each(up[messages.I2C_REGISTER], count, times_s)
        # USB has flow control, whereas a UART loses the bytes that don't fit.
        data = self.cable.board_read(
            _MOST_BYTES_A_STEP if self.cable.is_uart else up[messages.ROOM]
        )
        down[messages.STEP_COUNT], down[messages.BURST_BYTES] = steps, len(bursts) // steps
        down[messages.BYTE_COUNT], down[messages.BACKED_UP] = len(data), self.cable.is_backed_up
        down[messages.ORDER], down[messages.ORDER_VALUE] = self._order
        if self._order[0] == messages.SET_CLOCK_MS:
            self._clock_ms = self._order[1]
        self._clock_ms += steps
        self._order = (0, 0)
        grounded = sum({1 << pin for pin in plant.grounded_pins()})
        high_pins, low_pins = divmod(grounded, 1 << messages.PINS_A_WORD)
        down[messages.FIRST_GROUNDED], down[messages.FIRST_GROUNDED + 1] = low_pins, high_pins
        jumper = plant.jumper
        down[messages.RAISED_PIN] = jumper[1] if jumper and plant.pins.duty(jumper[0]) else -1
        for number, machine in self._pio.running.items():
            down[messages.FIRST_FIFO_LEVEL + number] = len(machine.fifo)
        for index, reading in enumerate(plant.analog_inputs()):
            slot = messages.FIRST_POT + 2 * index
            down[slot], down[slot + 1] = reading
        self._socket.sendall(down.tobytes() + data + bursts)

    def _receive(self, count: int) -> bytearray:
        received = self._received
        try:
            while len(received) < count:
                # Poll first: the child usually answers in less time than waking from a sleep takes.
                for _ in range(_POLLS_BEFORE_SLEEP):
                    if select.select([self._socket], [], [], 0)[0]:
                        break
                if not (more := self._socket.recv(_MOST_RECEIVED_BYTES)):
                    raise self._died("crashed")
                received += more
        except OSError:
            raise self._died("hung, or was killed") from None
        taken = received[:count]
        del received[:count]
        return taken

    def _died(self, how: str) -> BoardError:
        self._stop_child()
        log = (self._folder / "log.txt").read_text(encoding="utf-8", errors="replace").strip()
        return BoardError(f"The virtual board {how}. Check any --firmware copy. {log[-600:]}")

    def _stop_child(self) -> None:
        self._pio.running.clear()
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None
            if hasattr(self, "_socket"):
                self._socket.close()
