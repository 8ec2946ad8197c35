"""The units whose scale a spec's checkers do not care about."""

from collections import Counter

from masksynth.errors import InputError
from masksynth.masks.judge.labels import most_customers
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import tree_of
from masksynth.specs import Spec

_BUILT_IN, _WITHOUT_SCALE = {"distance", "load", "prize"}, {"count", "number"}
_INSTANCES, _CUSTOMERS, _FACTOR = 24, 3, 1024


def free_units(spec: Spec, seed: int) -> tuple[str, ...]:
    """A user's checker may hold a limit as a constant, and then loop or fail on huge values."""
    used = {field.unit for field in spec.problem.fields.values()}
    # A unit of the user's own is one of amounts, and not of codes, if it has more than one use.
    own = Counter(a.unit for a in spec.problem.attributes if not a.values)
    amounts = {unit for unit, uses in own.items() if uses > 1 and not spec.generator}
    units = tuple(sorted((used & _BUILT_IN) | (amounts - _WITHOUT_SCALE)))
    if not spec.checker:
        return units
    customers = min(spec.problem.whole_requests(_CUSTOMERS), most_customers(spec.problem))
    oracle = Oracle(spec, spec.draw(_INSTANCES, customers, seed, tiny=True))
    tree = tree_of(oracle.shape)
    surely, maybe = oracle.feasibility(tree)

    def is_free(unit: str) -> bool:
        try:
            scaled = Oracle(spec, oracle.instances.rescale(unit, _FACTOR)).feasibility(tree)
        except InputError:
            return False
        return not ((surely & ~scaled[1]).any() or (scaled[0] & ~maybe).any())

    return tuple(filter(is_free, units))
