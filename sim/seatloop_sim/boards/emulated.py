"""The emulated Pico: the stock MicroPython image on rp2040py, wired to the plant.

It tests viper code, timing and allocation. Quote its timing only with the flash cache modelled.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath

from littlefs import LittleFS, UserContext
from rp2040py.boards import build_rp2040
from rp2040py.device.bootrom import BOOTROM_B1
from rp2040py.device.load_flash import load_uf2
from rp2040py.simulator import Simulator
from rp2040py.usb.cdc import USBCDC
from rp2040py.utils.logging import ConsoleLogger, LogLevel

from seatloop.errors import BoardError
from seatloop.profile.checks import used_pins
from seatloop_sim.boards.board import SimulatedBoard
from seatloop_sim.boards.cable import Cable
from seatloop_sim.boards.emulated_clock import TrueClock, fit_pll
from seatloop_sim.boards.emulated_i2c import I2cWire
from seatloop_sim.boards.identity import EMULATED_SERIAL
from seatloop_sim.boards.processor import MISS_FLASH_CLOCKS, Processor
from seatloop_sim.boards.runtime import find_pico_image
from seatloop_sim.plant.bench import Plant
from seatloop_sim.plant.pins import STEP_S

_FLASH_ADDRESS = 0x10000000
_FILES_START = 0xA0000
_BLOCK_BYTES = 4096
_BLOCK_COUNT = 352
_LITTLEFS_2_0 = 0x20000
_TRAP_OFFSET = _FILES_START - 4  # past the end of the image
_BRANCH_TO_ITSELF = b"\xfe\xe7"
_PWM_FUNCTION = 4
_PWM_COMPARE_REGISTER = 12
_FIRST_ADC_PIN = 26
_READ_UNIQUE_ID = 0x4B
_UNIQUE_ID_START = 5  # after the command and four dummy bytes
_SSI_DIVIDER_REGISTER = 0x14
_SSI_PAGE, _TIMER_PAGE = 0x18000, 0x40054


class EmulatedPico(SimulatedBoard):
    def __init__(self, plant: Plant, files: Mapping[str, bytes]) -> None:
        if plant.profile.board.chip != "rp2040":
            raise BoardError(
                f"emu:// is a Pico, and the profile is for the {plant.profile.board.name}. "
                "Use --board pico, or --port sim://."
            )
        super().__init__(plant, Cable(is_uart=False))
        self.on_pwm_write: Callable[[], object] | None = None
        self._clock = TrueClock()
        self._mcu = mcu = build_rp2040("pico", self._clock)  # each peripheral keeps this one
        mcu.clock = self._clock.cycles
        fit_pll(mcu, self._clock)
        Simulator(rp2040=mcu)  # with no owner, a PIO would try to run itself
        mcu.logger = ConsoleLogger(LogLevel.ERROR)
        mcu.load_bootrom(BOOTROM_B1)
        try:
            load_uf2(find_pico_image(), mcu)
        except ValueError as error:
            raise BoardError(
                f"{find_pico_image()} is not a UF2 image. Download it again."
            ) from error
        image = _file_system(files) if files else b""
        mcu.flash[_FILES_START : _FILES_START + len(image)] = image
        mcu.flash[_TRAP_OFFSET : _TRAP_OFFSET + 2] = _BRANCH_TO_ITSELF
        mcu.core.pc = _FLASH_ADDRESS

        self._pins = used_pins(plant.profile)
        self._pending_read: tuple[int, int] | None = None
        self._held_write: int | None = None
        self._processor = Processor(mcu)
        self._step_alarm = self._clock.create_alarm(self._processor.stop)
        self._is_enumerated = self._has_flash_cache = False
        self._wire_usb()
        self._wire_pwm()
        self._sign_the_flash_chip()
        for _, pin, role in self._pins:
            if role == "pio":
                self.watch_pin(pin, partial(self._note_edge, pin))
            elif role == "uart":  # the two UARTs alternate every eight pins
                uart = self._mcu.uart[(pin + 4) >> 3 & 1]
                uart.on_byte = partial(self.plant.pins.send, pin)
                # rp2040py never lets the transmit interrupt clear. Bytes leave at once without it.
                uart.check_interrupts = lambda: None
        if plant.profile.pins.sda is not None:
            I2cWire(mcu, mcu.i2c[plant.profile.pins.sda >> 1 & 1], plant)

    def model_flash_cache(self) -> None:
        """Charge cycles for flash cache misses from now on. The cache starts empty."""
        self._has_flash_cache = True

    def fit_jumper(self, output_pin: int, input_pin: int) -> None:
        super().fit_jumper(output_pin, input_pin)
        self.watch_pin(output_pin, self._mcu.gpio[input_pin].set_input_value)

    def step(self, most_steps: int = 1) -> None:
        self._drive_inputs()
        if self._held_write is not None and not self.cable.is_backed_up:
            endpoint, self._held_write = self._held_write, None
            self._buffer_ready(endpoint, False)
        self.run_ahead(STEP_S)
        self._read_outputs()
        self.plant.step()

    def run_ahead(self, seconds: float) -> None:
        self._offer_input()
        if self._has_flash_cache:
            divider = self._mcu.peripherals[_SSI_PAGE].read_uint32(_SSI_DIVIDER_REGISTER)
            self._processor.miss_cycles = MISS_FLASH_CLOCKS * divider
        end_ns = (self.plant.time_s + seconds) * 1e9
        self._step_alarm.schedule(max(0.0, end_ns - self._clock.nanos))
        self._processor.run()

    def time_s(self) -> float:
        return self._clock.nanos / 1e9

    def clock_us(self) -> int:
        return int(self._mcu.peripherals[_TIMER_PAGE]._micros())

    def reset(self) -> None:
        self._mcu.enter_reset()
        self._mcu.watchdog.reset()
        self._mcu.leave_reset()

    def hang(self) -> None:
        """Hang at the next PWM write or, on a rig with no PWM, at the next watchdog feed."""
        watchdog = self._mcu.watchdog
        feed = watchdog.write_uint32

        def trap(*_: int) -> None:
            self._mcu.core.pc = _FLASH_ADDRESS + _TRAP_OFFSET
            self.on_pwm_write, watchdog.write_uint32 = None, feed

        if any(use.role == "pwm" for use in self._pins):
            self.on_pwm_write = trap
        else:
            watchdog.write_uint32 = trap

    def raise_in_tick(self) -> bool:
        return False  # can't be done from outside the chip; use --firmware

    def wind_clock(self, until_wrap_s: float) -> None:
        timer = self._mcu.peripherals[_TIMER_PAGE]
        timer._epoch_nanos = self._clock.nanos + until_wrap_s * 1e9 - (1 << 30) * 1000

    def close(self) -> None:
        pass

    def _wire_usb(self) -> None:
        usb = self._mcu.usb_ctrl
        self._cdc = cdc = USBCDC(usb)
        cdc.on_serial_data = lambda data: self.cable.board_write(bytes(data))
        answer_read, on_reset = usb.on_endpoint_read, usb.on_reset
        self._buffer_ready = usb._indicate_buffer_ready

        # rp2040py answers an idle read at once with an empty packet, and those interrupts would
        # take two thirds of the guest's time. A real host waits until it has bytes.
        def hold_read(endpoint: int, size: int) -> None:
            if endpoint == 0:
                answer_read(endpoint, size)
            else:
                self._is_enumerated = True
                self._pending_read = (endpoint, size)
                self._offer_input()

        def hold_write(endpoint: int, is_out: bool) -> None:
            if endpoint and not is_out and self.cable.is_backed_up:
                self._held_write = endpoint
            else:
                self._buffer_ready(endpoint, is_out)

        def forget() -> None:
            self._pending_read = self._held_write = None
            if self._is_enumerated:
                self._is_enumerated = False
                self.drop_port()
            on_reset()

        usb.on_endpoint_read, usb._indicate_buffer_ready, usb.on_reset = (
            hold_read,
            hold_write,
            forget,
        )

    def _offer_input(self) -> None:
        if self._pending_read and (data := self.cable.board_read(self._pending_read[1])):
            endpoint, self._pending_read = self._pending_read[0], None
            self._mcu.usb_ctrl.endpoint_read_done(endpoint, data)

    def _wire_pwm(self) -> None:
        def watched(write: Callable[[int, int], None]) -> Callable[[int, int], None]:
            def write_register(offset: int, value: int) -> None:
                write(offset, value)
                if offset == _PWM_COMPARE_REGISTER and self.on_pwm_write:
                    self.on_pwm_write()

            return write_register

        for channel in self._mcu.pwm.channels:
            channel.write_register = watched(channel.write_register)
            # The plant reads the registers, so the emulator needn't make every edge.
            channel.alarm_a.enable = channel.alarm_b.enable = channel.alarm_bottom.enable = False

    def watch_pin(self, pin: int, on_edge: Callable[[bool], object]) -> None:
        """Call `on_edge` with the new level at each edge, even between the plant's steps."""
        gpio = self._mcu.gpio[pin]
        gpio.add_listener(lambda *_: on_edge(bool(gpio.output_enable and gpio.output_value)))

    def _note_edge(self, pin: int, is_high: bool) -> None:
        self.plant.pins.edge(pin, self._clock.nanos / 1000, is_high)

    def _sign_the_flash_chip(self) -> None:
        """Give the flash a known unique ID, by which a host recognises the emulator."""
        ssi = self._mcu.peripherals[_SSI_PAGE]
        shift_byte = ssi._shift_byte

        def shift(byte: int) -> int:
            answer: int = shift_byte(byte)
            index = len(ssi._tx_buffer) - 1 - _UNIQUE_ID_START
            is_id = ssi._tx_buffer[0] == _READ_UNIQUE_ID and 0 <= index < len(EMULATED_SERIAL)
            return EMULATED_SERIAL[index] if is_id else answer

        ssi._shift_byte = shift

    def _drive_inputs(self) -> None:
        grounded = self.plant.grounded_pins()
        for _, pin, role in self._pins:
            if role == "input":
                gpio = self._mcu.gpio[pin]
                gpio.set_input_value(pin not in grounded and bool(gpio.pullup_enabled))
        if self.plant.jumper:
            ends = [self._mcu.gpio[pin] for pin in self.plant.jumper]
            level = ends[0].output_value if ends[0].output_enable else ends[0].pullup_enabled
            for end in ends:
                end.set_input_value(bool(level))
        for pin, counts in self.plant.analog_inputs():
            self._mcu.adc.channel_values[pin - _FIRST_ADC_PIN] = counts

    def _read_outputs(self) -> None:
        for pin in (use.pin for use in self._pins if use.is_output):
            gpio, channel = self._mcu.gpio[pin], self._mcu.pwm.channels[pin >> 1 & 7]
            if gpio.function_select != _PWM_FUNCTION:
                self.plant.pins.set(pin, gpio.output_enable and gpio.output_value)
                continue
            level, period = channel.cc >> 16 * (pin & 1) & 0xFFFF, channel.top + 1
            if channel.csr & 1:
                frequency_hz = self._mcu.clk_sys * 16 / (channel.div or 4096) / period
                self.plant.pins.set(pin, min(1, level / period), frequency_hz)
            else:
                self.plant.pins.set(pin, level > 0)  # a stopped slice can leave its pin high


def _file_system(files: Mapping[str, bytes]) -> bytes:
    context = UserContext(buffsize=_BLOCK_BYTES * _BLOCK_COUNT)
    volume = LittleFS(
        context=context,
        block_size=_BLOCK_BYTES,
        block_count=_BLOCK_COUNT,
        prog_size=256,
        disk_version=_LITTLEFS_2_0,
    )
    for name, content in files.items():
        if "/" in name:
            volume.makedirs(str(PurePosixPath(name).parent), exist_ok=True)
        with volume.open(name, "wb") as file:
            file.write(content)
    volume.unmount()
    return bytes(context.buffer)
