"""What a prompt says of the problem. Of a user's file it has names, types and rounded ranges."""

import math
from typing import Any

from masksynth.drafts.like import Like
from masksynth.drafts.made_up import typical_leg
from masksynth.drafts.scales import flattened, rounded
from masksynth.specs.checking import problem_flags
from urs_core.instances.plain import Instance, listed_kinds
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

_MATRICES = ("distance_matrix", "duration_matrix")
_WITHOUT_RANGE = ("coordinates", "coordinates_2", "pairs")
_OF_A_DAY = {
    "service_time": "How long service takes.",
    "release_time": "When a customer's goods are ready at the depot.",
    "penalty": "What leaving the customer out costs, or None.",
}
_TWO_VALUES = {"time_windows": " It is [opens, closes].", "pairs": " It is two nodes."}
_SHAPES = {"instance": "", "node": "[node]", "arc": "[from][to]", "pair": "[job]"}


def facts_for(base: str | None, like: Like | None, description: str) -> dict[str, Any]:
    """The variables of the template. Without a base, it shows the keys of a common one."""
    problem = variant(base or "cvrpltw")
    generated = generate(problem, 4, 20, 0)
    drawn = [generated.to_dict(index) for index in range(len(generated))]
    real = like.file.instance if like else {}
    keys = [
        {
            "name": f'instance["{name}"]{_SHAPES[field.axis]}',
            "meaning": field.meaning + _TWO_VALUES.get(name, ""),
            "generated": _span(drawn, name),
            "real": _span([real], name),
        }
        for name, field in problem.fields.items()
        if not like or name in real
    ]
    keys += [
        {"name": f'instance["{name}"][node]', "meaning": meaning, "generated": "", "real": span}
        for name, meaning in _OF_A_DAY.items()
        if name not in problem.fields and (span := _span([real], name))
    ]
    kinds = listed_kinds(real)
    return {
        "description": description,
        "base": base,
        "rules": problem.prose if base else (),
        "keys": keys,
        "has_depots": bool(problem.depots),
        "has_fleet": not problem.one_route,
        "has_windows": problem.has_windows,
        "open_routes": problem_flags(problem)["open_routes"],
        "sheet": like.told(description) if like else None,
        "clock_times": bool(real.get("clock_times")),
        "capacities": _span(kinds, "capacity"),
        "reloads": any(kind["max_trips"] > 1 for kind in kinds),
    }


def _span(instances: list[Instance], key: str) -> str:
    instances = [instance for instance in instances if key in instance]
    if not instances or key in _WITHOUT_RANGE:
        return ""
    if key in _MATRICES:
        return f"about {rounded(typical_leg(instances[0], key)):g}"
    values: list[Any] = []
    for instance in instances:
        value = instance[key]
        is_per_customer = isinstance(value, list) and key != "time_windows"
        values += flattened(value[instance["depots"] :] if is_per_customer else value)
    if not (numbers := [value for value in values if value is not None]) or not any(numbers):
        return ""
    ends = rounded(min(numbers), math.floor), rounded(max(numbers), math.ceil)
    return " to ".join(dict.fromkeys(f"{end:g}" for end in ends))
