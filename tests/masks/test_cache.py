import ast
import inspect
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from masksynth._util.code import without_prose
from masksynth._util.folders import cache_folder, write_file
from masksynth.masks import cache, keys
from masksynth.masks.judge import Verdict
from masksynth.specs import load_spec
from tests.support.spec_files import VOLUME, VOLUME_CHECK, VOLUME_MASK
from urs_core.constraints import time_windows, visits

ACCEPTED = Verdict(verdict="accepted", evidence=["It was checked."])
PLAIN = "def mask_illegal_nodes(visited):\n    return ~visited\n"
WITH_POINTS = PLAIN.replace("(visited)", "(visited, coordinates)")

FILL_AND_READ = """
import sys
from masksynth.masks import cache
from masksynth.masks.judge import Verdict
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
    cache_folder().write_text("a file, not a folder")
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
    assert len(list((cache_folder() / "masks").iterdir())) == 1


def test_the_frozen_sample_of_an_entry_is_found():
    text = (Path(__file__).parent / "samples" / "cache_entry_v1.json").read_text()
    write_file(cache_folder() / "masks" / f"{json.loads(text)['key']}.json", text)
    entry = cache.lookup(load_spec("tsp"))
    assert (entry.code, entry.found_by) == (PLAIN, "search")
    assert entry.evidence[0].startswith("Exhaustive")  # it was judged again
    (stored,) = (cache_folder() / "masks").glob(f"{keys.current_key(load_spec('tsp'))}-*")
    assert json.loads(stored.read_text())["code"] == PLAIN


def test_released_cache_keys_stay_as_they_are():
    names = ["amdocvrpbpltw", "apdcvrp", "op", "spctsp", "tsptw"]
    specs = [*map(load_spec, names), load_spec("cvrp").with_constraints("duration_limit")]
    assert (
        " ".join(keys.first_release_fingerprint(spec)[:8] for spec in specs)
        == "02af4768 aa806149 9dfc7e03 ce721bbc 59a57554 0ede2361"
    )


def test_the_first_releases_key_of_a_users_spec_is_frozen_too():
    assert keys.first_release_fingerprint(load_spec("cvrp_pallets"))[:16] == "0cbf15f507a75baa"


def test_the_part_of_a_key_that_finds_a_mask_again_is_frozen():
    names = ["apdcvrp", "tsptw", "cvrp_pallets"]
    assert (
        " ".join(keys.spec_key(load_spec(name))[:8] for name in names)
        == "63f91179 fbf01c13 61c8f919"
    )


def test_a_mask_outlives_a_change_of_key_unless_it_is_now_refused(monkeypatch, caplog):
    right, wrong = load_spec("tsp"), load_spec("atsp")
    with monkeypatch.context() as earlier:
        earlier.setattr(keys, "_foundation", lambda *_: "0" * 12)
        cache.store(right, PLAIN, ACCEPTED, "llm")
        kept = cache.store(wrong, PLAIN.replace("~visited", "visited"), ACCEPTED, "llm")
    assert cache.lookup(right).code == PLAIN
    assert cache.lookup(wrong) is None
    assert "accepted by another release" in caplog.text
    monkeypatch.setattr(cache, "verify", lambda *_: pytest.fail("judged a second time"))
    assert (cache.lookup(right).code, cache.lookup(wrong), kept.exists()) == (PLAIN, None, True)


def test_comments_in_a_checker_are_no_part_of_the_key(write_spec):
    spec = load_spec(write_spec(VOLUME, VOLUME_CHECK))
    cache.store(spec, VOLUME_MASK, ACCEPTED, "llm")
    commented = f'"""Volumes."""\n# A comment.\n\n{VOLUME_CHECK}'
    assert cache.lookup(load_spec(write_spec(VOLUME, commented))).evidence == ["It was checked."]
    assert cache.lookup(load_spec(write_spec(VOLUME, VOLUME_CHECK.replace(">", ">=")))) is None


@pytest.mark.parametrize("change", ["argument", "generator"])
def test_what_an_argument_means_and_what_is_generated_are_part_of_the_key(change, monkeypatch):
    before = keys.current_key(load_spec("cvrptw"))
    if change == "argument":
        monkeypatch.setattr(time_windows, "_departures", time_windows._arrivals)
    else:
        monkeypatch.setattr(visits, "draw_points", lambda draft: draft.uniform(draft.nodes, 2) / 2)
    monkeypatch.setattr(keys, "_foundation", keys._foundation.__wrapped__)
    assert keys.current_key(load_spec("cvrptw")) != before


QUOTING = """
return [f"{r} is over {instance['max_volume']}" for r in routes if len(r) > 3]
"""


@pytest.mark.parametrize(
    ("text", "python_311", "later"),
    [
        ("""f"{d['a']:>{w}} of {x!r}" """, """f"{d['a']:>{w}} of {x!r}\"""", None),
        ("""f"it's {n}\\n" """, """f"it's {n}\\n\"""", """f"it's {n}\\n\""""),
        ("""f'{"-".join(r)} {a if b else c}'""", """f"{'-'.join(r)} {(a if b else c)}\"""", None),
    ],
)
def test_f_strings_are_hashed_alike_by_every_python(text, python_311, later):
    assert without_prose(text) == python_311
    assert without_prose(text, nested_quotes=True) == (later or python_311.replace('"', "'"))
    assert ast.unparse(ast.parse(text)) == without_prose(text, sys.version_info >= (3, 12))


