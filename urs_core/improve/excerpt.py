"""Cutting a small instance out of a large one, quickly enough to do it for every route."""

from collections.abc import Sequence
from operator import itemgetter

from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem

FLEET_KEYS = ("max_vehicles", "max_vehicles_per_depot")


class Excerpts:
    """Instances of the same problem that hold some of one instance's nodes, and no fleet limit."""

    def __init__(self, problem: Problem, instance: Instance) -> None:
        self._instance = instance
        present = [field for field in problem.fields.values() if field.name in instance]
        self.node_keys = [field.name for field in present if field.axis == "node"]
        self._arc_keys = [field.name for field in present if field.axis == "arc"]
        self._partners = {
            field.name: dict(instance[field.name]) for field in present if field.axis == "pair"
        }
        self._whole = {
            key: value
            for key, value in instance.items()
            if not isinstance(value, list) and key not in FLEET_KEYS
        }

    def of(self, nodes: Sequence[int], depots: int) -> Instance:
        """`nodes`, at least two, renumbered in their order; the first `depots` are the depots."""
        pick = itemgetter(*nodes)
        excerpt = self._whole.copy()
        excerpt["depots"] = depots
        for key in self.node_keys:
            excerpt[key] = [*pick(self._instance[key])]
        for key in self._arc_keys:
            excerpt[key] = [[*pick(row)] for row in pick(self._instance[key])]
        for key, partner in self._partners.items():
            number = {node: index for index, node in enumerate(nodes)}
            excerpt[key] = [[number[a], number[partner[a]]] for a in nodes if a in partner]
        return excerpt
