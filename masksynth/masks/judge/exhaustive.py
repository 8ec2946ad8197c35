"""The exhaustive stage: a mask's answers against the labelled moves."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from masksynth.masks.judge.cases import Case, first_failure
from masksynth.masks.judge.completions import plain_completion
from masksynth.masks.judge.deep_labels import deep_completion
from masksynth.masks.judge.labels import LabelledMoves, MoveGroup, most_customers
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Tour, tree_of
from masksynth.masks.judge.walks import Answerer, walk
from masksynth.specs import Spec
from urs_core.instances.batch import Instances

_CONTINUATIONS = 6
_MOVES_FOLLOWED = 400  # in each group, where wrong moves may end in dead ends


class LabelMatch:
    """What a mask answers in the labelled states, and how far that is right."""

    def __init__(self, spec: Spec, mask: Answerer, labels: LabelledMoves) -> None:
        self._spec, self._mask = spec, mask
        self._answers = {g: mask.at_prefixes(g.instances, g.owner, g.prefixes) for g in labels}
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
        allowed = {group: group.forbid & answer for group, answer in self._answers.items()}
        for group in _simplest_first(allowed):
            tolerant = self._spec.max_dead_end_rate > 0
            if case := self._consequence(group, allowed[group], tolerant):
                return self._forced_by(group, case) or case
        if self.completeness >= self._spec.min_completeness:
            return None
        blocked = {group: group.allow & ~answer for group, answer in self._answers.items()}
        group = _simplest_first(blocked)[0]
        return self._blocked(group, *next(_plainest_first(group, blocked[group])))

    def foreseeable_dead_end(self) -> Case | None:
        """The smallest wrongly allowed move in a state that has a right one."""
        allowed = {g: g.forbid & a & g.allow.any(1, True) for g, a in self._answers.items()}
        for group in _simplest_first(allowed)[:1]:
            case = self._consequence(group, allowed[group], tolerant=False)
            index, prefix, _ = next(_plainest_first(group, allowed[group]))
            here = (group.owner == index) & (group.prefixes == torch.tensor(prefix)).all(1)
            better = group.allow[here][0].nonzero()[:, 0].tolist()
            return case and replace(case, better=tuple(better))
        return None

    def _forced_by(self, group: MoveGroup, case: Case) -> Case | None:
        """A mask that falls back on the depot is wrong about the customer whom it blocks."""
        step, depots = group.prefixes.shape[1], group.instances.depots
        if case.tour[step] >= depots:
            return None
        answers = self._answers[group]
        stranded = (group.forbid & answers)[:, :depots].any(1) & ~answers[:, depots:].any(1)
        blocked = group.allow & ~answers & stranded[:, None]
        if not blocked.any():
            return None
        return self._blocked(group, *next(_plainest_first(group, blocked)))

    def _consequence(self, group: MoveGroup, wrong: Tensor, tolerant: bool) -> Case | None:
        """Follow wrongly allowed moves under the mask, to an invalid solution or a dead end."""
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
        """The case of a blocked move, with a solution that makes it."""
        one = group.instances.select([index])
        oracle, depots = Oracle(self._spec, one), range(one.depots)
        shape, starts = oracle.shape, [(*prefix, n) for n in (depots if node in depots else [node])]
        if len(shape.remaining(prefix)) <= most_customers(self._spec.problem, one.depots):
            tours = [tour for start in starts for tour in tree_of(shape, start).finished]
        elif deep := deep_completion(self._spec, one, starts[0]):
            tours = [deep]
        else:  # a single move, learnt from an earlier counterexample
            tours = [plain_completion(shape, oracle.instance(0), start) for start in starts]
        solution = next((tour for tour in tours if not oracle.violations(0, tour)), starts[0])
        return Case("too_strict", one, solution, len(prefix))


def _simplest_first(wrong: dict[MoveGroup, Tensor]) -> list[MoveGroup]:
    """The groups with wrong moves. Round numbers are worth a customer or two to a reader."""

    def effort(group: MoveGroup) -> tuple[float, int]:
        plainest = _awkwardness(group.instances)[group.owner[wrong[group].any(1)]].min()
        return group.instances.nodes + float(plainest), group.prefixes.shape[1]

    return sorted((group for group, moves in wrong.items() if moves.any()), key=effort)


def _plainest_first(group: MoveGroup, wrong: Tensor) -> Iterator[tuple[int, Tour, int]]:
    """The wrong moves as (instance, prefix, node)."""
    rows, nodes = wrong.nonzero().T
    order = _awkwardness(group.instances)[group.owner[rows]].argsort(stable=True)
    for move in order[:_MOVES_FOLLOWED].tolist():
        row = rows[move]
        yield int(group.owner[row]), tuple(group.prefixes[row].tolist()), int(nodes[move])


def _awkwardness(instances: Instances) -> Tensor:
    """[batch]: 0 for whole numbers, more for eighths, then any reals, most for minute or huge."""
    fields = [values.reshape(len(instances), -1) for values in instances.tensors.values()]
    values = torch.cat(fields, 1)
    minute = torch.stack([(f.abs().amax(1) < 0.1) & f.any(1) for f in fields]).any(0)
    extreme = minute | (values.abs().amax(1) > 1e4)
    return 0.4 * (values % 1).any(1) + 0.8 * (values % 0.125).any(1) + 1.0 * extreme
