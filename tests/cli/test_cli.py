import subprocess
import sys

import pytest
import typer

from masksynth.cli import COMMANDS, _application, output
from masksynth.cli.run_options import _SETTINGS
from masksynth.errors import NoMaskError
from masksynth.evolution.settings import RunSettings
from masksynth.masks import runs
from tests.support.cli import masksynth

pytestmark = pytest.mark.usefixtures("quick")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_shows_examples(command):
    result = masksynth(*command, "--help")
    assert result.status == 0
    assert f"  masksynth {''.join(command)}" in result.stdout.partition("Examples:")[2]


def test_help_loads_no_heavy_library():
    script = "import sys, masksynth.cli; masksynth.cli.main(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    loaded = set(printed.splitlines()[-1].split())
    assert "masksynth.cli.compare" in loaded
    assert not loaded & {"torch", "numpy", "pydantic", "openai", "anthropic", "matplotlib"}


def test_every_setting_is_an_option_whose_help_gives_the_real_default():
    assert _SETTINGS.keys() == RunSettings.model_fields.keys() - {"llm"}
    for name, value in RunSettings():
        if type(value) in (int, float):
            assert f"[default: {value:g}]" in _SETTINGS[name][2]


@pytest.mark.parametrize("line", [["--debug", "run", "cvrp"], ["run", "cvrp", "--debug"]])
def test_a_traceback_is_shown_only_with_debug(monkeypatch, line):
    monkeypatch.setattr(runs, "run", lambda *arguments, **options: 1 / 0)
    plain = masksynth("run", "cvrp")
    assert (plain.status, "Traceback" in plain.stderr) == (70, False)
    assert "Traceback" in masksynth(*line).stderr


def test_finding_no_mask_is_a_clean_negative(monkeypatch):
    def fail(*arguments, **options):
        raise NoMaskError("search cannot express this rule")

    monkeypatch.setattr(runs, "run", fail)
    result = masksynth("run", "cvrp")
    assert (result.status, result.stderr) == (1, "error: search cannot express this rule\n")


def test_usage_errors_go_to_stderr():
    result = masksynth("run", "cvrp", "--json", "--max-querys", 3)
    assert (result.status, result.stdout) == (2, "")
    assert "--max-queries" in result.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_with_one_value_may_be_repeated(name):
    parameters = typer.main.get_command(_application(name)).params
    for option in parameters:
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            flag = option.opts[0]
            result = masksynth(name, *[flag, *["1"] * option.nargs] * 2)
            assert (result.status, f"{flag} is given more than once" in result.stderr) == (2, True)


def test_a_switch_may_not_be_both_on_and_off():
    assert masksynth("run", "cvrp", "--repair", "--no-repair").status == 2
    assert masksynth("run", "cvrp", "--dry-run", "--no-repair", "--no-repair").status == 0


def test_json_is_strict(capsys):
    output.json_line({"front": [(float("nan"), 1.5)], "name": "é"})
    assert capsys.readouterr().out == '{"front": [[null, 1.5]], "name": "\\u00e9"}\n'


def test_progress_is_live_on_a_terminal_and_silent_in_a_pipe(capsys, monkeypatch):
    def shown():
        with output.progress("start") as update:
            update("[bold]half way")
        return capsys.readouterr().err

    monkeypatch.delenv("FORCE_COLOR", raising=False)
    assert shown() == ""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "[bold]half way" in shown()


def test_windows_is_told_of_wsl():
    script = """
import os, signal, socket, sys
del os.fork, os.register_at_fork, os.killpg, signal.SIGKILL, socket.send_fds
sys.modules["resource"] = sys.modules["fcntl"] = None
from masksynth.cli import main
print(main(["run", "cvrp"]), main(["compare"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr.count("under WSL")) == ("2 2\n", 2)
