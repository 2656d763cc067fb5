"""The folder that a run's results go to."""

import contextlib
import errno
import json
import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from seatloop.cli import seatloop as command_line
from seatloop.errors import SeatloopError
from seatloop.run.folder import LOCK_FILE, RESULT_FILES, results_folder
from seatloop.system.disk import write_file


def prepare(out, **options):
    with results_folder(out, "", **options):
        pass


def run_into(out, meanwhile=lambda: None, **options):
    with results_folder(out, "", **options) as results:
        for name in RESULT_FILES:
            (results.draft / name).write_text("new")
        meanwhile()


def fill(folder):
    folder.mkdir(exist_ok=True)
    for name in (*RESULT_FILES, "notes.txt"):
        (folder / name).write_text(name)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_text("latin-1")
        for path in folder.rglob("*")
        if path.name != LOCK_FILE
    }


@contextlib.contextmanager
def held_open(held):
    """As a spreadsheet holds it. Other systems are made to refuse what Windows does."""

    def refusing(method):
        def refuse(path, *others):
            if path == held:
                raise PermissionError(errno.EACCES, "It is being used by another process")
            return method(path, *others)

        return refuse

    with contextlib.ExitStack() as stack:
        stack.enter_context(held.open())
        if sys.platform != "win32":
            for name in ("rename", "unlink"):
                stack.enter_context(mock.patch.object(Path, name, refusing(getattr(Path, name))))
        yield


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", RESULT_FILES)
def test_a_file_held_open_is_named_and_nothing_changes(name, overwrite, tmp_path):
    fill(tmp_path)
    before = contents(tmp_path)
    with held_open(tmp_path / name), pytest.raises(SeatloopError) as refusal:
        prepare(tmp_path, overwrite=overwrite)
    assert contents(tmp_path) == before
    assert name in str(refusal.value) and "Close the program" in str(refusal.value)


