"""The solutions that a generator knows. A mask that blocks one is too strict, at any size."""

from masksynth.judge.cases import Case
from masksynth.judge.oracle import Oracle
from masksynth.judge.tree import Tour
from masksynth.judge.walks import Answerer, walk
from masksynth.specs import Spec
from masksynth.specs.own_instances import metric
from urs_core.instances.batch import Instances

_INSTANCES_BY_SIZE = {10: 48, 20: 32, 50: 16, 100: 4}
_NUDGE = 0.01  # of the usual one, which would leave no long tour with narrow windows clear of ties


class KnownSolutions:
    """A fixed sample of them, which is empty unless the spec's generator returns `routes`."""

    def __init__(self, spec: Spec, seed: int) -> None:
        self._spec = spec
        self._batches: list[tuple[Instances, dict[int, Tour]]] = []
        for customers, count in _INSTANCES_BY_SIZE.items():
            if not (solved := spec.draws.solved(count, customers, seed)):
                break
            instances = metric(Instances.concatenate([one for one, _ in solved]))
            oracle = Oracle(spec, instances, _NUDGE)
            tours = {index: _tour(oracle, routes) for index, (_, routes) in enumerate(solved)}
            clear = {
                index: tour
                for index, tour in tours.items()
                if tour[0] in oracle.shape.starts() and oracle.surely_passes(index, tour)
            }
            self._batches += [(instances, clear)] if clear else []

    def __len__(self) -> int:
        return sum(len(tours) for _, tours in self._batches)

    def blocked_by(self, mask: Answerer) -> Case | None:
        """The smallest that is blocked, at a size where the mask is not complete enough."""
        for instances, tours in self._batches:
            walks = walk(self._spec.problem, mask, instances, list(tours), list(tours.values()))
            moves = sum(len(tour) - 1 for tour in tours.values())
            if 1 - int(walks.blocked.sum()) / max(moves, 1) >= self._spec.min_completeness:
                continue
            row, step = next((row, step) for row, step in enumerate(walks.first_blocked) if step)
            index = walks.owner[row]
            return Case("too_strict", instances.select([index]), tours[index], step)
        return None


def _tour(oracle: Oracle, routes: list[list[int]]) -> Tour:
    tour = tuple(node for route in routes for node in route) or (0,)
    return tour if oracle.shape.finished(tour) else (*tour, 0)
