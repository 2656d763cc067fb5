"""The link client, against a virtual board."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from seatloop.board import frames
from seatloop.board.client import Board
from seatloop.board.port import open_port, resolve
from seatloop.check.benchmark import measure_ticks
from seatloop.errors import BoardError, PortLostError
from seatloop.profile import load_profile
from seatloop.samples import ImuSample
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.readings import Reading
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.boards import PICO, armed, wait
from support.mutants import firmware_with

BUS_SERVO_RIG = Path(__file__).parents[3] / "examples" / "bus-servo" / "rig.toml"


@pytest.mark.slow
def test_another_protocol_says_to_reflash(tmp_path):
    firmware = firmware_with(tmp_path, "wire.py", "PROTOCOL_VERSION = 2", "PROTOCOL_VERSION = 1")
    with pytest.raises(BoardError, match=r"protocol 1.*Reflash it: seatloop flash"):
        port = open_port("sim://", PICO, firmware=firmware)
        port.firmware_folder = None  # as if it had been flashed
        Board(port)


def test_another_layout_says_to_reflash(monkeypatch):
    monkeypatch.setattr("seatloop.board.client.LAYOUT_HASH", -1)
    with pytest.raises(BoardError, match=r"different data layout.*Reflash it"):
        Board(open_port("sim://", PICO))


def test_only_a_run_that_was_started_for_it_takes_up_another_game():
    with armed() as board, pytest.raises(BoardError, match="doesn't know command 1"):
        board.tune(PICO, wire.SWITCH)


def test_a_loaded_profile_serves_a_self_test_whose_errors_come_back():
    with Board(open_port("sim://", PICO)) as board:
        board.load(PICO)
        assert board.ask(wire.READ_PIN, 10) == {"is_high": 0}
        with pytest.raises(BoardError, match="ValueError"):
            board.ask(wire.READ_PIN, 99)


def test_a_restarted_program_is_greeted_again_and_heard_by_each_listener():
    with Board(open_port("sim://", PICO)) as board:
        heard = []
        board.listeners.append(heard.append)
        board.slow_down()
        board.restart_program()
        board.greet_again()
        board.configure(PICO)
        board.start(Source.TELEMETRY, outputs=False)
        assert wait(board, 0.05) == heard != []


def test_a_port_that_stays_away_is_waited_for_and_then_given_up(monkeypatch):
    with Board(open_port("sim://", PICO)) as board:
        tries = []

        def lose_port(_):
            tries.append(board.port.read(True))
            raise PortLostError("It has gone.")

        monkeypatch.setattr(board, "_greet", lose_port)
        with pytest.raises(PortLostError):
            board.greet_again(0.2)
        assert len(tries) > 1


def test_a_board_with_no_firmware_says_so_and_what_it_printed():
    with pytest.raises(BoardError, match=r"seatloop flash.*last printed: MicroPython"):
        Board(open_port("sim://?blank=yes", PICO), wait_s=0.5)


def test_the_wrong_profile_for_the_chip_is_refused():
    with Board(open_port("sim://", PICO)) as board, pytest.raises(BoardError, match="--board"):
        board.configure(load_profile("esp32"))


def test_pins_that_the_chip_refuses_are_reported_and_the_board_lives_on():
    with Board(open_port("sim://", load_profile("esp32-c3"))) as board:
        with pytest.raises(BoardError, match=r"refused its profile.*invalid pin"):
            board.configure(load_profile("esp32"))
        board.configure(load_profile("esp32-c3"))
        assert board.imu["name"] == "MPU-6050"


def test_it_cannot_be_armed_outside_a_run_or_reconfigured_inside_one():
    with Board(open_port("sim://", PICO)) as board:
        board.configure(PICO)
        with pytest.raises(BoardError, match="restarted"):
            board.command(wire.ARM)
        with pytest.raises(BoardError, match="doesn't know command 63"):
            board.command(63)
    with armed() as board, pytest.raises(BoardError, match="doesn't answer"):
        board.command(wire.CONFIGURE, wait_s=0.2)


def test_a_fast_link_that_is_slowed_down_outlasts_a_long_question():
    profile = load_profile("esp32", "seat-mover-wiper")
    with Board(open_port("sim://", profile)) as board:
        board.configure(profile)
        board.slow_down()
        for _ in range(2000):  # steps of a millisecond, with nothing sent
            board.port.read()
        board.start(Source.AXES, outputs=False)
        assert wait(board, 0.2) and board.port.board.cable.board_baud == profile.link.fast_baud


def test_a_benchmark_is_not_ended_by_the_fault_of_an_earlier_run():
    with armed() as board:
        board.command(wire.STOP)
        wait(board, 0.02)
        board.finish()
        assert measure_ticks(board, PICO, 0.1, outputs=False)["ticks"] >= 100


def test_a_command_whose_reply_was_lost_is_obeyed_once():
    with armed() as board:
        wait(board, 0.05)
        damage = board.port.board.cable.to_host.damage

        def lose_a_reply(data):
            if b"K" not in data:
                return data
            damage.clear()
            return data.replace(b"K", b"L")

        damage.append(lose_a_reply)
        board.command(wire.TUNE)
        assert [record.inputs.command for record in wait(board, 0.1)].count(wire.TUNE) == 1


def test_a_new_host_finds_the_rig_parked_and_nothing_restarts_it():
    first = armed()
    wait(first, 0.3)
    with Board(first.port) as second:
        assert not second.port.plant.is_powered
        second.configure(PICO)
        second.start(Source.AXES, outputs=True)
        assert wait(second, 0.1)[-1].outputs.state is State.DISARMED


def test_a_servo_starts_from_where_a_stop_left_it_even_for_a_new_host():
    first = armed()
    for _ in range(30):
        first.send_sample(wire.AXES_FRAME, [8192] * wire.MAX_ACTUATORS)
        wait(first, 0.01)
    first.command(wire.STOP)
    wait(first, 0.01)
    with Board(first.port) as second:
        assert second.identity.last_reason == wire.HOST_STOP
        second.configure(PICO)
        positions = second.start(Source.AXES, outputs=True)[0].positions
    assert positions == pytest.approx([0.5, 0.5], abs=1 / 1621)  # one count of the pulse


def test_a_live_imu_on_the_rig_never_drives_it():
    with armed(source=Source.IMU) as board:
        assert wait(board, 0.3)[-1].outputs.state is State.RUNNING
        assert not board.port.plant.is_powered


@pytest.mark.slow
def test_a_higher_baud_is_put_back_on_exit_and_when_the_host_vanishes():
    profile = load_profile("esp32", overrides=["board.rate_hz=1000", "safety.ramp_s=0.2"])
    with armed(profile) as board:
        cable = board.port.board.cable
        assert len(wait(board, 0.2)) > 150 and cable.board_baud == 460_800
        board.port.close = lambda: [board.port.read() for _ in range(30)]
    assert cable.board_baud == 115_200
    board.port.board.close()

    port = armed(profile).port
    for _ in range(1600):
        port.read()
    assert port.board.cable.board_baud == 115_200
    port.close()


@pytest.mark.parametrize(
    ("chip", "name"),
    [
        ("mpu6050", "MPU-6050"),
        ("mpu6050-clone", "MPU-6050 clone"),
        ("mpu6500", "MPU-6500"),
        ("mpu9250", "MPU-9250"),
        ("lsm6ds3", "LSM6DS3"),
        ("lsm6ds3tr-c", "LSM6DS3TR-C"),
        ("lsm6dsox", "LSM6DSOX"),
        ("icm42688p", "ICM-42688-P"),
    ],
)
def test_each_imu_is_found_and_read_at_its_own_scale(chip, name):
    with Board(open_port(f"sim://?imu={chip}", PICO)) as board:
        motion = ImuSample(time_s=0, specific_force_mps2=(30, -60, 120), rates_radps=(1, -10, 30))
        board.port.play_imu(iter([motion]), 0)
        board.configure(PICO, Calibration())
        scales = board.start(Source.IMU, outputs=False)[0].scales
        counts = wait(board, 0.02)[-1].inputs.counts
    assert board.imu["name"] == name
    assert [n * scales.mps2_per_count for n in counts[:3]] == pytest.approx(
        [30, -60, 120], abs=0.02
    )
    assert [n * scales.radps_per_count for n in counts[3:]] == pytest.approx(
        [1, -10, 30], abs=0.002
    )


@pytest.mark.slow
def test_a_stand_alone_board_arms_from_its_button_and_follows_its_imu():
    overrides = ["board.standalone=true", "imu.off_rig=true", "imu.stuck_s=0", "safety.ramp_s=0.2"]
    port = open_port("sim://", load_profile(overrides=overrides))
    port.play_imu(iter([ImuSample(time_s=0, specific_force_mps2=(-4.9, 0, 8.5))]), 0)

    def after(seconds, pressed=False):
        port.plant.button_pressed = pressed
        for _ in range(round(seconds * 1000)):
            port.read()
        return port.plant.is_powered

    assert not after(0.4)
    assert after(0.1, pressed=True) and after(1)
    assert port.plant.platform.pose[4] == pytest.approx(
        port.plant.profile.cueing.pitch_tilt.gain * 0.5, abs=0.002
    )
    after(0.1, pressed=True)
    assert not after(0.5)
    port.close()


def test_port_names_are_mpremotes(monkeypatch):
    ports = [
        SimpleNamespace(device=f"COM{n}", serial_number=f"S{n}", description="") for n in (3, 4)
    ]
    monkeypatch.setattr("seatloop.board.port.usb_ports", lambda: ports)
    assert [resolve(name) for name in ("c3", "a0", "id:S4", "port:x")] == [
        "COM3",
        "/dev/ttyACM0",
        "COM4",
        "x",
    ]
    with pytest.raises(BoardError, match=r"several.*COM3.*COM4"):
        resolve("auto")
    ports.clear()
    with pytest.raises(BoardError, match="data cable"):
        resolve("auto")


@pytest.mark.parametrize("board", ["pico", "esp32"])
def test_each_port_answers_for_its_memory(board):
    with Board(open_port("sim://", load_profile(board))) as link:
        link.configure(load_profile(board))
        assert link.ask(wire.MEMORY).keys() == {"heap_bytes", "executable_bytes"}


def test_a_board_that_was_flashed_without_a_kind_says_to_flash():
    with (
        Board(open_port("sim://", load_profile("pico"))) as board,
        pytest.raises(BoardError, match=r"no firmware for the profile's kind.*seatloop flash"),
    ):
        board.configure(load_profile("pico", BUS_SERVO_RIG))


def test_a_port_that_goes_away_at_rest_is_opened_again():
    with Board(open_port("sim://", PICO)) as board:
        board.configure(PICO)
        returns_s = board.port.board.port_returns_s = board.port.now_s() + 0.3
        board.poll()
        assert board.port.now_s() >= returns_s
        assert board.ask(wire.DESCRIBE)["name"] == "MPU-6050"


def test_a_port_that_never_comes_back_is_reported_lost():
    with Board(open_port("sim://", PICO)) as board:
        board.port.board.port_returns_s = 1e6
        with pytest.raises(BoardError, match="USB port went away"):
            board.poll()
        board.port.board.port_returns_s = None


def test_a_board_with_effects_takes_the_longer_samples():
    profile = load_profile(overrides=["effects.kerb=1"])
    reading = Reading(time_s=0, interval_s=0.01, effects=(0, 0.01, 0))
    with armed(profile, source=Source.TELEMETRY) as board:
        board.send_sample(frames.telemetry_kind(reading), frames.telemetry_fields(reading))
        assert sum(bool(r.inputs.flags & wire.SAMPLE_TAKEN) for r in wait(board, 0.05)) == 1


def test_a_board_that_homes_reports_its_drives_lines():
    with armed(load_profile("pico", "four-post-step")) as board:
        record = wait(board, 0.1)[-1]
        assert (record.outputs.state, record.inputs.trip) == (State.HOMING, wire.NO_REASON)
        assert all(map(record.inputs.is_ready, range(4)))
        assert not board.moves_a_real_rig


def test_a_board_that_stops_reporting_says_what_that_leaves_powered():
    with armed() as board:
        board.port.board.reset()
        with pytest.raises(
            BoardError, match=r"restarted\. .*The servos keep their supply but go limp"
        ):
            wait(board, 6)
