"""A few good plans that differ, and the crossing of two of them."""

import random
from itertools import pairwise

from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.worker import Found


class PlanPool:
    def __init__(self, model: Model, size: int, chance: random.Random) -> None:
        self.members: list[Found] = []
        self._model, self._size, self._chance = model, size, chance
        self._arcs: list[set[tuple[int, int]]] = []

    def admit(self, found: Found, spacing: float) -> None:
        """Let a plan in. Of those that differ in at most `spacing` of their arcs, one stays."""
        arcs = self._arcs_of(found.plan)
        alike = [i for i, own in enumerate(self._arcs) if len(arcs - own) <= spacing * len(arcs)]
        if any(self.members[index][:2] <= found[:2] for index in alike):
            return
        self.members.append(found)
        self._arcs.append(arcs)
        if not alike and len(self.members) > self._size:
            alike = [max(range(len(self.members)), key=lambda index: self.members[index][:2])]
        for index in reversed(alike):
            del self.members[index], self._arcs[index]

    def child(self) -> Plan:
        """Some neighbouring routes of one member in place of another's. It may miss customers."""
        chance, distances = self._chance, self._model.distances
        first = min(chance.choices(self.members, k=2))
        second = chance.choice([each for each in self.members if each is not first] or [first])
        host, donor = (each.plan for each in chance.sample([first, second], 2))
        if not donor:
            return host
        away = distances[chance.choice(self._model.customers)].tolist().__getitem__
        nearest = sorted(donor, key=lambda day: sum(map(away, day.nodes[1:])) / len(day.nodes[1:]))
        given = nearest[: chance.randint(1, (len(donor) + 1) // 2)]
        taken = {node for day in given for node in day.nodes if node >= self._model.depots}
        by_overlap = sorted(host, key=lambda d: -len(taken.intersection(d.nodes)) / len(d.nodes))
        rest = [
            Day(day.kind, [node for node in day.nodes if node not in taken])
            for day in by_overlap[len(given) :]
        ]
        return given + [day for day in rest if max(day.nodes) >= self._model.depots]

    def _arcs_of(self, plan: Plan) -> set[tuple[int, int]]:
        arcs = {arc for day in plan for arc in pairwise([*day.nodes, day.nodes[0]])}
        return {(min(arc), max(arc)) for arc in arcs} if self._model.reversible else arcs
