import io
import re
import shlex
from pathlib import Path

import pytest

from tests.drafts.scripts import NO_TIE, RIGHT, Model, draft
from tests.support.cli import masksynth

ROOT = Path(__file__).parents[2]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def replay_of(folder):
    (folder / "questions.yaml").unlink()
    return "draft", "A route's weight is limited.", "--base", "cvrp", "--llm", f"replay:{folder}"


def test_the_status_says_whether_it_is_settled_and_a_terminal_is_asked(tmp_path, monkeypatch):
    words = *replay_of(draft(tmp_path, Model(NO_TIE, RIGHT)).folder), "--out", tmp_path / "cli"
    unasked = masksynth(*words, "--json")
    assert (unasked.status, unasked.json["settled"], unasked.json["spec"]) == (1, False, None)
    monkeypatch.setattr("sys.stdin", Keyboard("perhaps\nY\n"))
    stopped = masksynth(*words, "--resume")
    assert stopped.status == 130 and "--resume" in stopped.stderr
    monkeypatch.setattr("sys.stdin", Keyboard("?\n" * 3))
    result = masksynth(*words, "--resume")
    assert result.status == 0 and "Settled by 1 answer" in result.stdout
    assert (tmp_path / "cli" / "checker.py").read_text() == RIGHT


def test_it_needs_a_model():
    result = masksynth("draft", "No more than three stops.")
    assert result.status == 2 and "name one" in result.stderr


class TestTheTutorial:
    @pytest.fixture
    def short_search(self):
        """In place of the one that shortens it."""

    def test_its_replay_asks_what_it_shows(self, tmp_path, monkeypatch):
        page = (ROOT / "docs/tutorials/sentence-to-sheets.md").read_text(encoding="utf-8")
        command, questions, _ = re.findall(r"```\w+\n(.*?)```", page, re.S)
        monkeypatch.chdir(ROOT)
        monkeypatch.setattr("sys.stdin", Keyboard("y\nn\nn\n"))
        result = masksynth(*shlex.split(command.replace("\\\n", ""))[1:-1], tmp_path / "wholesale")
        assert result.status == 0
        assert all(question in result.stderr for question in questions.split("\n\n"))
        (tmp_path / "wholesale/report.html").unlink()
        assert masksynth("report", tmp_path / "wholesale").status == 0
        assert "has_chemicals" in (tmp_path / "wholesale/report.html").read_text(encoding="utf-8")
