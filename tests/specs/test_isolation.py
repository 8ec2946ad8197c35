"""What a user's checker or generator does to its surroundings reaches nothing else."""

import copy
import json
import sys
import threading

import pytest

import masksynth
from masksynth.errors import InputError
from masksynth.masks.judge import Judge, progress
from masksynth.specs import checking, isolation, load_spec
from masksynth.specs.supervision import SHOWN_LINES
from tests.support.cli import masksynth as command
from tests.support.spec_files import VOLUME, VOLUME_CHECK

EDITS = [
    'instance["demand"][1] = 0',
    'instance["capacity"] = 99; instance["seen"] = True',
    'del instance["demand"]',
    'instance["distance_matrix"][0][1] = -50',
    'for row in instance["distance_matrix"]: row[:] = [-d for d in row]',
    'instance["distance_matrix"][0].sort(reverse=True); instance["distance_matrix"].pop(0)',
    "routes[0].append(0); routes.clear()",
]


def line_of(nodes):
    matrix = [[abs(a - b) for b in range(nodes)] for a in range(nodes)]
    demand = [0, 4, 4] + [0] * (nodes - 3)
    return {"depots": 1, "distance_matrix": matrix, "demand": demand, "capacity": 4}


@pytest.mark.parametrize("nodes", [3, 40])
@pytest.mark.parametrize("edit", EDITS)
def test_edits_reach_neither_the_caller_nor_the_next_call(write_spec, edit, nodes):
    sees = "seen = repr((sorted(instance.items()), routes))"
    spec = load_spec(write_spec("base: cvrp", f"{sees}\n{edit}\nreturn [seen]"))
    instance, routes = line_of(nodes), [[0, *range(1, nodes)]]
    untouched, check = copy.deepcopy((instance, routes)), spec.check_for(instance)
    first, *later = (check(routes) for _ in range(3))
    assert later == [first, first]
    assert "8" in first[0]  # the base still sees the load
    assert (instance, routes) == untouched


def test_a_checker_that_zeroes_demands_changes_no_result(write_spec):
    body = 'instance["demand"][1] = 0\ninstance["distance_matrix"][0][1] *= 9\nreturn []'
    spec = write_spec("base: cvrp", body)
    assert not masksynth.check(line_of(3), [[0, 1, 2]], spec).feasible
    apart = masksynth.check(line_of(3), [[0, 1], [0, 2]], spec)
    assert (apart.feasible, apart.objective) == (True, 6)


def test_a_generator_may_reuse_what_it_returned(write_spec):
    body = """
    shared = generate.__dict__.setdefault("volume", [])
    shared[:] = [0, *rng.integers(1, 10, n).tolist()]
    return {"volume": shared}
    """
    drawn = load_spec(write_spec(VOLUME, VOLUME_CHECK, body)).draw(4, 10, seed=0)
    assert len(drawn["volume"].unique(dim=0)) == 4


@pytest.mark.parametrize(
    "body",
    [
        "import random\nreturn ['no'] * (random.random() < 0.3)",
        "check.__dict__.setdefault('calls', []).append(1)\nreturn ['no'] * (len(check.calls) % 2)",
    ],
)
def test_a_checker_that_is_not_repeatable_is_refused(write_spec, body):
    with pytest.raises(InputError, match="not repeatable"):
        masksynth.check(line_of(3), [[0, 1], [0, 2]], write_spec("base: cvrp", body))


@pytest.mark.parametrize(
    "result", ["(True, [])", "(False, ['heavy'])", "([], 12.5)", "[None]", "['']", "[True]", "None"]
)
def test_a_result_that_is_no_list_of_violations_is_refused(write_spec, result):
    with pytest.raises(InputError, match=r"check returned .*; return a list of violations"):
        load_spec(write_spec("base: cvrp", f"return {result}")).check(line_of(3), [[0, 1, 2]])


def test_printing_stays_out_of_the_json(write_spec, tmp_path):
    body = "import sys\nprint('at', routes)\nsys.stdout.write('\\x1b[2J\\n')\nreturn []"
    spec = write_spec("base: cvrp", body)
    (tmp_path / "day.json").write_text(json.dumps(line_of(3)))
    (tmp_path / "day.sol").write_text("Route #1: 1\nRoute #2: 2\n")
    result = command("check", tmp_path / "day.json", tmp_path / "day.sol", "--spec", spec, "--json")
    assert json.loads(result.stdout)["feasible"]
    assert result.stderr.startswith("at [[0, 1], [0, 2]]\n\\x1b[2J\n")
    assert result.stderr.splitlines()[SHOWN_LINES:] == [
        "(the rest of what my_checker.py prints is hidden)"
    ]


@pytest.mark.parametrize(
    ("body", "in_thread"),
    [
        ("while True: pass", False),
        ("while True: pass", True),
        ("import time; time.sleep(600)", False),
    ],
)
def test_a_hang_ends_with_its_line_and_routes(write_spec, monkeypatch, body, in_thread):
    monkeypatch.setattr(isolation, "CALL_SECONDS", 0.25)
    spec, errors = load_spec(write_spec("base: cvrp", body)), []

    def check():
        with pytest.raises(InputError) as raised:
            spec.check(line_of(3), [[0, 2], [0, 1]])
        errors.append(str(raised.value))

    thread = threading.Thread(target=check, daemon=True)
    (thread.start(), thread.join(60)) if in_thread else check()
    assert "my_checker.py: line 2: it hangs" in errors[0]
    assert "[[0, 2], [0, 1]]" in errors[0]


def test_a_slow_checker_brings_an_estimate(write_spec, monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SLOW_CALL", 0)
    monkeypatch.setattr(progress, "_FIRST_AFTER", 0)
    Judge(load_spec(write_spec(VOLUME, VOLUME_CHECK))).labelled()
    assert "ms a call, so labelling is slow: 0% done, about" in caplog.text


def test_a_missing_built_in_checker_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "masksynth.checkers.capacity", None)
    with pytest.raises(InputError, match=r"checker masksynth\.checkers\.capacity is missing"):
        checking.builtin_check(load_spec("cvrp").problem)


def test_too_many_attributes_are_refused_in_plain_words(write_spec):
    lines = "".join(f"  a{n}: {{per: customer, integers: [1, 2]}}\n" for n in range(33))
    with pytest.raises(InputError, match="attributes: it has 33 entries, and the most is 32"):
        load_spec(write_spec(f"base: cvrp\nattributes:\n{lines}", "return []"))


def test_ranges_in_real_units_are_told_the_scale_of_generated_instances(write_spec):
    yaml = "base: cvrptw\nattributes: {shift: {per: instance, integers: [20000, 30000]}}"
    body = 'return ["long"] * (instance["time_windows"][0][1] > instance["shift"])'
    with pytest.raises(InputError, match=r"not real units: .*demand 0 to 9.*time_windows 0 to 3"):
        Judge(load_spec(write_spec(yaml, body))).diagnose()
