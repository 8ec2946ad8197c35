import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from masksynth._util.folders import write_file
from masksynth.judge import Verdict
from masksynth.masks import cache
from masksynth.specs import load_spec

ACCEPTED = Verdict(verdict="accepted", evidence=["It was checked."])
PLAIN = "def mask_illegal_nodes(visited):\n    return ~visited\n"
WITH_POINTS = PLAIN.replace("(visited)", "(visited, coordinates)")

FILL_AND_READ = """
import sys
from masksynth.masks import cache
from masksynth.judge import Verdict
from masksynth.specs import load_spec

spec, code = load_spec("tsp"), sys.argv[1]
print(flush=True)
sys.stdin.readline()
for _ in range(150):
    cache.store(spec, code, Verdict(verdict="accepted"), "search")
    assert cache.lookup(spec) is not None
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "my cache"))


def test_a_mask_is_kept_for_its_own_spec_only():
    assert cache.lookup(load_spec("tsp")) is None
    cache.store(load_spec("tsp"), PLAIN, ACCEPTED, "llm")
    entry = cache.lookup(load_spec("problem_specs/tsp.yaml"), coordinates=True)
    assert (entry.code, entry.found_by, entry.evidence) == (PLAIN, "llm", ["It was checked."])
    assert cache.lookup(load_spec("atsp")) is None


def test_a_mask_that_reads_coordinates_is_kept_beside_one_that_does_not():
    spec = load_spec("tsp")
    older = cache.store(spec, PLAIN, ACCEPTED, "search")
    os.utime(older, (1, 1))
    cache.store(spec, WITH_POINTS, ACCEPTED, "llm")
    assert cache.lookup(spec, coordinates=True).code == WITH_POINTS
    assert cache.lookup(spec, coordinates=False).code == PLAIN


def test_a_refused_mask_is_never_stored():
    with pytest.raises(ValueError, match="only accepted"):
        cache.store(load_spec("tsp"), PLAIN, Verdict(verdict="invalid"), "llm")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: b"\xff" + data,
        lambda data: b"[]",
        lambda data: data.replace(b"~visited", b"visited"),
        lambda data: data.replace(b'"version": 1', b'"version": 2'),
    ],
)
def test_a_damaged_entry_is_reported_and_can_be_rebuilt(damage, caplog):
    spec = load_spec("tsp")
    path = cache.store(spec, PLAIN, ACCEPTED, "search")
    path.write_bytes(damage(path.read_bytes()))
    assert cache.lookup(spec) is None
    assert f"{path} is damaged" in caplog.text
    cache.store(spec, PLAIN, ACCEPTED, "search")
    assert cache.lookup(spec).code == PLAIN


def test_an_entry_copied_over_another_is_not_trusted():
    paths = [cache.store(load_spec(name), PLAIN, ACCEPTED, "search") for name in ("tsp", "atsp")]
    paths[1].write_bytes(paths[0].read_bytes())
    assert cache.lookup(load_spec("atsp")) is None


def test_a_cache_that_cannot_be_written_costs_a_warning(caplog):
    cache.folder().write_text("a file, not a folder")
    assert cache.store(load_spec("tsp"), PLAIN, ACCEPTED, "search") is None
    assert cache.lookup(load_spec("tsp")) is None
    assert "MASKSYNTH_CACHE" in caplog.text


def test_two_processes_fill_one_cache_at_once():
    spec, long = load_spec("tsp"), PLAIN + "# padding\n" * 2000
    command = [sys.executable, "-c", FILL_AND_READ, long]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        other.stdin.close()
        for _ in range(300):
            cache.store(spec, PLAIN, ACCEPTED, "llm")
            assert cache.lookup(spec).code in (PLAIN, long)
    assert other.returncode == 0
    assert len(list((cache.folder() / "masks").iterdir())) == 1


def test_the_frozen_sample_of_an_entry_is_found():
    text = (Path(__file__).parent / "samples" / "cache_entry_v1.json").read_text()
    write_file(cache.folder() / "masks" / f"{json.loads(text)['key']}.json", text)
    assert cache.lookup(load_spec("tsp")).code == PLAIN


def test_released_cache_keys_stay_as_they_are():
    """They hash the built-in checkers' source. An edit there needs a migration of old entries."""
    names = ["amdocvrpbpltw", "apdcvrp", "op", "spctsp", "tsptw"]
    specs = [*map(load_spec, names), load_spec("cvrp").with_constraints("duration_limit")]
    assert (
        " ".join(spec.fingerprint[:8] for spec in specs)
        == "02af4768 aa806149 9dfc7e03 ce721bbc 59a57554 0ede2361"
    )
