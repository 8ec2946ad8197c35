"""The property stage: Hypothesis draws instances and moves, and shrinks what fails."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import torch
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st

from masksynth.masks.judge import consistency
from masksynth.masks.judge.cases import Case, first_failure, valid_rows
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Tour
from masksynth.masks.judge.walks import Answerer, Walks, walk
from masksynth.sandbox import CandidateError
from masksynth.specs import Spec
from masksynth.specs.ties import doublings_left
from masksynth.specs.unusual_instances import clear_of_ties
from urs_core.instances.batch import Instances

MAX_CUSTOMERS = 12
_INSTANCES = 15  # in each example: a call to the mask costs the same for one row as for many
_SHRINK_EXAMPLES = 12  # after that, leaving customers out shrinks much faster
_MAX_DOUBLINGS = 10  # of a unit whose scale the checker may care about


@dataclass(frozen=True)
class Scenario:
    customers: int
    tiny: bool
    seed: int
    moves: tuple[int, ...]  # each picks among the moves that the mask allows
    doublings: int  # of the unit of distance, load or prize


def scenarios(spec: Spec) -> st.SearchStrategy[Scenario]:
    return st.builds(
        Scenario,
        customers=_integers(1 if spec.problem.depots else 2, MAX_CUSTOMERS),
        tiny=st.booleans(),
        seed=_integers(0, 2**16 - 1),
        moves=st.lists(_integers(0, 15), min_size=1, max_size=2 * MAX_CUSTOMERS).map(tuple),
        doublings=_integers(1, _MAX_DOUBLINGS),
    )


def _integers(low: int, high: int) -> st.SearchStrategy[int]:
    """Made of booleans, because `st.integers` borrows constants from every imported module.

    That takes a second, leaves a folder in the user's directory, and ties draws to what was
    imported, where a verdict should depend on the seed alone.
    """
    width = (high - low).bit_length()

    def number(bits: tuple[bool, ...]) -> int:
        value = sum(bit << place for place, bit in enumerate(reversed(bits)))
        return low + (value * (high - low + 1) >> width)

    return st.tuples(*[st.booleans()] * width).map(number)


class _Falsified(Exception):
    pass


def first_violation(
    spec: Spec, mask: Answerer, seed: int, examples: int, free_units: Collection[str]
) -> Case | None:
    """The simplest failing scenario's case. Raises CandidateError for an inconsistent mask."""
    outcomes: dict[Scenario, Case | CandidateError | None] = {}
    found: list[Case | CandidateError] = []
    shrinks_left = _SHRINK_EXAMPLES

    @seeded(seed)
    @settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
    )
    @given(scenarios(spec))
    def holds(scenario: Scenario) -> None:
        nonlocal shrinks_left
        # Each scenario runs once, so that even an erratic mask looks steady to Hypothesis.
        if scenario not in outcomes and shrinks_left:
            shrinks_left -= bool(found)
            outcomes[scenario] = _outcome(spec, mask, scenario, seed, free_units)
        if outcome := outcomes.get(scenario):
            found.append(outcome)
            raise _Falsified

    try:
        holds()
    except _Falsified:
        if isinstance(found[-1], CandidateError):
            raise found[-1] from None
        return found[-1]
    return None


def _outcome(
    spec: Spec, mask: Answerer, scenario: Scenario, seed: int, free_units: Collection[str]
) -> Case | CandidateError | None:
    try:
        return _check(spec, mask, replace(scenario, seed=scenario.seed + seed), free_units)
    except CandidateError as error:
        return error


def _check(
    spec: Spec, mask: Answerer, scenario: Scenario, free_units: Collection[str]
) -> Case | None:
    """Walk each instance and a twin that is renumbered or rescaled; then swap their tours."""
    drawn = spec.draw(_INSTANCES, scenario.customers, scenario.seed, scenario.tiny)
    originals, rng = clear_of_ties(spec, drawn), np.random.default_rng(scenario.seed)
    if not len(originals):
        return None
    twins = _Twins(spec, originals, scenario.doublings, free_units, rng)
    oracle, rows = Oracle(spec, twins.both), range(len(twins.both))
    starts = [(int(rng.choice(oracle.shape.starts())),) for _ in rows]
    choices = torch.tensor(scenario.moves) + torch.from_numpy(
        rng.integers(256, size=(len(rows), 1))
    )
    walks = walk(spec.problem, mask, twins.both, rows, starts, choices)
    consistency.check_row(spec.problem, mask, walks, int(rng.integers(len(rows))))
    if case := _own_failure(oracle, mask, walks, twins):
        return case
    return _swapped_failure(oracle, mask, walks, twins)


