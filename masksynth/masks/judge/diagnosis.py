"""Faults of a spec that would make every verdict meaningless."""

import numpy as np

from masksynth.errors import InputError
from masksynth.masks.judge.labels import LabelledMoves, label, most_customers
from masksynth.specs import Spec
from masksynth.specs.subsets import units_of
from urs_core.instances.plain import Instance

_USUAL_SAMPLE = 12
_MOST_INFEASIBLE, _MOST_TOLERATED = 0.25, 0.99  # shares of draws
_LARGER_CUSTOMERS, _DEALS = 20, 20


def diagnose(spec: Spec, labels: LabelledMoves, seed: int) -> None:
    """Raise InputError if the draws are infeasible, or the user's checker decides nothing."""
    customers = most_customers(spec.problem)
    if not labels.instances:
        raise spec.draws.infeasible(spec.draw(1, customers, seed, tiny=True), "tiny draws")
    if spec.checker and not labels.user_rejections:
        raise InputError(
            f"{spec.source}: checker: {spec.checker.file_name} never rejects anything that the "
            f"base allows on instances of up to {customers} customers, so completeness would mean "
            "nothing. Make its limits attributes, and give them `small` ranges that bind there"
            f"{spec.draws.scale(spec.draw(8, 20, seed))}"
        )
    spec.draw(2, 100, seed)  # whatever is wrong with large draws shows now, before any query
    if not spec.draws.always_feasible:
        _check_usual_draws(spec, most_customers(spec.problem, _usual_depots(spec, seed)), seed)


def _usual_depots(spec: Spec, seed: int) -> int:
    """Kinds of vehicle count as depots, and a spec's own instances may have many."""
    return spec.draw(1, 2, seed).depots if spec.problem.vehicle_attributes else spec.problem.depots


def _check_usual_draws(spec: Spec, customers: int, seed: int) -> None:
    """Nothing vouches for these draws, so enumerate a few that are small enough."""
    drawn = spec.draw(_USUAL_SAMPLE, customers, seed)
    singles = (drawn.select([index]) for index in range(len(drawn)))
    infeasible = [one for one in singles if not label(spec, one).instances]
    tolerated = max(_MOST_INFEASIBLE, min(spec.max_dead_end_rate, _MOST_TOLERATED))
    if len(infeasible) > tolerated * len(drawn) and not _solvable_when_larger(spec, seed):
        raise spec.draws.infeasible(infeasible[0], "draws")


def _solvable_when_larger(spec: Spec, seed: int) -> bool:
    """A rule that refuses small routes may leave only the small draws without a solution."""
    if spec.problem.one_route:
        return False
    drawn = spec.draw(_USUAL_SAMPLE, _LARGER_CUSTOMERS, seed)
    rng = np.random.default_rng(seed)
    return any(_has_even_solution(spec, drawn.to_dict(index), rng) for index in range(len(drawn)))


def _has_even_solution(spec: Spec, instance: Instance, rng: np.random.Generator) -> bool:
    """Deal the customers to any number of routes, at random, and order each by its windows."""
    units, check = units_of(instance), spec.check_for(instance)
    windows = instance.get("time_windows")
    for count in [*range(1, len(units))] * _DEALS:
        dealt = [units[pick] for pick in rng.permutation(len(units))]
        hands = [dealt[first::count] for first in range(count)]
        if windows:
            hands = [sorted(hand, key=lambda unit: sum(windows[unit[0]])) for hand in hands]
        if not check([[0, *(node for unit in hand for node in unit)] for hand in hands]):
            return True
    return False
