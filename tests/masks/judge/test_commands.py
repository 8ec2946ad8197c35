from tests.support.cli import masksynth
from tests.support.paper_masks import CVRP, written
from tests.support.spec_files import VOLUME, VOLUME_CHECK


def test_verify_reads_a_mask_as_windows_saves_it_and_exits_1_unless_accepted(tmp_path):
    mask = tmp_path / "my mask.py"
    mask.write_text(written(CVRP, ("<=", "<")), encoding="utf-8-sig", newline="\r\n")
    result = masksynth("verify", "problem_specs/cvrp.yaml", mask, "--json")
    assert (result.status, result.json["verdict"]) == (1, "too_strict")
    assert result.json["validity_rate"] == 1
    assert 0.5 < result.json["completeness"] < 1
    assert "blocks customer" in result.json["counterexample"]


def test_verify_gives_no_rates_for_a_mask_that_does_not_run(tmp_path):
    (tmp_path / "mask.py").write_text("def mask_illegal_nodes(:")
    result = masksynth("verify", "tsp", tmp_path / "mask.py")
    assert result.status == 1
    assert result.stdout.startswith("error (in the static stage)\nline 1: SyntaxError")


def test_verify_exits_2_for_bad_input(tmp_path, write_spec):
    missing = masksynth("verify", "cvrp", tmp_path / "absent.py", "--json")
    assert (missing.status, missing.stdout) == (2, "")
    assert "absent.py: no such file" in missing.stderr
    (tmp_path / "mask.py").write_text(written(CVRP))
    toothless = masksynth("verify", write_spec(VOLUME, "return []"), tmp_path / "mask.py")
    assert toothless.status == 2
    assert "never rejects" in toothless.stderr


def test_specs_lists_every_variant_and_describes_one(write_spec):
    names = [line["name"] for line in masksynth("specs", "--json").lines]
    assert len(names) == len(set(names)) > 110
    assert {"apdcvrp", "amdocvrpbpltw", "tsptw", "pdcvrpltw"} <= set(names)
    assert "best effort" in masksynth("specs").stdout
    described = masksynth("specs", write_spec(VOLUME, VOLUME_CHECK))
    assert "  - The volumes on one route" in described.stdout
    assert "max_volume" in described.stdout.split("mask argument")[1]
