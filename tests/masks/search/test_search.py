import re
from pathlib import Path

import pytest

from masksynth.errors import NoMaskError
from masksynth.masks import accepted
from masksynth.masks.judge import Judge
from masksynth.masks.search import search_mask
from masksynth.sandbox import Sandbox
from masksynth.specs import load_spec
from tests.support.cli import masksynth
from urs_core.policies.simple import BrimPolicy, RandomPolicy

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorials" / "own-constraint.md"


@pytest.fixture(scope="module")
def search():
    def run(name):
        spec, policies = load_spec(name), {"random": RandomPolicy(), "brim": BrimPolicy()}
        result = search_mask(spec, Judge(spec, sandbox, policies=policies))
        assert result.verdict.accepted, result.verdict.counterexample
        return result.code

    with Sandbox() as sandbox:
        yield run


def rules_of(code):
    body = code.partition("illegal = (\n")[2].partition("\n    )")[0]
    return {line.strip(" |") for line in body.splitlines()}


def test_the_most_constrained_variant_gets_one_plain_rule_for_each_constraint(search):
    assert rules_of(search("amdcvrpbpltw")) == {
        "visited",
        "(at_depot & is_depot)",
        "(has_picked_up & (demands > 0))",
        "(demands > current_capacity + 1e-6)",
        "(pickup_amount > pickup_room + 1e-6)",
        "(arrival_time > window_close + 1e-6)",
        "(distance_home + departure_time > horizon + 1e-6)",
        "(distance_home + distance_there > distance_limit + 1e-6)",
    }


def test_the_same_spec_gives_the_same_mask(search):
    assert search("op") == search("op")


def test_a_rule_that_needs_rarer_terms(search):
    assert "route_with_same_zone > 0" in search("cvrpl_zones")


def test_a_best_effort_spec_gets_a_mask_though_some_wrong_moves_stay_open(search):
    assert "horizon" in search("tsptw")


def test_a_limit_that_only_the_checker_holds_is_recovered(search, write_spec):
    checker = """
        route, distance = routes[0], instance["distance_matrix"]
        return ["a long leg" for a, b in zip(route[1:], route[2:]) if distance[a][b] > 0.35]
    """
    assert "distance_from_current > 0.35 + 1e-6" in search(write_spec("base: op", checker))


def test_a_limit_in_a_unit_of_its_own_may_bound_a_count(search, write_spec):
    spec = """
        base: op
        attributes:
          most: {per: instance, integers: [4, 9], small: [1, 3], unit: stops}
    """
    checker = 'return ["too many stops"] * (len(routes[0]) - 1 > instance["most"])'
    assert "route_stops >= most" in search(write_spec(spec, checker))


def test_a_rule_beyond_search_gives_the_nearest_mask_and_suggests_an_llm(write_spec):
    spec = """
        base: op
        attributes:
          code: {per: customer, integers: [1, 999], unit: count}
    """
    checker = """
        codes = [instance["code"][node] for node in routes[0][1:]]
        return ["a multiple of 3" for a, b in zip(codes, codes[1:]) if (a + b) % 3 == 0]
    """
    with pytest.raises(NoMaskError, match="search cannot express") as failure:
        accepted.mask_for(load_spec(write_spec(spec, checker)))
    for part in "def mask_illegal_nodes", "distance_limit", "a multiple of 3", "--llm":
        assert part in str(failure.value)


def test_a_mask_is_searched_for_once(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path))
    reports = []
    found, again = (accepted.mask_for(load_spec("atsp"), report=reports.append) for _ in range(2))
    assert found == again
    assert len(reports) == 1


def test_the_tutorial_works_as_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```\w+\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.S)
    spec, checker, edge, slip, example, run, mask, instance, solve = blocks
    for name, text in {
        "pallets.yaml": spec,
        "pallets.py": checker,
        "monday.json": instance,
    }.items():
        Path(name).write_text(text, encoding="utf-8")

    Path("pallets.py").write_text(checker.replace("[1:]", "[1:-1]"), encoding="utf-8")
    assert slip in masksynth(*edge.split()[1:]).stdout
    Path("pallets.yaml").write_text(spec + example, encoding="utf-8")
    assert masksynth(*run.split()[1:]).status == 2
    Path("pallets.py").write_text(checker, encoding="utf-8")

    ran = masksynth(*run.split()[1:], "--json", "--out", "run")
    assert ran.json["found_by"] == "search"
    assert mask in Path("run/mask.py").read_text(encoding="utf-8")
    solved = masksynth(*solve.split()[1:], "--json", "--time-limit", 0.2).json
    assert (solved["objective"], len(solved["routes"])) == (160, 2)
