"""A reference mask for each task of the suite, which shows that the task can be solved."""

import re
from pathlib import Path
from textwrap import indent

import yaml

from tests.experiments.suite.limited_search import LIMITED_SEARCH
from tests.experiments.suite.polytopes import limit_weights, stock_moves, truck_moves, window_moves
from tests.experiments.suite.shared_search import SEARCH
from tests.experiments.suite.subsets import SUBSETS

TEMPLATES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
HELPERS = {"SEARCH": SEARCH, "LIMITED_SEARCH": LIMITED_SEARCH, "SUBSETS": SUBSETS} | {
    helper.__name__: helper for helper in (limit_weights, stock_moves, truck_moves, window_moves)
}


def reference_mask(task):
    """The source of a mask that the judge accepts."""
    return _mask(task, task.rules)


def mask_without_the_rule(task):
    """The source of a mask that keeps the base and any second rule, but not the family's."""
    return _mask(task, task.rules[1:])


def plain_mask(task):
    """For level 5, the source of a sound mask that tests only the next move."""
    return _source(task, {"plain": _parts(task.rules)["plain"], "whole": "return plain\n"})


def _mask(task, rules):
    return _source(task, _parts(rules))


def _parts(rules):
    parts = {}
    for rule in rules:
        for part, template in TEMPLATES[rule.family.name].items():
            parts[part] = parts.get(part, "") + rule.render(template, **HELPERS) + "\n"
    return parts


def _source(task, parts):
    before, after = _base_mask(task.spec.problem)
    whole = parts.get("plain", "") + parts.get("whole", "")
    functions = {
        "initial_state": parts.get("start"),
        "update_state": parts.get("update"),
        "mask_illegal_nodes": whole or before + parts.get("allow", "") + after,
    }
    known = ["state", *task.spec.problem.arguments]
    blocks = ["import torch\n", parts.get("table", "")]
    for name, body in functions.items():
        if body:
            used = [each for each in known if each in re.findall(r"\w+", body)]
            blocks.append(f"def {name}({', '.join(used)}):\n{indent(body, '    ')}")
    return "\n".join(blocks)


def _base_mask(problem):
    """The statement that sets `ok` for customers, and the one that returns the mask."""
    offered = problem.arguments
    home = "" if problem.open_routes else " + distance_home"
    tests, ends = ["~visited"], "~at_depot"
    if problem.paired:
        tests.append("(goods_aboard | (is_pickup & (pickup_amount <= current_capacity + 1e-6)))")
        ends += " & (pairs_aboard == 0)"
    elif "demands" in offered:
        tests.append("(demands <= current_capacity + 1e-6)")
    if "distance_limit" in offered:
        tests.append(f"(distance_there{home} <= distance_limit + 1e-6)")
    if problem.has_windows:
        tests.append("(arrival_time <= window_close + 1e-6)")
        tests += [f"(departure_time{home} <= horizon + 1e-6)"] * bool(home)
    if problem.one_route:
        ends = "customers_left == 0"
    result = f"torch.where(is_depot, {ends}, ok)" if problem.depots else "ok"
    return f"ok = {' & '.join(tests)}\n", f"return {result}\n"
