"""Solutions of real size that owe nothing to the mask. One that blocks them is too strict."""

from collections.abc import Collection, Iterator

from masksynth.masks.judge.cases import Case
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.sizes import spread_sizes
from masksynth.masks.judge.strictness import Completeness, too_few
from masksynth.masks.judge.tree import Tour
from masksynth.masks.judge.walks import Answerer, walk
from masksynth.specs import Spec
from masksynth.specs.own_instances import metric
from masksynth.specs.unusual_instances import varied
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes

_GENERATED_BY_SIZE, _GENERATED_BETWEEN = {10: 48, 20: 32, 50: 16, 100: 4}, 4
_SEARCHED_CUSTOMERS = 300  # at each size, over as many instances as that takes
_NUDGE = 0.01  # of the usual one, which would leave no long tour with narrow windows clear of ties
# Short routes press on the limits harder than most solutions do, the more so among many customers.
_SEARCHED_LEEWAY = 2

Solved = list[tuple[Instances, Routes]]  # each a batch of one


class KnownSolutions:
    """A fixed sample: the generator's `routes`, or else a best-effort spec's by route search."""

    def __init__(self, spec: Spec, seed: int, free_units: Collection[str]) -> None:
        self._spec, found = spec, list(_generated(spec, seed))
        self.searched = spec.best_effort and not found
        self._batches: list[tuple[Instances, dict[int, Tour]]] = []
        for solved in _searched(spec, seed) if self.searched else found:
            if spec.min_completeness == 1:  # else the share is about the spec's usual draws
                first, routes = solved[0]
                unusual = varied(spec, first, seed, 1, free_units)
                solved += [(unusual.select([index]), routes) for index in range(1, len(unusual))]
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

    def allowed_by(self, mask: Answerer) -> Completeness:
        """The mean over the sizes of the share of their moves. It fails at the smallest size."""
        may_block, shares, worst = 1 - self._spec.min_completeness, [], None
        for instances, tours in self._batches:
            walks = walk(self._spec.problem, mask, instances, list(tours), list(tours.values()))
            moves = sum(len(tour) - 1 for tour in tours.values())
            shares.append(share := 1 - int(walks.blocked.sum()) / max(moves, 1))
            if share == min(shares) < 1:
                row, step = next((row, at) for row, at in enumerate(walks.first_blocked) if at)
                one, tour = instances.select([walks.owner[row]]), tours[walks.owner[row]]
                remark = too_few(self._spec, share, instances.customers, "of known solutions")
                worst = Case("too_strict", one, tour, step, remark)
                if 1 - share > may_block * (_SEARCHED_LEEWAY if self.searched else 1):
                    return Completeness(share, worst)
        mean = sum(shares) / len(shares) if shares else 1.0
        return Completeness(mean, worst if 1 - mean > may_block else None)


def _generated(spec: Spec, seed: int) -> Iterator[Solved]:
    counts = dict.fromkeys(spread_sizes(seed), _GENERATED_BETWEEN) | _GENERATED_BY_SIZE
    for customers, count in sorted(counts.items()):
        if not (solved := spec.draws.solved(count, customers, seed)):
            return
        yield solved


def _searched(spec: Spec, seed: int) -> Iterator[Solved]:
    from masksynth.masks.judge.route_search import searched_routes  # numba is slow to import

    for customers in sorted({20, 50, 100, *spread_sizes(seed)}):
        drawn, solved = spec.draw(_SEARCHED_CUSTOMERS // customers, customers, seed), []
        for index in range(len(drawn)):
            one = drawn.select([index])
            if routes := searched_routes(spec, one, seed):
                solved.append((one, routes))
            elif not solved and index:  # the rule is too hard for the search
                break
        if solved:
            yield solved


def _tour(oracle: Oracle, routes: list[list[int]]) -> Tour:
    tour = tuple(node for route in routes for node in route) or (0,)
    return tour if oracle.shape.finished(tour) else (*tour, 0)
