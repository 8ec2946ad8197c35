import pytest

from masksynth import InputError, verify
from masksynth.masks import cache, judge
from masksynth.specs import load_spec
from tests.support.cli import masksynth

TSP = "def mask_illegal_nodes(visited):\n    return ~visited\n"


def test_verify_keeps_only_an_accepted_mask_and_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "cache"))
    mask = tmp_path / "mask.py"
    mask.write_text(TSP.replace("~visited", "visited"))
    wrong = masksynth("verify", "tsp", mask, "--keep", "--json")
    assert (wrong.status, wrong.json["kept"]) == (1, False)
    mask.write_text(TSP)
    assert masksynth("verify", "tsp", mask).status == 0
    assert cache.lookup(load_spec("tsp")) is None
    assert "It is cached" in masksynth("verify", "tsp", mask, "--keep").stdout
    assert cache.lookup(load_spec("tsp")).code == TSP


def test_a_mask_that_cannot_be_kept_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "file"))
    monkeypatch.setattr(judge, "verify", lambda *_, **__: judge.Verdict(verdict="accepted"))
    with pytest.raises(InputError, match="accepted, but not kept"):
        verify("tsp", TSP, keep=True)
