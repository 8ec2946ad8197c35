import copy
import math
import random
import textwrap
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.compiled_checkers import disagreements, read_collection, rich_instance
from masksynth.compiler import NotCompilable, compile_checker, compile_cost, machine_code
from masksynth.compiler.translation.program import translate
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Route

EVERYDAY = {code.file_name: code for code in read_collection("everyday")}


@pytest.fixture
def instance():
    return rich_instance(20)


def checker(body, top=""):
    indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return UserCode("rule.py", f"{top}def check(instance, routes):\n{indented}\n", "check")


@pytest.mark.parametrize(
    "name",
    [
        "min_stops_yield",
        "compartments_defaultdict",
        "rules_as_functions",
        "dataclass_state",
        "namespace_style",
        "stop_records",
        "tanks",
    ],
)
def test_everyday_checkers_agree_with_python(name, instance):
    code = EVERYDAY[f"{name}.py"]
    assert disagreements(code, compile_checker(code, instance), instance) == 0


def test_errors_give_minus_one_and_leak_nothing(instance):
    body = """
        first = routes[0][1]
        large = [0] * 50_000
        if first == 1:
            return [instance["demand"][10**9 * first]]
        if first == 2:
            return [1 / (first - 2)]
        if first == 3:
            raise RuntimeError("no")
        if first == 4:
            large[-50_001] = 1
        if first == 5:
            instance["goods"][0][0]
        return [None] if first == 6 else ["one"]
    """
    native = compile_checker(checker(body), instance)
    assert [native.count([[0, first]]) for first in range(1, 8)] == [-1] * 6 + [1]
    assert native.count([[0]]) == native.count([]) == -1
    before = psutil.Process().memory_info().rss
    for call in range(500):  # 200 MB, if none were released
        native.count([[0, 1 + call % 6]])
    assert psutil.Process().memory_info().rss - before < 50e6


def test_runaway_calls_end(instance):
    body = """
        first, ring, other = routes[0][1], [], []
        ring.append(ring)
        other.append(other)
        if first == 101:
            return [0] * 10**12
        if first == 102:
            return [first**20]
        if first == 103:
            return [ring == other]
        while first == 104:
            pass
        return []
    """
    native = compile_checker(checker(body), instance)
    assert [native.count([[0, first]]) for first in range(100, 105)] == [0, -1, -1, -1, -1]


def test_a_checker_may_edit_its_own_copies(instance):
    body = """
        left = list(instance["demand"])
        alias = left
        for route in routes:
            route.append(0)
            alias[route[1]] = -1
        return [node for node in range(len(left)) if left[node] < 0] + routes[0]
    """
    native = compile_checker(checker(body), instance)
    assert [native.count([[0, first]]) for first in (1, 2, 3)] == [4, 4, 4]


@pytest.mark.parametrize(
    ("top", "body", "message"),
    [
        ("import re\n", "x = 1\nreturn re.findall('a', 'b')", r"line 4: findall\(\) is not"),
        ("calls = 0\n", "global calls\ncalls += 1\nreturn []", "line 4: it changes calls"),
        ("", "return check(instance, routes[1:]) if routes else []", "line 2: .*calls itself"),
        ("", "return [r for r in routes if f'{r[1]}' == '7']", "line 2: .*a message's text"),
        ("", "return [str(text) for text in ['']]", "line 1: .*where Python raises"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(top, body, message, instance):
    with pytest.raises(NotCompilable, match=rf"^rule\.py: {message}"):
        compile_checker(checker(body, top), instance)


def test_a_refusal_names_the_file_beside_the_checker(tmp_path, instance):
    (tmp_path / "tools.py").write_text("def odd(route):\n    return hash(route[1]) % 2\n")
    (tmp_path / "rule.py").write_text(
        "from tools import odd\ndef check(instance, routes):\n    return [odd(routes[0])]\n"
    )
    with pytest.raises(NotCompilable, match=r"^tools\.py: line 2: hash\(\)"):
        compile_checker(UserCode.read(tmp_path / "rule.py", "check"), instance)


def test_threads_share_a_checker(instance):
    code = EVERYDAY["compartments_defaultdict.py"]
    native, rng = compile_checker(code, instance), random.Random(0)
    solutions = [[[0, *rng.sample(range(1, 21), 12)] for _ in range(100)] for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(native.count, solutions))
    assert counts == [len(code.function(instance, routes)) for routes in solutions]


def test_the_cache_serves_other_instances_and_mends_itself(tmp_path, monkeypatch, instance):
    code = EVERYDAY["weight_loop.py"]
    compile_checker(checker("return []"), instance)  # the runtime, which all checkers share
    compiled, original = [], machine_code._compiled
    monkeypatch.setattr(machine_code, "_compiled", lambda t: compiled.append(t) or original(t))
    before = set((machine_code.cache_folder() / "checkers").iterdir())
    compile_checker(code, instance)
    (stored,) = set((machine_code.cache_folder() / "checkers").iterdir()) - before

    other = rich_instance(33, seed=1) | {"max_weight": 0.5}
    assert compile_checker(code, other).count([[0, 33]]) == 1
    assert len(compiled) == 1

    stored.write_bytes(stored.read_bytes()[:-9])
    assert compile_checker(code, other).count([[0, 33]]) == 1
    assert len(compiled) == 2


def test_a_cache_that_cannot_be_written_costs_a_warning(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "file"))
    assert machine_code._object_code("define i64 @one() { ret i64 1 }")
    assert "set MASKSYNTH_CACHE" in caplog.text


def test_a_cost_is_summed_over_the_routes(instance):
    source = (
        "def cost(instance, route):\n    return instance['demand'][route[1]] / (len(route) - 2)"
    )
    native = compile_cost(UserCode("fuel.py", source, "cost"), instance)
    demand = instance["demand"]
    assert native.total([[0, 1, 2], [0, 3, 4, 5]]) == demand[1] + demand[3] / 2
    assert math.isnan(native.total([[0, 1]]))


def test_what_follows_from_the_instance_alone_is_made_once(instance):
    body = """
        north = {n for n, name in enumerate(instance["ids"]) if name.lower().startswith("n")}
        return [node for route in routes for node in route if node in north]
    """
    north = {node for node, name in enumerate(instance["ids"]) if name[0] == "N"}
    assert translate(checker(body), instance, precompute=True).entries[0] == north
    assert compile_checker(checker(body), instance).count([list(range(21))]) == len(north)


def test_a_route_knows_its_vehicle(instance):
    body = 'return ["warm" for r in routes if not instance["vehicles"][r.vehicle]["fridge"]]'
    native = compile_checker(checker(body), instance)
    assert native.count([Route([0, 1], 1), Route([0, 2], 0), Route([0, 3], 1)]) == 2


def test_a_checker_that_edits_the_instance_is_refused(instance):
    before = copy.deepcopy(instance)
    code = checker('demand = instance["demand"]\ndemand[1] += 1\nreturn []')
    with pytest.raises(NotCompilable, match=r"rule\.py: line 3: .*changes the instance"):
        compile_checker(code, instance)
    assert instance == before
