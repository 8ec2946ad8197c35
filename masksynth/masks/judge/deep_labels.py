"""Labels at seven and eight customers, where checking every solution would take minutes.

Routes are checked once and combined. That the checker judges them one by one is tested on each
instance: it must pass a whole solution for every move that is labelled right, and agree about
random solutions. If it ever does not, there are no deep labels.
"""

from collections import defaultdict

import numpy as np
import torch

from masksynth.errors import InputError
from masksynth.masks.judge.labels import LabelledMoves, MoveGroup
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.progress import LabellingProgress
from masksynth.masks.judge.route_table import MOST_ROUTES, RouteTable, TooManyRoutes
from masksynth.masks.judge.tree import Tour
from masksynth.specs import Spec
from masksynth.specs.subsets import units_of
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem

MOST_CUSTOMERS = 8
_INSTANCES = 24  # of each size, at most
_ROUTES = 30_000  # tried at each size, after which no further instance is begun
_PATIENCE = 6  # times as many while no instance has had a solution, as under a large minimum size
_WALKS, _RANDOM_SOLUTIONS = 16, 60  # of each instance
_STRAYING = 0.3  # the share of states that are also followed one wrong move further

OpenMoves = tuple[set[int], set[int]]  # those that surely can be completed, and those that may


class _RoutesAreTied(Exception):
    """The checker's word on a solution is not its word on each route."""


def goes_deep(problem: Problem) -> bool:
    return not (problem.chooses_depot or problem.optional_customers or problem.free_start)


def label_deeply(spec: Spec, seed: int) -> LabelledMoves:
    """Sampled states of tiny draws with seven and eight customers, or none if that is unsound."""
    if not goes_deep(spec.problem):
        return LabelledMoves()
    sizes = sorted({spec.problem.whole_requests(MOST_CUSTOMERS - 1), MOST_CUSTOMERS})
    progress, rng = (
        LabellingProgress(spec.checker, _ROUTES * len(sizes)),
        np.random.default_rng(seed),
    )
    try:
        batches = (spec.draw(_INSTANCES, size, seed, tiny=True) for size in sizes)
        return sum((_labelled(spec, batch, rng, progress) for batch in batches), LabelledMoves())
    except (_RoutesAreTied, InputError):  # a checker may also fail on a part of a solution
        return LabelledMoves()


def deep_completion(spec: Spec, one: Instances, tour: Tour) -> Tour | None:
    """A tour that begins with `tour` and is likely to pass, in an instance of deep labels."""
    if one.customers > MOST_CUSTOMERS or not goes_deep(spec.problem):
        return None
    oracle = Oracle(spec, one)
    try:
        return RouteTable(oracle, oracle.instance(0)).completion(tour)
    except (TooManyRoutes, InputError):
        return None


def _labelled(
    spec: Spec, instances: Instances, rng: np.random.Generator, progress: LabellingProgress
) -> LabelledMoves:
    oracle, tried, rejections, solvable = Oracle(spec, instances), 0, 0, 0
    by_length: dict[int, list[tuple[int, Tour, OpenMoves]]] = defaultdict(list)
    for index in range(len(instances)):
        if tried >= (_ROUTES if solvable else _PATIENCE * _ROUTES):
            break
        try:
            tables = [RouteTable(oracle, version) for version in oracle.versions(index)]
        except TooManyRoutes:
            tried += MOST_ROUTES
            continue
        tried += (work := sum(table.tried for table in tables))
        progress.advance(work)
        _compare_random_solutions(oracle, index, tables[0], rng)
        states = _sampled_states(oracle, index, tables, rng)
        rejections, solvable = rejections + tables[0].user_rejections, solvable + bool(states)
        for tour, moves in states.items():
            by_length[len(tour)].append((index, tour, moves))
    groups = (_group(spec.problem, instances, rows) for _, rows in sorted(by_length.items()))
    return LabelledMoves(tuple(groups), solvable, rejections)


def _sampled_states(
    oracle: Oracle, index: int, tables: list[RouteTable], rng: np.random.Generator
) -> dict[Tour, OpenMoves]:
    shape, states = oracle.shape, dict[Tour, OpenMoves]()
    solutions: set[Tour] = set()

    def moves_at(tour: Tour) -> OpenMoves:
        found = {node: [t.completion((*tour, node)) for t in tables] for node in shape.moves(tour)}
        solutions.update(each[0] for each in found.values() if each[0])
        surely = {node for node, each in found.items() if all(each)}
        return surely, {node for node, each in found.items() if any(each)}

    for _ in range(_WALKS if all(table.completion((0,)) for table in tables) else 0):
        tour: Tour = (0,)
        while not shape.finished(tour):
            surely, maybe = states[tour] = states.get(tour) or moves_at(tour)
            wrong = [n for n in shape.moves(tour) if n not in maybe]
            if oracle.spec.max_dead_end_rate and wrong and rng.random() < _STRAYING:
                astray = (*tour, int(rng.choice(wrong)))
                states |= {} if shape.finished(astray) else {astray: (set(), set())}
            if not surely:
                break
            tour = (*tour, int(rng.choice(sorted(surely))))
    if any(oracle.violations(index, solution) for solution in solutions):
        raise _RoutesAreTied
    return states


def _compare_random_solutions(
    oracle: Oracle, index: int, table: RouteTable, rng: np.random.Generator
) -> None:
    units = [unit for unit in units_of(oracle.instance(index)) if unit != [0]]
    for _ in range(_RANDOM_SOLUTIONS):
        breaks = rng.random(len(units)) < (0 if oracle.shape.one_route else rng.random())
        tour = [0]
        for place, pick in enumerate(rng.permutation(len(units))):
            tour += [0, *units[pick]] if place and breaks[place] else units[pick]
        each_passes = all(tuple(r) in table.routes for r in oracle.shape.routes(tuple(tour)))
        if each_passes == bool(oracle.violations(index, tuple(tour))):
            raise _RoutesAreTied


def _group(
    problem: Problem, instances: Instances, rows: list[tuple[int, Tour, OpenMoves]]
) -> MoveGroup:
    nodes = range(instances.nodes)
    return MoveGroup(
        problem,
        instances,
        owner=torch.tensor([index for index, _, _ in rows]),
        prefixes=torch.tensor([tour for _, tour, _ in rows]),
        allow=torch.tensor([[node in surely for node in nodes] for _, _, (surely, _) in rows]),
        forbid=torch.tensor([[node not in maybe for node in nodes] for _, _, (_, maybe) in rows]),
    )
