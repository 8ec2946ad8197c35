"""Which moves can still be completed, from the checkers' word on every solution."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.progress import LabellingProgress
from masksynth.masks.judge.tree import Flags, Shape, Tour, Tree, look_up, tree_of
from masksynth.specs import Spec
from urs_core.decoding.shown import shown_arguments
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import State

STATES_PER_INSTANCE = 220  # every state of four customers and one depot
_INSTANCES_BY_SIZE = {1: 32, 2: 96, 3: 112, 4: 40, 5: 10, 6: 3}
_PAIRED_INSTANCES_BY_SIZE = {2: 48, 4: 96, 6: 10}


@dataclass(frozen=True, eq=False)
class MoveGroup:
    """States with as many nodes and steps as each other. A move may have neither label."""

    problem: Problem
    instances: Instances
    owner: Tensor  # long [rows]
    prefixes: Tensor  # long [rows, steps]
    allow: Tensor  # bool [rows, nodes]: some feasible solution goes on this way
    forbid: Tensor  # bool [rows, nodes]: none does

    def arguments(self, names: Iterable[str]) -> dict[str, Tensor | int]:
        """What a mask that names these arguments is given in these states."""
        names = list(names)
        state = State.at_prefixes(self.problem, self.instances, self.owner, self.prefixes, names)
        return shown_arguments(state, names)

    def as_shown(self, moves: Tensor) -> Tensor:
        """`allow` or `forbid` with a column for each node that a mask sees."""
        copies = 1 + self.instances.nodes - self.instances.shown_nodes
        return torch.cat([moves[:, :copies].any(1, keepdim=True), moves[:, copies:]], 1)


@dataclass(frozen=True, eq=False)
class LabelledMoves:
    """Groups of labelled states, and counts of what was enumerated to label them."""

    groups: tuple[MoveGroup, ...] = ()
    instances: int = 0  # those that have a solution
    user_rejections: int = 0

    def __iter__(self) -> Iterator[MoveGroup]:
        return iter(self.groups)

    def __add__(self, other: "LabelledMoves") -> "LabelledMoves":
        return LabelledMoves(
            self.groups + other.groups,
            self.instances + other.instances,
            self.user_rejections + other.user_rejections,
        )

    @property
    def most_customers(self) -> int:
        return max((group.instances.customers for group in self), default=0)

    @property
    def moves(self) -> int:
        return sum(int((group.allow | group.forbid).sum()) for group in self)


def most_customers(problem: Problem, depots: int = 1) -> int:
    """The size up to which every solution is enumerated. Tiny draws have at most three depots."""
    if problem.chooses_depot:
        return 4 if depots <= 3 else 3 if depots <= 10 else 2
    return 6 if problem.one_route or problem.paired else 5


def label_tiny_draws(spec: Spec, seed: int, share: float = 1) -> LabelledMoves:
    """Draw tiny instances of each size and label them. `share` scales how many."""
    problem = spec.problem
    counts = _PAIRED_INSTANCES_BY_SIZE if problem.paired else _INSTANCES_BY_SIZE
    share *= 1.5 if problem.custom and not spec.looks_ahead else 1  # those get deep labels instead
    batches = [
        spec.draw(max(2, round(count * share)), customers, seed, tiny=True)
        for customers, count in counts.items()
        if (problem.depots or customers > 1) and customers <= most_customers(problem)
    ]
    solutions = sum(len(b) * len(tree_of(Shape.of(problem, b)).finished) for b in batches)
    progress = LabellingProgress(spec.checker, solutions).advance
    return sum((label(spec, b, seed=seed, progress=progress) for b in batches), LabelledMoves())


def label(
    spec: Spec,
    instances: Instances,
    root: Tour = (),
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> LabelledMoves:
    """Label the states from `root` on, by enumerating every way to finish it."""
    oracle = Oracle(spec, instances)
    tree = tree_of(oracle.shape, root)
    surely, maybe = (tree.completable(flags) for flags in oracle.feasibility(tree, progress))
    asked = _asked(tree, surely, maybe, may_stray=spec.max_dead_end_rate > 0)
    asked = _thinned(tree, asked, np.random.default_rng(seed))
    groups = []
    for depth, level in enumerate(tree.levels[:-1]):
        owner, prefix = asked[depth].nonzero()
        if len(owner):
            prefixes, children = level.array[prefix], level.children[prefix]
            allow = _of_children(surely[depth + 1], owner, children)
            forbid = ~_of_children(maybe[depth + 1], owner, children)
            _keep_own_depot(tree.shape, prefixes, allow, forbid)
            tensors = map(torch.from_numpy, (owner, prefixes, allow, forbid))
            groups.append(MoveGroup(spec.problem, instances, *tensors))
    return LabelledMoves(tuple(groups), int(surely[0].sum()), oracle.user_rejections)


def label_one_move(problem: Problem, one: Instances, prefix: Tour, node: int) -> LabelledMoves:
    """A move that a known solution makes, in an instance too large to enumerate."""
    allow = (torch.arange(one.nodes) == node)[None]
    owner, prefixes = torch.zeros(1, dtype=torch.long), torch.tensor([prefix])
    return LabelledMoves((MoveGroup(problem, one, owner, prefixes, allow, allow & False),))


def _asked(tree: Tree, surely: list[Flags], maybe: list[Flags], may_stray: bool) -> list[Flags]:
    """Per level [instances, prefixes]: the states in which a right mask is asked."""
    asked = []
    for depth, level in enumerate(tree.levels):
        if not level.tours[0]:
            asked.append(np.zeros_like(surely[depth]))
            continue
        reached = surely[depth]
        if tree.shape.depots > 1 and depth:
            # Once a route may end, the decoder asks at every depot, also where none can begin.
            above = tree.levels[depth - 1].children[:, : tree.shape.depots]
            may_end = np.asarray(look_up(surely[depth], above).any(-1))[:, level.parent]
            reached = reached | (may_end & (level.array[:, -1] < tree.shape.depots) & ~maybe[depth])
        if may_stray and depth:
            # A best-effort mask gets here too, and some of its rules apply nowhere else: no
            # customer is ever out of reach in a state that can still be completed.
            reached = reached | (surely[depth - 1][:, level.parent] & ~maybe[depth])
        asked.append(reached & (level.leaf < 0))
    return asked


def _thinned(tree: Tree, asked: list[Flags], rng: np.random.Generator) -> list[Flags]:
    """Cap each instance's states, keeping first one for every different current route."""
    flags, situations = np.concatenate(asked, 1), np.concatenate(tree.situations)
    for row in flags:
        states = rng.permutation(row.nonzero()[0])
        if len(states) > STATES_PER_INSTANCE:
            repeats = np.ones(len(states), dtype=bool)
            repeats[np.unique(situations[states], return_index=True)[1]] = False
            row[states[np.argsort(repeats, kind="stable")[STATES_PER_INSTANCE:]]] = False
    return np.split(flags, np.cumsum([level.shape[1] for level in asked])[:-1], axis=1)


def _of_children(completable: Flags, owner: np.ndarray, children: np.ndarray) -> Flags:
    return completable[owner[:, None], children] & (children >= 0)


def _keep_own_depot(shape: Shape, prefixes: np.ndarray, allow: Flags, forbid: Flags) -> None:
    """A mask answers only for the route's own depot, which stands for ending the route."""
    if shape.depots > 1:
        starts = (np.arange(prefixes.shape[1]) * (prefixes < shape.depots)).max(1, keepdims=True)
        own = np.arange(shape.depots) == np.take_along_axis(prefixes, starts, 1)
        allow[:, : shape.depots] = own & allow[:, : shape.depots].any(1, keepdims=True)
        forbid[:, : shape.depots] = own & forbid[:, : shape.depots].all(1, keepdims=True)
