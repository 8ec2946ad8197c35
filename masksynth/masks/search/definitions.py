"""The ways to make a term from others. Each is one line of torch with no loop and no host value."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from masksynth.masks.search.terms import NODE, Term

# Arguments noted at each stop of a route, and what each would be at the next one.
NOTES = {
    "position": "route_stops + 1",
    "length_at": "route_length + distance_from_current",
    "arrived_at": "arrival_time",
}


class Definitions:
    """Makes each term once, under a name that no argument has."""

    def __init__(self, arguments: Iterable[Term]) -> None:
        self._terms = {term.name: term for term in arguments}

    def __getitem__(self, name: str) -> Term:
        return self._terms[name]

    def nodes(self, name: str, code: str) -> Term:
        """A set of nodes: bool [batch, nodes]."""
        return self._define(name, code, None, per_node=True)

    def both(self, members: Term, kind: Term) -> Term:
        return self.nodes(f"{_label(members)}_{kind}", f"{members} & {kind}")

    def count(self, members: Term, cost: float) -> Term:
        return self._counter(f"{members}_count", f"{members}.sum(1, keepdim=True)", cost)

    def total(self, quantity: Term, members: Term, cost: float) -> Term:
        name = f"{_label(members)}_total_{quantity}"
        code = f"({quantity} * {members}).sum(1, keepdim=True)"
        return self._define(name, code, quantity.unit, cost, whole=quantity.whole)

    def summaries(self, quantity: Term, members: Term, cost: float) -> Iterator[Term]:
        """The sum, the largest and the smallest of a quantity over a set."""
        yield self.total(quantity, members, cost)
        for extreme, nothing in ("max", "-torch.inf"), ("min", "torch.inf"):
            name = f"{_label(members)}_{extreme}_{quantity}"
            code = f"torch.where({members}, {quantity}, {nothing}).a{extreme}(1, keepdim=True)"
            yield self._copy(quantity, name, code, cost, unbounded=True)

    def total_with_next(self, quantity: Term, total: Term) -> Term:
        """It leaves room in a long sum. In a short one its two parts are cheaper."""
        name, code = f"{total}_with_next", f"{total} + {quantity}"
        return self._define(name, code, quantity.unit, total.cost + 1.1, per_node=True)

    def look_up(self, quantity: Term, label: str, nodes: Term, cost: float) -> Term:
        code = f"{quantity}.gather(1, {nodes})"
        return self._copy(quantity, f"{label}_{quantity}", code, cost, per_node=nodes.per_node)

    def at_position(self, quantity: Term, label: str, position: str, cost: float) -> Term:
        code = f"({quantity} * (on_route & (position == {position}))).sum(1, keepdim=True)"
        return self._copy(quantity, f"{label}_{quantity}", code, cost)

    def count_alike(self, attribute: Term, members: Term) -> Term:
        """For each node, the members that have its value."""
        code = f"{self._group_sizes(attribute, members)}.gather(1, {self._group(attribute)})"
        return self._counter(f"{_label(members)}_with_same_{attribute}", code, 2.0, per_node=True)

    def count_distinct(self, attribute: Term, members: Term) -> Term:
        code = f"({self._group_sizes(attribute, members)} > 0).sum(1, keepdim=True)"
        return self._counter(f"{_label(members)}_distinct_{attribute}", code, 2.0)

    def changes(self, attribute: Term) -> Iterator[Term]:
        """How often and how much a value has changed along the route, and would change next."""
        place = self._define("place", "position.long()", NODE, per_node=True)
        code = f"torch.zeros_like({attribute}).scatter(1, {place} % {place}.shape[1], {attribute})"
        in_order = self._define(f"{attribute}_in_order", code, attribute.unit, per_node=True)
        before = f"{in_order}.gather(1, ({place} - 1).clamp(min=0))"
        code = f"({attribute} - {before}).abs() * ({place} > 1)"
        steps = self._define(f"{attribute}_steps", code, attribute.unit, per_node=True)
        code = f"({steps} > 0).sum(1, keepdim=True)"
        yield self._counter(f"route_{attribute}_changes", code, 2.0)
        code = f"{steps}.sum(1, keepdim=True)"
        yield self._define(f"route_total_{steps}", code, attribute.unit, 2.0)
        code = f"({attribute} - {attribute}.gather(1, current_node)).abs()"
        yield self._define(f"next_{attribute}_step", code, attribute.unit, 2.5, per_node=True)

    def equals(self, attribute: Term, code: int, name: str) -> Term:
        """Where an attribute has one of its names."""
        label = re.sub(r"\W", "_", name, flags=re.ASCII)
        test = f"{attribute} == {code}"
        return self._define(f"{attribute}_is_{label}", test, None, per_node=attribute.per_node)

    def any_among(self, members: Term, flag: Term, cost: float) -> Term:
        code = f"({members} & {flag}).any(1, keepdim=True)"
        return self._define(f"{_label(members)}_has_{flag}", code, None, cost)

    def next_leg(self, matrix: Term, cost: float) -> Term:
        """A matrix's entry for the leg from the current node to each node."""
        code = f"{matrix}.take_along_dim(current_node[:, :, None], 1)[:, 0]"
        return self._copy(matrix, f"next_{matrix}", code, cost, per_node=True)

    def against(self, matrix: Term, members: Term, cost: float) -> Iterator[Term]:
        """For each node, a summary of a matrix's entries from a set's members, and to them."""
        for way, index, axis in ("from", ":, :, None", 1), ("to", ":, None", 2):
            name, among = f"{matrix}_{way}_{_label(members)}", f"{members}[{index}]"
            if matrix.is_boolean:
                yield self._define(name, f"({matrix} & {among}).any({axis})", None, cost, True)
                continue
            code = f"({matrix} * {among}).sum({axis})"
            yield self._define(f"total_{name}", code, matrix.unit, cost + 0.3, True)
            code = f"torch.where({among}, {matrix}, -torch.inf).amax({axis})"
            yield self._copy(matrix, f"max_{name}", code, cost, per_node=True, unbounded=True)

    def along_legs(self, matrix: Term, home: str, cost: float) -> Iterator[Term]:
        """A matrix summed over the legs driven so far, and its entry for each node's way home."""
        follows = "(position[:, None] == position[:, :, None] + 1)"
        code = f"({matrix} * ({follows} & (on_route | {home})[:, :, None])).sum((1, 2))[:, None]"
        yield self._define(f"route_total_{matrix}", code, matrix.unit or "count", cost)
        code = f"({matrix} * {home}[:, None]).sum(2)"
        yield self._define(f"{matrix}_home", code, matrix.unit or "count", cost, True)

    def scaled(self, quantity: Term, factor: Term) -> Term:
        name, code = f"{quantity}_times_{factor}", f"{quantity} * {factor}"
        return self._define(name, code, quantity.unit, 2.5, quantity.per_node or factor.per_node)

    def weighted(self, quantity: Term, note: Term) -> Term:
        """The sum of a quantity times a note, such as tonne-kilometres, with the next node."""
        name = f"route_total_{quantity}_times_{note}"
        total = self._define(name, f"({quantity} * {note}).sum(1, keepdim=True)", name)
        code = f"{total} + {quantity} * ({NOTES[note.name]})"
        return self._define(f"{total}_with_next", code, name, 2.5, per_node=True)

    def as_unit(self, term: Term, unit: str) -> Term:
        borrowed = replace(term, unit=unit, cost=term.cost + 0.3)
        return self._terms.setdefault(f"{term} as {unit}", borrowed)

    def _group(self, attribute: Term) -> Term:
        """A number below `nodes` that equal values share. It spares us comparing all pairs."""
        code = f"torch.searchsorted({attribute}.sort(1).values, {attribute})"
        return self._define(f"{attribute}_group", code, NODE, per_node=True)

    def _group_sizes(self, attribute: Term, members: Term) -> Term:
        group = self._group(attribute)
        code = f"torch.zeros_like({group}).scatter_add(1, {group}, {members}.long())"
        return self._counter(f"{_label(members)}_{group}_sizes", code, 1.0, per_node=True)

    def _counter(self, name: str, code: str, cost: float, per_node: bool = False) -> Term:
        return self._define(name, code, "count", cost, per_node, exact=True, whole=True)

    def _copy(self, source: Term, name: str, code: str, cost: float, **traits: bool) -> Term:
        """A term whose values are picked from those of `source`."""
        traits |= {"exact": source.exact, "whole": source.whole}
        return self._define(name, code, source.unit, cost, **traits)

    def _define(
        self,
        name: str,
        code: str,
        unit: str | None,
        cost: float = 1.0,
        per_node: bool = False,
        **traits: bool,
    ) -> Term:
        while name in self._terms and self._terms[name].code != code:
            name += "_"  # an attribute has this name already
        if name not in self._terms:
            # Words after a dot are methods, and those before a lone "=" are keywords.
            words = dict.fromkeys(re.findall(r"(?<![.\w])\w+\b(?!=[^=])", code))
            parts = tuple(self._terms[word] for word in words if word in self._terms)
            self._terms[name] = Term(name, unit, per_node, cost, code, parts, **traits)
        return self._terms[name]


def _label(members: Term) -> str:
    return members.name.removeprefix("on_")
