"""Making a failure small: leave customers out for as long as the mask still fails."""

from dataclasses import replace

from masksynth.masks.judge.cases import Case, first_failure
from masksynth.masks.judge.completions import plain_completion
from masksynth.masks.judge.exhaustive import LabelMatch
from masksynth.masks.judge.labels import LabelledMoves, label, label_one_move, most_customers
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Shape, Tour
from masksynth.masks.judge.walks import Answerer, walk
from masksynth.specs import Spec
from masksynth.specs.subsets import units_in, with_customers
from urs_core.instances.batch import Instances

_MAX_ROUNDS = 30
_MAX_TRIALS = 32  # in one round
_ENUMERATED_TAIL = 4  # the last customers of a large case, whose every order is labelled


def explain(spec: Spec, mask: Answerer, case: Case) -> tuple[Case, LabelledMoves]:
    """The smallest form of a failure that can be found, and the labels that it teaches."""
    small = _shrunk(spec, mask, case)
    labels = _labels_around(spec, small)
    if not spec.best_effort and (pinpointed := LabelMatch(spec, mask, labels).failure()):
        small = pinpointed
    elif case.kind == "dead_end" and not labels.instances and not spec.draws.always_feasible:
        small = case  # leaving customers out may have made the instance itself infeasible
    elif case.kind == "invalid" and small.step is None:
        small = _with_first_fault(spec, small)
    return replace(small, remark=case.remark), labels


def _with_first_fault(spec: Spec, case: Case) -> Case:
    """Point at the move after which finishing in the plainest way no longer passes."""
    oracle = Oracle(spec, case.instance)
    for step in range(len(case.tour)):
        tour = plain_completion(oracle.shape, oracle.instance(0), case.tour[: step + 1])
        if oracle.violations(0, tour):
            return replace(case, tour=tour, step=step) if step else case
    return case


def _labels_around(spec: Spec, case: Case) -> LabelledMoves:
    shape, tour = Shape.of(spec.problem, case.instance), case.tour
    enumerable = most_customers(spec.problem, shape.depots)
    if case.instance.customers <= enumerable:
        return label(spec, case.instance)
    labels = LabelledMoves()
    if case.kind == "too_strict" and case.step:
        prefix, node = tour[: case.step], tour[case.step]
        node = shape.last_route(prefix)[0] if node < shape.depots else node
        labels = label_one_move(spec.problem, case.instance, prefix, node)
    roots = (tour[:end] for end in range(1, shape.first_malformed(tour) or len(tour) + 1))
    tail = min(_ENUMERATED_TAIL, enumerable)
    root = next((r for r in roots if len(shape.remaining(r)) <= tail), None)
    return labels + label(spec, case.instance, root) if root else labels


def _shrunk(spec: Spec, mask: Answerer, case: Case) -> Case:
    drop = case.instance.customers
    for _ in range(_MAX_ROUNDS):
        units = in_tour_order(case.instance, case.tour)
        least = 1 if case.instance.depots else 2
        drop = min(drop, len(units) - least, (3 * len(units) + 3) // 4)
        if drop < 1:
            break
        if smaller := _without_some(spec, mask, case, units, drop):
            case = smaller
        else:
            drop //= 2
    return case


def in_tour_order(one: Instances, tour: Tour) -> list[list[int]]:
    """The customers or pairs of a batch of one. Those that the tour leaves out come last."""
    place = {node: step for step, node in enumerate(tour)}
    return sorted(units_in(one), key=lambda unit: place.get(unit[0], len(tour)))


def _without_some(
    spec: Spec, mask: Answerer, case: Case, units: list[list[int]], drop: int
) -> Case | None:
    """Try leaving out `drop` successive units, from several places round the tour, in one batch."""
    stride, circle = -(-len(units) // _MAX_TRIALS), units + units
    choices = [
        sorted(node for unit in circle[start + drop : start + len(units)] for node in unit)
        for start in range(0, len(units), stride)
    ]
    shape = Shape.of(spec.problem, case.instance)
    trials = [(kept, tour) for kept in choices if (tour := restricted(shape, case.tour, kept))]
    if not trials:
        return None
    instances = with_customers(case.instance, [kept for kept, _ in trials])
    walks = walk(spec.problem, mask, instances, range(len(trials)), [tour for _, tour in trials])
    return first_failure(Oracle(spec, instances), mask, walks, case.kind)


def restricted(shape: Shape, tour: Tour, kept: list[int]) -> Tour | None:
    """The tour in the numbers of the smaller instance, without the routes that became empty."""
    numbers = {node: new for new, node in enumerate([*range(shape.depots), *kept])}
    smaller = replace(shape, nodes=len(numbers))
    result: list[int] = []
    for step, node in enumerate(tour):
        emptied = step and node < shape.depots <= tour[step - 1] and result[-1] < shape.depots
        if emptied and not shape.one_route:
            result[-1] = node
        elif node in numbers:
            result.append(numbers[node])
    while len(result) > 1 and not smaller.remaining(tuple(result[:-1])):
        result.pop()  # a tour ends with its last customer
    return tuple(result) if result and result[0] in smaller.starts() else None
