"""Variant names, such as AMDOCVRPBPLTW, and the constraints that they spell."""

from difflib import get_close_matches
from itertools import product

from urs_core.constraints import CONSTRAINTS
from urs_core.problem.problem import Problem

_Parts = dict[str, tuple[str, ...]]

_ASYMMETRIC: _Parts = {"": (), "A": ("asymmetric",)}
_OPEN: _Parts = {"": (), "O": ("open_routes",)}
_FLEET: list[_Parts] = [
    _ASYMMETRIC,
    {"": (), "MD": ("multi_depot",)},
    _OPEN,
    {
        "CVRP": ("fleet", "capacity"),
        "CVRPB": ("fleet", "backhauls"),
        "CVRPBP": ("fleet", "backhauls", "backhaul_priority"),
    },
    {"": (), "L": ("distance_limit",)},
    {"": (), "TW": ("time_windows",)},
]
_PAIRED: list[_Parts] = [_ASYMMETRIC, _OPEN, {"PDCVRP": ("fleet", "pairs", "paired_load")}]
_LIMITED_PAIRS: list[_Parts] = [*_PAIRED, *_FLEET[-2:]]
_ONE_ROUTE: list[_Parts] = [
    _ASYMMETRIC,
    {
        "TSP": ("one_route", "no_depot"),
        "PDTSP": ("one_route", "pairs"),
        "OP": ("one_route", "distance_limit", "orienteering"),
        "PCTSP": ("one_route", "prize_collecting"),
        "SPCTSP": ("one_route", "prize_collecting", "stochastic_prizes"),
    },
]
_OTHERS = {name: parts for kind in CONSTRAINTS.values() for name, parts in kind.variants.items()}


def _spell(family: list[_Parts]) -> _Parts:
    return {
        "".join(letters for letters, _ in parts): sum((names for _, names in parts), ())
        for parts in product(*(choices.items() for choices in family))
    }


_STANDARD = _spell(_FLEET) | _spell(_PAIRED) | _spell(_ONE_ROUTE)
_ALL = _STANDARD | _spell(_LIMITED_PAIRS) | _OTHERS

VARIANT_NAMES = tuple(_STANDARD)
LIMITED_PAIR_NAMES = tuple(name for name in _spell(_LIMITED_PAIRS) if name not in _STANDARD)
TRAINING_VARIANTS = (
    *("ATSP", "TSP", "OP", "PCTSP", "PDTSP"),
    *("ACVRP", "CVRP", "CVRPTW", "CVRPB", "OCVRP", "OCVRPTW"),
)


def variant(name: str) -> Problem:
    """The problem that `name` spells, in any letter case."""
    key = name.strip().upper().replace("BI-", "BI")
    if key not in _ALL:
        nearest = get_close_matches(key[:40], _ALL, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else "names look like CVRP or AOCVRPBLTW"
        raise ValueError(f"unknown variant '{name[:40]}'; {hint}")
    return Problem(("visits", *_ALL[key]))
