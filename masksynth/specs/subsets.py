"""Instances with only some of their customers."""

from collections.abc import Container

import torch

from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance


def units_of(instance: Instance, places: Container[int] = ()) -> list[list[int]]:
    """The customers in groups that stay or go together: pairs, or else each alone."""
    if "pairs" in instance:
        return [list(pair) for pair in instance["pairs"]]
    nodes = range(instance["depots"], len(instance["distance_matrix"]))
    return [[node] for node in nodes if node not in places]


def with_customers(one: Instances, choices: list[list[int]]) -> Instances:
    """From a batch of one, an instance for each list of customers, numbered in that order."""
    return one.take_nodes(torch.tensor([[*range(one.depots), *kept] for kept in choices]))


def units_in(one: Instances) -> list[list[int]]:
    """`units_of` for a batch of one, in the batch's own numbers."""
    if "pairs" in one:
        return list(one["pairs"][0].tolist())
    return [[node] for node in range(one.depots, one.nodes)]
