"""Learning to build a given solution.

Its routes can be built in any order, and often in either direction. The policy picks among those,
so that it keeps the order that suits it, and any move that stays on the solution counts as right.
"""

import torch
from torch import Tensor

from urs_core.decoding.policy import Policy, exclusion
from urs_core.decoding.stepper import as_stepper
from urs_core.decoding.task import Task
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes
from urs_core.problem.problem import Problem
from urs_core.tours.rows import any_in_row, best_in_row
from urs_core.tours.state import Move, State


def imitation_loss(
    policy: Policy, task: Task, instances: Instances, solved: list[Routes], orders: int, seed: int
) -> Tensor:
    """The mean of −log P(a right move), over `orders` ways to build each instance's solution."""
    problem, device = task.problem, instances.device
    generator = torch.Generator(device).manual_seed(seed % 2**63)
    owner = torch.arange(len(instances), device=device).repeat_interleave(orders)
    anywhere = torch.randint(instances.nodes, owner.shape, generator=generator, device=device)
    state = State(problem, instances, owner, anywhere * problem.free_start)
    scorer = policy.begin(state, 1, generator)
    arcs, stepper, notes = _arcs(problem, instances, solved), as_stepper(task.mask), []
    with torch.no_grad():
        allowed = stepper.reset(state)[0]
        for step in range(state.max_moves):
            right = _right_moves(state, arcs) & allowed
            state.done |= ~any_in_row(right)  # as where the mask is stricter than the teacher
            if state.done.all():
                break
            observation = scorer.observe(state)
            notes.append([each.clone() for each in (*observation, allowed, right, ~state.done)])
            merit = exclusion(right)
            if right.sum(1).max() > 1:
                noise = torch.rand(right.shape, generator=generator, device=device)
                merit -= noise.clamp_(min=1e-20).log_().neg_().log_()
                # Construction forces every first move in turn, so that one is left to chance.
                merit += scorer.logits(observation, allowed) if step else 0
            move = Move(best_in_row(merit))
            state.advance(move)
            allowed = stepper.step(move)[0]
    if not notes:
        return torch.zeros((), device=device, requires_grad=True)
    by_row = (torch.stack(values, 1).flatten(0, 1) for values in zip(*notes, strict=True))
    *seen, allowed, right, counted = by_row
    log_p = scorer.logits(tuple(seen), allowed).log_softmax(1)
    return -((log_p + exclusion(right)).logsumexp(1) * counted).sum() / counted.sum()


def _arcs(problem: Problem, instances: Instances, solved: list[Routes]) -> Tensor:
    """The legs that build each solution at its cost, bool [batch, nodes, nodes]."""
    arcs = torch.zeros(len(instances), instances.nodes, instances.nodes, dtype=torch.bool)
    for own, routes in zip(arcs, solved, strict=True):
        starts = [node for route in routes for node in route]
        own[starts, [node for route in routes for node in (*route[1:], route[0])]] = True
    directed = problem.asymmetric or problem.has_windows or problem.open_routes
    if not (directed or problem.paired or problem.signed_demand):
        arcs = arcs | arcs.mT
    return arcs.to(instances.device)


def _right_moves(state: State, arcs: Tensor) -> Tensor:
    """On along the solution, or home where that leads nowhere new: bool [rows, nodes]."""
    right = state.leaving(arcs, state.current) & ~state.visited
    right[:, : state.depots] &= ~any_in_row(right[:, state.depots :])[:, None]
    return right