def test_overwriting_removes_the_results_and_nothing_else(tmp_path):
    fill(tmp_path)
    prepare(tmp_path, overwrite=True)
    assert contents(tmp_path) == {"notes.txt": "notes.txt"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_earlier_results_stay_in_place_until_the_new_are_whole(overwrite, tmp_path):
    def look():  # at what a kill would leave
        assert before.items() <= contents(tmp_path).items()

    fill(tmp_path)
    before = contents(tmp_path)
    run_into(tmp_path, look, overwrite=overwrite)
    aside = {"earlier-1": False} | {f"earlier-1/{name}": name for name in RESULT_FILES}
    new = dict.fromkeys(RESULT_FILES, "new") | {"notes.txt": "notes.txt"}
    assert contents(tmp_path) == (new if overwrite else new | aside)


@pytest.mark.parametrize("name", ["summary.json", "trace.csv", "unfinished-1/run.mcap"])
def test_a_file_that_is_opened_in_mid_run_costs_neither_run_its_results(name, tmp_path):
    fill(tmp_path)
    before = contents(tmp_path)
    with contextlib.ExitStack() as stack, pytest.raises(SeatloopError, match="Close") as refusal:
        run_into(tmp_path, lambda: stack.enter_context(held_open(tmp_path / name)), overwrite=True)
    new = {"unfinished-1": False} | {f"unfinished-1/{each}": "new" for each in RESULT_FILES}
    assert contents(tmp_path) == before | new
    assert "unfinished-1" in refusal.value.__notes__[0]


def test_at_no_step_of_the_change_is_a_summary_with_another_runs_files(tmp_path, monkeypatch):
    def rename(path, target, real=Path.rename):
        real(path, target)
        now = contents(tmp_path)
        assert set(RESULT_FILES) <= set(now.values())
        if "summary.json" in now:
            assert len({now[name] == "new" for name in RESULT_FILES}) == 1

    fill(tmp_path)
    monkeypatch.setattr(Path, "rename", rename)
    run_into(tmp_path, overwrite=True)
    assert contents(tmp_path)["summary.json"] == "new"


@pytest.mark.slow
@pytest.mark.parametrize(("cause", "status"), [(KeyboardInterrupt, 130), (SeatloopError, 2)])
@pytest.mark.parametrize(
    ("command", "cut_at"),
    [
        ("tune car", "tune.job.Search"),
        ("check car:slalom --end 0.2", "report.run.write_run_report"),
        ("drive --from car --seconds 0.1", "drive.drive.Drive.warm_up"),
        ("size car:slalom --end 0.2", "report.size.write_size_report"),
        ("measure", "measure.measurement.measure_actuator"),
    ],
)
def test_a_command_that_is_cut_short_replaces_nothing(command, cut_at, cause, status, tmp_path):
    fill(tmp_path)
    (tmp_path / "summary.json").write_text(json.dumps({"kind": "tune"}))
    (tmp_path / "rig.toml").write_text("# edited")
    before = contents(tmp_path)
    with mock.patch(f"seatloop.{cut_at}", side_effect=cause):
        arguments = [*command.split(), "--overwrite", "--out", str(tmp_path)]
        result = CliRunner().invoke(command_line, arguments)
    assert before.items() <= contents(tmp_path).items()
    assert result.exit_code == status and "are unchanged" in result.stderr


def test_a_measurement_that_was_stopped_deletes_no_earlier_one(tmp_path):
    (tmp_path / "actuator.toml").write_text("earlier")
    arguments = ["measure", "--overwrite", "--out", str(tmp_path), "--fault", "emergency-stop@0.1"]
    assert CliRunner().invoke(command_line, arguments).exit_code == 1
    assert contents(tmp_path)["earlier-1/actuator.toml"] == "earlier"


def test_a_write_that_fails_leaves_the_old_file_and_is_named(tmp_path):
    write_file(tmp_path / "summary.json", b"old")
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch.object(os, "fsync", side_effect=full), pytest.raises(OSError, match="summary"):
        write_file(tmp_path / "summary.json", b"new")
    assert contents(tmp_path) == {"summary.json": "old"}


@pytest.mark.skipif(sys.platform == "win32", reason="other system: needs modes and links")
def test_a_file_is_written_through_its_link_and_with_the_usual_mode(tmp_path):
    plain, real, link = (tmp_path / name for name in ("plain", "real", "link"))
    plain.touch()
    write_file(real, b"old")
    assert real.stat().st_mode == plain.stat().st_mode
    real.chmod(0o640)
    link.symlink_to(real)
    write_file(link, b"new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)


def test_overwriting_never_deletes_a_folder_that_has_the_name_of_a_result(tmp_path):
    fill(tmp_path / "trace.csv")
    with pytest.raises(SeatloopError):
        prepare(tmp_path, overwrite=True)
    assert list(tmp_path.rglob("notes.txt"))


def test_measure_keeps_its_results_while_a_file_of_its_run_is_held_open(tmp_path):
    fill(tmp_path)
    fill(tmp_path / "run")
    before = contents(tmp_path)
    with held_open(tmp_path / "run" / "trace.csv"):
        arguments = ["measure", "--overwrite", "--out", str(tmp_path), "--fault", "reset@0.1"]
        result = CliRunner().invoke(command_line, arguments)
    assert contents(tmp_path) == before
    assert result.exit_code == 2 and "trace.csv" in result.stderr


@pytest.mark.parametrize("name", ["a:b?", "b?"] if sys.platform == "win32" else ["b" * 300])
def test_a_name_that_the_system_refuses_is_not_blamed_on_an_open_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    advice = "no name holds" if sys.platform == "win32" else "Check the path"
    with pytest.raises(SeatloopError, match=advice) as refusal:
        prepare(Path(name))
    assert "Close" not in str(refusal.value)


@pytest.mark.slow
def test_a_folder_is_free_again_once_its_command_has_ended(tmp_path):
    arguments = ["size", "car:slalom", "--end", "0.2", "--out", str(tmp_path)]
    with results_folder(tmp_path, ""):
        assert CliRunner().invoke(command_line, arguments).exit_code == 2
    assert [CliRunner().invoke(command_line, arguments).exit_code for _ in range(2)] == [0, 0]
