"""The exhaustive stage: a mask's answers against the labelled moves."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from masksynth.judge.cases import Case, first_failure
from masksynth.judge.labels import LabelledMoves, MoveGroup
from masksynth.judge.oracle import Oracle
from masksynth.judge.tree import Tour, tree_of
from masksynth.judge.walks import Answerer, walk
from masksynth.specs import Spec
from masksynth.ties import can_round

_CONTINUATIONS = 6
_MOVES_FOLLOWED = 400  # in each group, where wrong moves may end in dead ends


class Comparison:
    """What a mask answers in the labelled states, and how far that is right."""

    def __init__(self, spec: Spec, mask: Answerer, labels: LabelledMoves) -> None:
        self._spec, self._mask = spec, mask
        self._answers = {g: mask.at_prefixes(g.instances, g.owner, g.prefixes) for g in labels}
        self._smallest_first = sorted(
            labels, key=lambda g: (g.instances.nodes, g.prefixes.shape[1])
        )
        wrongly_blocked = sum(int((g.allow & ~a).sum()) for g, a in self._answers.items())
        wrongly_allowed = sum(int((g.forbid & a).sum()) for g, a in self._answers.items())
        completable = sum(int(group.allow.sum()) for group in labels)
        self.completeness = 1 - wrongly_blocked / max(completable, 1)
        self.right_moves = 1 - (wrongly_blocked + wrongly_allowed) / max(labels.moves, 1)

    def digest(self, labels: LabelledMoves) -> str:
        """A hash of the answers that count in these of the compared labels."""
        digest = hashlib.sha256()
        for group in labels:
            digest.update(np.packbits(self._answers[group][group.allow | group.forbid]).tobytes())
        return digest.hexdigest()

    def failure(self) -> Case | None:
        """The smallest failure that the spec does not tolerate, wrongly allowed moves first."""
        for group in self._smallest_first:
            wrong = group.forbid & self._answers[group]
            if wrong.any() and (case := self._consequence(group, wrong)):
                return case
        if self.completeness < self._spec.min_completeness:
            for group in self._smallest_first:
                wrong = group.allow & ~self._answers[group]
                if wrong.any():
                    return self._blocked(group, *next(_plainest_first(group, wrong)))
        return None

    def _consequence(self, group: MoveGroup, wrong: Tensor) -> Case | None:
        """Follow wrongly allowed moves under the mask, to an invalid solution or a dead end."""
        tolerant = self._spec.max_dead_end_rate > 0
        moves = list(_plainest_first(group, wrong))
        moves = moves[:_MOVES_FOLLOWED] if tolerant else moves[:1] * _CONTINUATIONS
        owner = [index for index, _, _ in moves]
        scripts = [(*prefix, node) for _, prefix, node in moves]
        choices = torch.from_numpy(np.random.default_rng(0).integers(1000, size=(len(moves), 16)))
        walks = walk(self._spec.problem, self._mask, group.instances, owner, scripts, choices)
        oracle, step = Oracle(self._spec, group.instances), group.prefixes.shape[1]
        if tolerant:
            return first_failure(oracle, self._mask, walks, "invalid")
        one, shape = group.instances.select(owner[:1]), oracle.shape
        if shape.first_malformed(scripts[0]):
            return Case("invalid", one, scripts[0], step)
        # The labels already say that no tour from here on is feasible.
        tour = min(walks.tours, key=lambda tour: (not shape.finished(tour), len(tour)))
        stuck = not shape.finished(tour) and walks.stuck(walks.tours.index(tour))
        return Case("dead_end" if stuck else "invalid", one, tour, step)

    def _blocked(self, group: MoveGroup, index: int, prefix: Tour, node: int) -> Case:
        one = group.instances.select([index])
        case = Case("too_strict", one, (*prefix, node), len(prefix))
        oracle = Oracle(self._spec, one)
        if len(oracle.shape.remaining(prefix)) > 6:  # a single move, from an earlier counterexample
            return case
        depots = range(one.depots)
        nodes = depots if node in depots else [node]
        tours = (tour for n in nodes for tour in tree_of(oracle.shape, (*prefix, n)).finished)
        return replace(
            case, tour=next((t for t in tours if not oracle.violations(0, t)), case.tour)
        )


def _plainest_first(group: MoveGroup, wrong: Tensor) -> Iterator[tuple[int, Tour, int]]:
    """The wrong moves as (instance, prefix, node), those with the roundest numbers first."""
    instances = group.instances
    fractions = sum(
        (values % 1 != 0).reshape(len(instances), -1).sum(1)
        for values in instances.tensors.values()
    )
    awkwardness = fractions + 1000 * can_round(instances)
    rows, nodes = wrong.nonzero().T
    for move in awkwardness[group.owner[rows]].argsort(stable=True)[:_MOVES_FOLLOWED].tolist():
        row = rows[move]
        yield int(group.owner[row]), tuple(group.prefixes[row].tolist()), int(nodes[move])
