"""The texts of a task's files: an ordinary spec, its checker and perhaps a generator."""

from collections.abc import Sequence
from textwrap import indent
from typing import Any

import yaml

from masksynth.experiments.suite.families import OPEN_LEVEL, DrawnRule

_EXCEEDS = '''\
def exceeds(value, limit):
    """Whether value is over limit by more than rounding."""
    return value > limit + min(5e-6, 1e-5 * abs(limit))
'''
_STOPS = "stops = route[1:]"
_STOPS_OF_A_TOUR = """\
start = route.index(0) if 0 in route else 0  # a closed tour may be written from any node
stops = route[start + 1 :] + route[:start]"""
_TOURS = ("tsp", "atsp")


def spec_files(name: str, rules: Sequence[DrawnRule], heading: str) -> dict[str, str]:
    """Each file's text by its name, the spec first. The first rule is the task's own."""
    main, family = rules[0], rules[0].family
    code = {f"{name}.py": _checker(rules)}
    keys: dict[str, Any] = {
        "name": name,
        "base": main.base,
        "description": " ".join(rule.description for rule in rules),
        "attributes": {key: entry for rule in rules for key, entry in rule.attributes.items()},
        "checker": f"{name}.py",
    }
    if family.generator:
        keys["generator"] = f"{name}_generator.py"
        code[keys["generator"]] = main.render(family.generator) + "\n"
    if family.look_ahead or family.level >= 3:
        keys["look_ahead"] = True
    if family.max_random_dead_end_rate is not None:
        keys["max_random_dead_end_rate"] = family.max_random_dead_end_rate
    if family.level == OPEN_LEVEL:
        keys["max_dead_end_rate"] = 1
        heading += ". It is scored by its dead ends, so run it with --evolve"
    spec = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, width=96)
    return {f"{name}.yaml": f"# {heading}\n{spec}", **code}


def _checker(rules: Sequence[DrawnRule]) -> str:
    main = rules[0]
    each_route = [_STOPS_OF_A_TOUR if main.base in _TOURS else _STOPS]
    each_route += [rule.render(rule.family.check_route).rstrip() for rule in rules]
    body = [
        "violations = []",
        "for route in routes:",
        indent("\n\n".join(each_route), "    "),
        main.render(main.family.check_solution),
        "return violations",
    ]
    check = "def check(instance, routes):\n" + indent("\n".join(filter(None, body)), "    ") + "\n"
    imports = "import math\n" * ("math." in check)
    imports += "from itertools import pairwise\n" * ("pairwise(" in check)
    return "\n\n".join(filter(None, [imports, _EXCEEDS * ("exceeds(" in check), check]))
