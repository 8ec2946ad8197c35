import ast
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
import yaml

from masksynth._util.code import digest
from masksynth.errors import InputError
from masksynth.experiments.suite import LEVELS, SUITE_VERSION, suite_tasks
from masksynth.experiments.suite.families import families
from masksynth.specs import load_spec
from masksynth.specs.schema import parse
from tests.support.cli import masksynth
from urs_core.problem.variants import variant

FAMILIES = [family for level in LEVELS for family in families(level)]
PINNED = {1: {(1, 2, 3, 4): "816979065fead622", (5,): "0cfbb61abb55c498"}}


def test_the_suite_has_its_promised_size():
    tasks = suite_tasks()
    assert len({task.name for task in tasks}) == len(tasks) >= 60
    assert all(Counter(task.level for task in tasks)[level] >= 12 for level in LEVELS)
    assert len({task.family for task in tasks}) >= 20


def test_a_version_always_gives_the_same_tasks():
    """If this fails, results are no longer comparable: raise SUITE_VERSION and pin it anew."""
    for levels, pinned in PINNED[SUITE_VERSION].items():
        files = [task.files for seed in range(3) for task in suite_tasks(seed, levels)]
        assert digest(files)[:16] == pinned


@pytest.mark.parametrize("seed", range(3))
def test_every_task_is_a_valid_spec_with_valid_code(seed):
    for task in suite_tasks(seed):
        spec, *sources = task.files.values()
        content = parse(yaml.safe_load(spec), task.name)
        assert all(name in content.description for name in content.attributes), task.name
        assert all(f'"{name}"' in sources[0] for name in content.attributes), task.name
        assert all(ast.parse(source).body for source in sources)


def test_a_selection_spreads_over_families_and_changes_no_task():
    everything = {task.name: task.files for task in suite_tasks(5, [2, 4])}
    chosen = suite_tasks(5, [4, 2, 4], per_level=5)
    assert [task.level for task in chosen] == [2] * 5 + [4] * 5
    assert len({task.family for task in chosen}) == 10
    assert all(task.files == everything[task.name] for task in chosen)
    assert len(suite_tasks(5, [2, 4], per_level=1000)) == len(everything)


def test_another_seed_changes_twists_names_wording_and_bases():
    pairs = [(a.rules[0], b.rules[0]) for a, b in zip(suite_tasks(0), suite_tasks(1), strict=True)]
    for what, share in [("twists", 0.8), ("names", 0.6), ("wording", 0.6), ("base", 0.4)]:
        changed = sum(getattr(a, what) != getattr(b, what) for a, b in pairs)
        assert changed > share * len(pairs), what


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_each_twist_shows_in_both_the_description_and_the_code(family):
    rule = next(t for t in suite_tasks(0, [family.level]) if t.family == family.name).rules[0]
    for twist, options in family.twists.items():
        if isinstance(options, dict):
            options = [options["shuffle"], [*options["shuffle"][1:], options["shuffle"][0]]]
        rules = [replace(rule, twists=rule.twists | {twist: option}) for option in options]
        code = family.check_route + family.generator  # only a generator knows the sizes of orders
        checks = {ast.dump(ast.parse(each.render(code))) for each in rules}
        assert len(checks) == len({each.description for each in rules}) == len(options), twist
    assert all(name in rule.description for name in rule.attributes)
    assert not set(rule.description) & set("<>|{}")


def test_no_attribute_shares_a_name_with_another_or_with_its_base():
    names = [n for f in FAMILIES for entry in f.attributes.values() for n in entry["names"]]
    problems = [variant(base) for base in {base for f in FAMILIES for base in f.bases}]
    assert len(set(names)) == len(names)
    assert not set(names) & {name for p in problems for name in [*p.arguments, *p.fields]}


def test_written_tasks_load_as_the_same_specs(tmp_path):
    listed = masksynth("suite", "--suite-seed", 7, "--tasks", 2, "--out", tmp_path, "--json")
    assert listed.status == 0
    for line, task in zip(listed.lines, suite_tasks(7, per_level=2), strict=True):
        assert (line["name"], line["level"], line["family"]) == (task.name, task.level, task.family)
        spec = load_spec(line["spec"])
        assert spec.fingerprint == task.spec.fingerprint
        assert spec.to_data() == task.spec.to_data()


def test_writing_again_is_fine_but_never_replaces_an_edit(tmp_path):
    command = ["suite", "--level", 1, "--tasks", 2, "--out", tmp_path]
    assert masksynth(*command).status == masksynth(*command).status == 0
    first, second = (tmp_path / f"{task.name}.py" for task in suite_tasks(0, [1], 2))
    first.unlink()
    second.write_text("# mine")
    refused = masksynth(*command)
    assert refused.status == 2 and second.name in refused.stderr
    assert second.read_text() == "# mine" and not first.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--level", 6], "no level 6"),
        (["--level", 1, "--level", 0], "no level 0"),
        (["--suite-seed", -1], "whole number"),
        (["--tasks", 0], "at least 1"),
        (["--out", __file__], "it is a file"),
    ],
)
def test_bad_options_are_explained(arguments, words):
    result = masksynth("suite", *arguments)
    assert result.status == 2 and words in result.stderr and not result.stdout


@pytest.mark.parametrize("arguments", [{"levels": ["1"]}, {"seed": 1.5}, {"per_level": "2"}])
def test_arguments_of_the_wrong_type_are_refused(arguments):
    with pytest.raises(InputError):
        suite_tasks(**arguments)


def test_listing_needs_no_torch():
    code = "import sys, masksynth.cli as c; c.main(['suite']); assert 'torch' not in sys.modules"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert all(task.name in printed for task in suite_tasks())