@pytest.mark.parametrize(
    "stored_under", ["baf05a717a5efd4e7afb902570e2cd97", "9d2d29fece1f5ada6385afad94f77922"]
)
def test_a_mask_is_found_whichever_python_stored_it(stored_under, write_spec, monkeypatch):
    """The keys are those that the second release gave under Python 3.11 and 3.13."""
    spec = load_spec(write_spec(VOLUME, QUOTING))
    assert keys.spec_key(spec) == "baf05a717a5efd4e7afb902570e2cd97"
    with monkeypatch.context() as earlier:
        earlier.setattr(keys, "current_key", lambda _: f"{stored_under}-{'0' * 12}")
        cache.store(spec, VOLUME_MASK, ACCEPTED, "llm")
    monkeypatch.setattr(cache, "verify", lambda *_: ACCEPTED)
    assert cache.lookup(spec).code == VOLUME_MASK


@pytest.mark.parametrize("file", ["checkers/time_windows", "checkers/vehicles", "checkers/roads"])
def test_every_checker_is_part_of_the_key(file, monkeypatch):
    before, real = keys.current_key(load_spec("cvrptw")), inspect.getsource

    def edited(module):
        return real(module) + "\nLEEWAY = 1\n" * module.__file__.endswith(f"{file}.py")

    monkeypatch.setattr(inspect, "getsource", edited)
    monkeypatch.setattr(keys, "_foundation", keys._foundation.__wrapped__)
    assert keys.current_key(load_spec("cvrptw")) != before


def test_the_judges_code_is_part_of_the_key(tmp_path, monkeypatch):
    for name in ("masks.judge", "specs"):
        shutil.copytree(keys.files(f"masksynth.{name}"), tmp_path / f"masksynth.{name}")
    before = keys.current_key(load_spec("tsp"))
    monkeypatch.setattr(keys, "files", lambda package: tmp_path / package)
    monkeypatch.setattr(keys, "_foundation", keys._foundation.__wrapped__)
    monkeypatch.setattr(keys, "_judge_code", keys._judge_code.__wrapped__)
    assert keys.current_key(load_spec("tsp")) == before
    (tmp_path / "masksynth.masks.judge" / "sizes.py").write_text("_BANDS = ()")
    assert keys.current_key(load_spec("tsp")) != before
