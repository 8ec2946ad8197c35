"""Testing masks in your own pytest suite: one call, and Hypothesis strategies for more."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from hypothesis import assume
from hypothesis import strategies as st
from torch import Tensor

from masksynth.formats.text import read_text
from masksynth.masks.judge import Judge, Verdict
from masksynth.masks.judge.labels import label, most_customers
from masksynth.masks.judge.local import LocalMask, MaskFunction
from masksynth.sandbox import CandidateError
from masksynth.specs import Spec, load_spec
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance, Route
from urs_core.problem.problem import Problem
from urs_core.tours.padded import to_routes

__all__ = ["ReachableState", "check_mask", "instances", "reachable_states"]

_SEEDS = st.integers(0, 2**31 - 1)


def check_mask(
    spec: str | Path | Spec,
    mask: MaskFunction | str | Path,
    *,
    seed: int = 0,
    examples: int = 30,
) -> Verdict:
    """Judge a mask in full, and raise AssertionError with a counterexample unless it is accepted.

    A function or a module runs in this process, so a debugger and coverage see it. A function's
    `initial_state` and `update_state` are its attributes, or else stand in its module. Source text,
    or the path of a .py file, runs in the sandbox. `examples` is how many batches Hypothesis draws.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    judge = Judge(load_spec(spec), seed=seed)
    if not isinstance(mask, str | Path):
        try:
            verdict = judge.judge_loaded(LocalMask(judge.spec.problem, mask), examples)
        except CandidateError as error:
            verdict = Verdict(verdict=error.verdict, counterexample=error.message)
    else:
        is_file = isinstance(mask, Path) or ("\n" not in mask and mask.endswith(".py"))
        verdict = judge.judge(read_text(mask) if is_file else str(mask), examples)
    if not verdict.accepted:
        raise AssertionError(f"{verdict.verdict} on {judge.spec.name}:\n{verdict.counterexample}")
    return verdict


def instances(spec: str | Path | Spec, max_customers: int = 20) -> st.SearchStrategy[Instance]:
    """Instances as the checker sees them. They shrink towards fewer customers."""
    return _batches_of_one(load_spec(spec), max_customers).map(lambda one: one.to_dict(0))


@dataclass(frozen=True)
class ReachableState:
    """The start of a feasible solution, with the checker's word on each next node.

    A node in neither set is a near tie, or a depot that is not this route's. `vehicles` has the
    kind of each route of the tour, if the instance lists vehicles.
    """

    instance: Instance
    tour: list[int]
    allowed: frozenset[int]
    forbidden: frozenset[int]
    problem: Problem = field(repr=False)
    vehicles: tuple[int, ...] = ()

    def ask(self, mask: MaskFunction) -> frozenset[int]:
        """The nodes that a mask function allows here."""
        one, owner = self.problem.stack([self.instance]), torch.zeros(1, dtype=torch.long)
        tour = self.tour
        if one.kinds:
            driven = zip(to_routes(tour, one.kinds.depots, False), self.vehicles, strict=True)
            routes = one.kinds.batch_routes(Route(*each) for each in driven)
            tour = [node for route in routes for node in route]
        answer = LocalMask(self.problem, mask).at_prefixes(one, owner, torch.tensor([tour]))
        return _nodes(one, answer[0])


def reachable_states(spec: str | Path | Spec) -> st.SearchStrategy[ReachableState]:
    """States of instances small enough to enumerate. They shrink towards short tours."""
    loaded = load_spec(spec)
    batches = _batches_of_one(loaded, most_customers(loaded.problem, loaded.problem.depots))

    @st.composite
    def states(draw: st.DrawFn) -> ReachableState:
        one = draw(batches)
        rows = [(group, row) for group in label(loaded, one) for row in range(len(group.owner))]
        assume(rows)
        group, row = rows[draw(st.integers(0, len(rows) - 1))]
        allowed, forbidden = _nodes(one, group.allow[row]), _nodes(one, group.forbid[row])
        stops = group.prefixes[row].tolist()
        vehicles = tuple(node for node in stops if one.kinds and node < one.depots)
        tour = one.plain_nodes(stops)
        return ReachableState(one.to_dict(0), tour, allowed, forbidden, loaded.problem, vehicles)

    return states()


def _batches_of_one(spec: Spec, max_customers: int) -> st.SearchStrategy[Instances]:
    least = 2 if spec.problem.paired or not spec.problem.depots else 1
    if max_customers < least:
        raise ValueError(f"max_customers must be at least {least} for {spec.name}")
    sizes = range(least, max_customers + 1, spec.problem.request_size)

    def drawn(customers: int, seed: int, usual: bool) -> Instances:
        tiny = customers <= most_customers(spec.problem) and not usual
        return spec.draw(1, customers, seed, tiny)

    return st.builds(drawn, st.sampled_from(sizes), _SEEDS, st.sampled_from([False, False, True]))


def _nodes(one: Instances, flags: Tensor) -> frozenset[int]:
    return frozenset(one.plain_nodes(flags.nonzero()[:, 0].tolist()))
