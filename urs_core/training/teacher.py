"""The compiled search as a teacher: its routes, in the many orders that build them."""

import random
from dataclasses import replace

import torch

from urs_core.improve.effort import Effort
from urs_core.improve.modelling import MODELLED_CONSTRAINTS, model_of
from urs_core.improve.plans import routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes
from urs_core.policies.geometry import SYMMETRIES, mirrored
from urs_core.problem.problem import Problem


def can_teach(problem: Problem) -> bool:
    """Whether the search knows the whole problem without a checker, and routes have one home."""
    known = MODELLED_CONSTRAINTS.issuperset(problem.names) and not problem.custom
    return known and not (problem.chooses_depot or problem.two_costs)


def solutions(problem: Problem, instances: Instances, iterations: int) -> list[Routes]:
    """The routes of each instance after `iterations` for each customer, or none."""
    found = []
    for index in range(len(instances)):
        model = model_of(problem, instances.to_dict(index))
        search = Search(model, Rules(), Effort(iterations=iterations * instances.customers))
        search.run([])
        found.append(routes_of(model, search.best.plan) if search.best else [])
    return found


def turned(instances: Instances, rng: random.Random) -> Instances:
    """The same instances under one symmetry of the square."""
    if "coordinates" not in instances:
        return instances
    symmetry = torch.tensor([rng.randrange(SYMMETRIES)], device=instances.device)
    points = mirrored(instances["coordinates"], symmetry)[:, :, 0]
    return replace(instances, tensors={**instances.tensors, "coordinates": points})
