"""The client and a virtual board, when something goes wrong between them."""

import pytest

from seatloop.board import frames, framing
from seatloop.board.client import Board, BoardStoppedError
from seatloop.board.flashing.files import SETTINGS_FILE
from seatloop.board.port import open_port
from seatloop.board.records import EventRecord, TickRecord
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.samples import ImuSample
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_sim.faults import Fault
from support.boards import PICO, armed, wait
from support.campaign import run_schedule


def inject(board, name):
    board.port.faults.begin(board.port.now_s())
    board.port.faults.add(Fault(name, 0))


def from_board(kind, text):
    return framing.encode(kind, [7] * len(text), text) + b"\n"


@pytest.mark.parametrize(
    ("fault", "reason", "detail"),
    [
        ("tick-exception", wire.TICK_ERROR, "injected fault"),
        ("tick-hang", wire.BOARD_RESET, "watchdog"),
        ("reset", wire.BOARD_RESET, "supply of their own"),
        ("host-killed", wire.LINK_LOST, "no longer answers"),
    ],
)
def test_a_board_that_goes_quiet_is_asked_why(fault, reason, detail):
    with armed() as board:
        wait(board, 0.05)
        inject(board, fault)
        with pytest.raises(BoardStoppedError, match=detail) as stopped:
            wait(board, 6)
        assert stopped.value.reason == reason
        assert not board.port.plant.is_powered


def test_a_cable_that_was_out_for_long_leaves_the_boards_own_reason():
    with armed() as board:
        board.port.board.cable.plugged_in = False
        wait(board, 1.99)
        board.port.board.cable.to_host.damage.append(lambda data: data.replace(b"R", b"?"))
        board.port.board.cable.plugged_in = True
        with pytest.raises(BoardStoppedError, match=r"and parked\..* Check the USB"):
            wait(board, 1)


def test_the_emergency_stop_is_read_from_its_pin():
    with armed() as board:
        inject(board, "emergency-stop")
        wait(board, 0.004)
        assert not board.port.plant.is_powered
        assert board.counters()["reason"] == wire.EMERGENCY_STOP


def test_half_a_frame_stalls_the_reports_too_briefly_to_lose_one():
    with armed() as board:
        first = wait(board, 0.2)
        board.port.write(b"S")
        ticks = [record.tick for record in first + wait(board, 0.5)]
        assert ticks == list(range(len(ticks)))
        assert len(ticks) > 690
        assert board.counters()["bad_frames"] == 1


def test_a_frame_with_a_good_crc_and_no_sense_is_counted_or_ignored():
    with armed() as board:
        bad_state = framing.encode(wire.REPORT_FRAME, [24] + [20] * 16, [5000] + [-1] * 16) + b"\n"
        nonsense = [from_board(text[0], text[1:]) for text in (b"K!", b"Z!", b"J{", b"J7")]
        board.port.board.cable.board_write(b"".join(nonsense))
        assert wait(board, 0.05)[-1].outputs.state is State.ARMING
        assert board.deframer.bad_frames == 2
        board.port.board.cable.board_write(bad_state)
        board.poll()
        assert board.deframer.bad_frames == 3


def test_a_repeated_report_is_taken_once():
    with armed() as board:
        board.port.board.cable.to_host.damage.append(lambda data: data * 2)
        ticks = [record.tick for record in wait(board, 0.1)]
        assert ticks == list(range(len(ticks)))


def test_an_answer_that_never_comes_whole_is_an_error():
    with Board(open_port("sim://", PICO)) as board:
        board.port.board.cable.to_host.damage.append(lambda data: data.replace(b"J", b"?"))
        with pytest.raises(BoardError, match="doesn't answer"):
            board.configure(PICO)


def test_a_board_with_no_stored_settings_waits_for_all_of_them():
    port = open_port("sim://", PICO)
    (port.board.flash / SETTINGS_FILE).unlink()
    for _ in range(1600):
        port.read()
    port.write(b"noise")
    with Board(port) as board:
        with pytest.raises(BoardStoppedError):
            board.command(wire.CONFIGURE)
        beyond_the_last_chunk = [63] + [0] * 2 * wire.CHUNK_WORDS
        reply = board._request(wire.SETTINGS_FRAME, beyond_the_last_chunk, port.now_s() + 1)
        assert reply == (wire.BAD_SETTINGS, [])
        board.configure(PICO)
        assert (board.kind, board.imu["name"]) == ("virtual", "MPU-6050")


def test_finishing_parks_even_while_another_command_waits_for_its_tick():
    with armed() as board:
        wait(board, 0.3)
        board._write(wire.COMMAND_FRAME, [board._sequence ^ 128, wire.DUE_NOW, wire.TUNE, 0])
        board.finish()
        wait(board, 0.5)
        assert not board.port.plant.is_powered


def test_a_calibration_outlives_a_reset_and_a_full_disk_is_reported():
    kept = Calibration(accelerometer_offset_g=(0.125, 0, 0))
    with Board(open_port("sim://", PICO)) as board:
        board.configure(PICO, kept)
        board.command(wire.SAVE_CALIBRATION)
        (board.port.board.flash / "seatloop_calibration_b.txt").mkdir()  # so it can't be written
        with pytest.raises(BoardError, match="Error"):
            board.command(wire.SAVE_CALIBRATION)
        board.port.board.reset()
        assert Board(board.port).identity.calibration == kept


def test_injected_counts_are_reported_back_with_the_crash_that_they_make():
    with armed(source=Source.INJECTED_IMU) as board:
        records = []
        for force_mps2 in [0] * 5 + [-150] * 5:
            sample = ImuSample(time_s=0, specific_force_mps2=(force_mps2, 0, 9.8))
            board.send_sample(wire.IMU_FRAME, frames.imu_fields(sample))
        for _ in range(30):
            records += board.poll()
    taken = [r for r in records if isinstance(r, TickRecord) and r.inputs.flags & wire.IMU_READ]
    assert [record.inputs.counts[0] for record in taken] == [0] * 5 + [-31326] * 5
    assert [r.kind for r in records if isinstance(r, EventRecord)][:1] == [wire.CRASH_STARTED]


def test_a_motors_loop_is_reported_and_tuning_sends_only_what_changed():
    wiper = load_profile(rig="seat-mover-wiper")
    with armed(wiper) as board:
        assert wait(board, 0.05)[-1].inputs.pot_counts == pytest.approx([2048, 2048], abs=15)
        sent = []
        board.port.board.cable.to_board.damage.append(lambda data: sent.append(data[:1]) or data)
        board.tune(load_profile(rig="seat-mover-wiper", overrides=["cueing.lead_s=0.01"]))
        assert sent.count(b"S") == 1


def test_the_baseline_does_the_same_sums_as_the_stages():
    with Board(open_port("sim://", PICO)) as board:
        board.configure(PICO)
        assert 0 < board.ask(wire.BENCHMARK, 200)["difference_pct"] < 0.1


@pytest.mark.slow
def test_a_classic_esp32s_servos_stop_on_an_exception_though_its_host_left_in_mid_frame():
    faults = ["host-killed@0.155", "tick-exception@0.234"]
    assert run_schedule(faults, "four-post", "esp32").broken == {}