class _Twins:
    """Instances, then as many twins: each renumbered, or with one unit made finer."""

    def __init__(
        self,
        spec: Spec,
        originals: Instances,
        doublings: int,
        free_units: Collection[str],
        rng: np.random.Generator,
    ) -> None:
        count, problem = len(originals), spec.problem
        units = {field.unit for field in problem.fields.values()}
        other = next((unit for unit in ("load", "prize") if unit in units), "distance")
        changes = ["numbering", "distance", other]
        self.changes = [changes[index % len(changes)] for index in range(count)]
        most = {unit: doublings_left(originals, unit) for unit in free_units}
        self._factors = []
        for index, change in enumerate(self.changes):
            # Beyond the first few, factors are large whatever Hypothesis drew.
            top = most[change][index] if change in most else _MAX_DOUBLINGS
            large = top if index % 2 else int(rng.integers(top // 2, top + 1))
            self._factors.append(2 ** (doublings if index < len(changes) else large))
        fixed = originals.depots if problem.free_start else max(originals.depots, 1)
        order = np.tile(np.arange(originals.nodes), (count, 1))
        for row, change in zip(order, self.changes, strict=True):
            if change == "numbering":
                rng.shuffle(row[fixed:])
        twins = originals.take_nodes(torch.from_numpy(order))
        for unit in {"distance", other}:
            chosen = torch.tensor([change == unit for change in self.changes])
            twins = twins.rescale(unit, torch.where(chosen, torch.tensor(self._factors), 1))
        self.both = Instances.concatenate([originals, twins])
        self._numbers = [*order.argsort(1).tolist(), *order.tolist()]

    def other(self, row: int) -> int:
        return (row + len(self.changes)) % len(self.both)

    def translated(self, row: int, tour: Tour) -> Tour:
        """A tour of `row` in the numbers of its twin."""
        return tuple(self._numbers[row][node] for node in tour)

    def remark(self, row: int) -> str:
        index = row % len(self.changes)
        if (change := self.changes[index]) == "numbering":
            return "The mask's answers change when the customers are numbered differently."
        what = {"distance": "distances and times", "load": "loads", "prize": "prizes"}[change]
        return (
            f"The mask's answers change when all {what} are multiplied by {self._factors[index]}."
        )


def _own_failure(oracle: Oracle, mask: Answerer, walks: Walks, twins: _Twins) -> Case | None:
    """Valid, no dead end, terminates. A twin counts only where the checker treats both alike."""
    spec, count = oracle.spec, len(twins.changes)
    valid = valid_rows(oracle, walks)

    def on_twin(row: int) -> tuple[int, Tour]:
        return twins.other(row), twins.translated(row, walks.tours[row])

    suspects = [row for row in range(2 * count) if not valid[row]]
    alike = [row for row in suspects if row < count or oracle.violations(*on_twin(row))]
    if case := first_failure(oracle, mask, walks.only(alike), "invalid"):
        return case
    if spec.max_dead_end_rate:
        return None
    # A user's draws may have no solution at all, and then a dead end is nobody's fault.
    solvable = [
        row
        for row in suspects
        if oracle.surely_passes(*on_twin(twins.other(row)))
        or (not spec.problem.one_route and spec.draws.lone_trips_pass(twins.both.to_dict(row)))
    ]
    return first_failure(oracle, mask, walks.only(solvable), "dead_end")


def _swapped_failure(oracle: Oracle, mask: Answerer, walks: Walks, twins: _Twins) -> Case | None:
    """A solution that the mask allows on one twin must be allowed on the other, if it passes."""
    rows = range(len(twins.both))
    tours = [twins.translated(twins.other(row), walks.tours[twins.other(row)]) for row in rows]
    swapped = walk(oracle.spec.problem, mask, twins.both, rows, tours)
    for row in rows:
        if swapped.first_blocked[row] and (
            case := first_failure(oracle, mask, swapped.only([row]), "too_strict")
        ):
            return replace(case, remark=twins.remark(row))
    return None
