"""Results reach the disk and the terminal, whatever else is going on."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from masksynth._util.output_files import reserved_stems
from masksynth.solving import autosave, solver
from masksynth.solving.pareto.solver import FrontSolver
from tests.support.cli import masksynth
from tests.support.instance_files import CVRP, write


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def day(tmp_path):
    return write(tmp_path, "day.vrp", CVRP)


@pytest.mark.parametrize("command", [["solve"], ["pareto", "--plot"], ["bench"]])
@pytest.mark.parametrize("out", ["day.vrp", "day.vrp/below", "/proc"])
def test_a_folder_that_cannot_be_written_is_refused_before_any_work(day, monkeypatch, command, out):
    monkeypatch.delattr(solver.Solver, "prepare")
    monkeypatch.delattr(FrontSolver, "prepare")
    result = masksynth(*command, day, "--out", day.parent / out)
    assert (result.status, result.stdout) == (2, "")
    assert "results cannot be written there" in result.stderr


def test_a_folder_in_the_place_of_a_result_is_refused(day, tmp_path):
    (tmp_path / "out" / "day.sol").mkdir(parents=True)
    result = masksynth("solve", day, "--out", tmp_path / "out")
    assert (result.status, result.stdout) == (2, "")
    assert names_in(tmp_path / "out") == ["day.sol"]


def test_the_second_of_two_at_once_takes_another_name_and_a_later_one_replaces(day, tmp_path):
    out = tmp_path / "out"
    run = ("solve", day, "--time-limit", 0, "--out", out)
    with reserved_stems(out, ["day"], [".sol"]):
        write(out, "day.sol", "the first")
        assert "day-2.sol" in masksynth(*run).stderr
        assert "day-3.sol" in masksynth(*run).stderr
    assert (out / "day.sol").read_text() == "the first"
    assert masksynth(*run).status == 0
    assert (out / "day.sol").read_text() == (out / "day-2.sol").read_text()
    assert names_in(out) == ["day-2.sol", "day-3.sol", "day.sol"]


def test_a_killed_process_keeps_no_name(tmp_path):
    script = (
        "import os, pathlib; from masksynth._util.output_files import reserved_stems\n"
        f"with reserved_stems(pathlib.Path({str(tmp_path)!r}), ['day'], ['.sol']): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with reserved_stems(tmp_path, ["day", "DAY", "day-2"], [".sol"]) as stems:
        assert stems == ["day", "DAY-3", "day-2"]
    assert names_in(tmp_path) == []


def test_a_long_solve_saves_as_it_goes_and_sigterm_ends_it_like_ctrl_c(day, tmp_path, monkeypatch):
    saved, improve = tmp_path / "out" / "day.sol", solver.Solver.improve

    def terminated_once_saved(*arguments, **options):
        def watch():
            while not saved.exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            seen.append(saved.exists())
            time.sleep(0.3)
            os.kill(os.getpid(), signal.SIGTERM)

        deadline = time.monotonic() + 20
        threading.Thread(target=watch).start()
        return improve(*arguments, **options)

    seen, handler = [], signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(autosave, "SECONDS_BETWEEN_SAVES", 0.05)
    monkeypatch.setattr(solver.Solver, "improve", terminated_once_saved)
    result = masksynth("solve", day, "--time-limit", 600, "--out", saved.parent, "--json")
    assert (result.status, result.json["feasible"], seen) == (130, True, [True])
    assert masksynth("check", day, saved, "--json").json.items() < result.json.items()
    assert signal.getsignal(signal.SIGTERM) == handler


def test_commands_print_in_an_ascii_locale(tmp_path):
    write(tmp_path, "a.yaml", "base: cvrp\ndescription: Lieferungen für Köln\n")
    script = (
        "from masksynth.cli import COMMANDS, main, output\n"
        "lines = [['specs', 'a.yaml'], ['specs', 'apdcvrp'], *([c, '-h'] for c in COMMANDS)]\n"
        "print({int(main(line)) for line in lines}, end=' '); output.say('K\\xf6ln')"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | locale, capture_output=True
    )
    assert done.stdout.splitlines()[-1] == rb"{0} K\xf6ln"


def test_a_line_that_does_not_fit_is_not_half_written_and_a_full_stdout_is_named(tmp_path):
    script = (
        "import pathlib, resource, sys\n"
        "from masksynth._util.folders import append_line\n"
        "from masksynth.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))\n"
        "try:\n"
        "    for _ in range(2): append_line(pathlib.Path('log'), b'123456')\n"
        "except OSError as error: print(error.filename, file=sys.stderr)\n"
        "sys.exit(main(['specs', 'cvrp']))"
    )
    with (tmp_path / "stdout").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-B", "-c", script], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, (tmp_path / "log").read_text()) == (2, "123456\n")
    assert done.stderr.startswith(b"log\nerror: standard output: ")
