"""The docs' examples. The tutorial's run in tests/masks/search."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from masksynth.cli import _application
from tests.support.cli import masksynth

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [text for language, text in found if language in languages]


def commands(text):
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["masksynth"]]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), target


def test_every_command_shown_has_only_options_that_exist():
    shown = [words for page in PAGES for text in blocks(page, "sh") for words in commands(text)]
    assert len(shown) > 20
    for name, *arguments in shown:
        typer.main.get_command(_application(name)).make_context(name, arguments)


@pytest.mark.parametrize(
    "page", ["acceptance", "comparing-llms", "extending", "pareto", "reference", "solving"]
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(next((ROOT / "docs").rglob(f"{page}.md")), "python")
    assert examples
    for example in examples:
        names = {"__name__": "example"}
        exec(example, names)
        for name, value in list(names.items()):
            if name.startswith("test_"):
                value()


def test_the_comparison_commands_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "how-to" / "comparing-llms.md"
    (tmp_path / "experiment.yaml").write_text(blocks(page, "yaml")[0], encoding="utf-8")
    for words in commands("".join(blocks(page, "sh"))):
        result = masksynth(*words)
        assert result.status == 0, (words, result.stderr)
    assert (tmp_path / "runs" / "baseline" / "report.html").exists()
