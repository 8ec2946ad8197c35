"""The guide that needs no model: a weighted sum of the arguments, whose weights are tuned."""

from masksynth.guides.parameters import MOST, NAME
from masksynth.guides.prompts import ranges_of
from masksynth.sandbox.metered_guide import guide_arguments
from masksynth.specs import Spec
from urs_core.decoding.guide import GUIDE
from urs_core.tours.arguments import PER_NODE, PER_ROW

# These are the same for every node that may be chosen.
_IDLE = {"visited", "on_route", "position", "length_at", "arrived_at", "at_depot"}
_REACH = 20  # in log-probability, of a weight of 1 over an argument's range
_UNITS_PER_TERM = 2


def weighted_sum(spec: Spec, work: int) -> str:
    """Every weight is 0. A quantity of the whole row speaks for or against going home."""
    ranges, own = ranges_of(spec), {attribute.name for attribute in spec.problem.attributes}
    usable = [
        argument
        for name, argument in guide_arguments(spec.problem).items()
        if argument.shape in (PER_NODE, PER_ROW)
        and argument.unit != "node"
        and name not in _IDLE
        and ranges[name][0] < ranges[name][1]
    ]
    usable.sort(key=lambda a: (a.shape == PER_ROW, a.name not in own, a.advanced))
    usable = usable[: min(MOST, work // _UNITS_PER_TERM - 1)]
    lines = ["bonus = logits.new_zeros(logits.shape)"]
    for argument in usable:
        name, (low, high) = argument.name, ranges[argument.name]
        term = name if argument.shape == PER_NODE else f"is_depot * {name}"
        weight = f'{NAME}["{name}"] * {_REACH / (high - low):.3g}'
        lines.append(f"bonus = bonus.add({term}, alpha={weight})")
    names = [argument.name for argument in usable]
    by_row = ["is_depot"] * any(argument.shape == PER_ROW for argument in usable)
    signature = ", ".join(dict.fromkeys(["logits", *by_row, *names]))
    weights = "".join(f'    "{name}": 0.0,\n' for name in names)
    body = "".join(f"    {line}\n" for line in [*lines, "return bonus"])
    return f"{NAME} = {{\n{weights}}}\n\n\ndef {GUIDE}({signature}):\n{body}"
