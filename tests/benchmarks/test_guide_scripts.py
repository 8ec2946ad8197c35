"""The scripts that measure and evolve guides, at tiny sizes. The replies are scripted."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from benchmarks import evolve_shipped_guides, guide_strategies, guided_variants
from benchmarks.answers_by_file import AnswersByFile
from masksynth.guides import runs, scoring
from masksynth.solving import guide_store
from masksynth.solving.guide_store import StoredGuide
from tests.support.guides import tiny_sizes  # noqa: F401
from urs_core.policies.simple import RandomPolicy


@pytest.fixture
def run(monkeypatch, tmp_path, capsys, tiny_sizes):  # noqa: F811
    monkeypatch.setattr(guide_store, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(scoring, "load_policy", lambda name, device: RandomPolicy())

    def call(script, *arguments):
        monkeypatch.setattr(sys, "argv", ["script", str(tmp_path / "out"), *arguments])
        script.main()
        return capsys.readouterr().out

    return call


def test_each_asking_of_a_prompt_has_a_file_of_its_own(tmp_path):
    ask = AnswersByFile(tmp_path, asked=["Why?"])
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, "Why?")
        while not (asked := list(tmp_path.glob("*.prompt.md"))):
            assert not answer.done()
        (tmp_path / asked[0].name.replace("prompt", "reply")).write_text("Because.")
        assert (answer.result(), asked[0].name.endswith("-2.prompt.md")) == ("Because.", True)


def test_the_table_of_strategies_has_the_control(run, monkeypatch):
    monkeypatch.setattr(runs, "require_accepted", lambda *_: None)  # the suite's tests judge these
    printed = run(guide_strategies, "--tasks", "districts", "--strategies", "search")
    [row] = [line for line in printed.splitlines() if line.startswith("| districts")]
    assert row.endswith("% (0%) |") and not row.endswith("| 0% (0%) |")


def test_a_guide_is_written_with_its_provenance(run, tmp_path):
    run(evolve_shipped_guides, "--guides", "backhauls_last")
    entry = yaml.safe_load((tmp_path / "out" / "backhauls_last.yaml").read_text())
    assert len(served := entry.pop("variants")) == 16 and "CVRPBP" in served
    assert StoredGuide(**entry).provenance.startswith("search, by benchmarks/")


def test_variants_are_measured_with_and_without(run):
    sizes = "--customers=20", "--reference-seconds=0.05"
    lines = run(guided_variants, "--variants", "cvrpbp", *sizes).splitlines()
    assert [line.split(" | ")[:2] for line in lines[1:]] == [
        ["| backhauls_last", "1"],
        ["| all", "1"],
    ]
