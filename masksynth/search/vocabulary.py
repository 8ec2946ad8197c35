"""The terms that search may use: a problem's arguments, and summaries of them.

Nothing here knows a variant or an attribute. It goes by shapes and units, and by the few
arguments that give a route its structure, such as `on_route` and `current_node`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import torch

from masksynth.search.terms import Term
from urs_core.arguments import PER_NODE, PER_ROW, Argument
from urs_core.instance import Instances
from urs_core.problem import Problem

MAX_CATEGORIES = 5  # an integer attribute with no more values may name kinds of customer

_BUILT_IN_UNITS = ("distance", "load", "count")
_NODE = "node"  # the unit of node numbers, which only serve to look values up


class Vocabulary:
    """A problem's terms in three tiers, each rarer than the one before.

    `samples` show which values the attributes take. A spec with a generator declares no range.
    """

    def __init__(self, problem: Problem, samples: Sequence[Instances]) -> None:
        self._problem = problem
        self._declared = {each.name: _values_of(each.name, samples) for each in problem.attributes}
        # This leaves out coordinates, which rounded distances contradict, and the growing tour.
        arguments = [a for a in problem.arguments.values() if a.shape in (PER_ROW, PER_NODE)]
        self._terms = {argument.name: self._from_argument(argument) for argument in arguments}
        given = [self._terms[a.name] for a in arguments if a.unit != _NODE]
        # What was noted at each stop of this route, such as its position.
        noted = {a.name for a in arguments if a.needs and a.shape == PER_NODE and a.unit}
        self._notes = [term for term in given if term.name in noted]
        self._given = [term for term in given if term.name not in noted]
        quantities = [term for term in self._given if term.per_node and not term.is_boolean]
        self._attributes = [term for term in quantities if term.name in self._declared]
        self._built_in = [term for term in quantities if term.name not in self._declared]
        self._partner = self._terms.get("partner")

    def tiers(self) -> Iterator[list[Term]]:
        """Ever longer lists of terms."""
        terms: list[Term] = []
        for tier in self._common, self._rare, self._rarest:
            terms = list(dict.fromkeys([*terms, *tier()]))
            yield terms

    def _common(self) -> Iterator[Term]:
        """The arguments that prompts list; each attribute at the current node and on the route."""
        listed = self._problem.listed_arguments
        yield from (term for term in self._given if term.name in listed)
        for attribute in self._attributes:
            yield from self._along_route(attribute, 1.4)
        for term in self._in_own_units:
            if self._is_lone(term) and self._is_integer(term):
                summaries = self._along_route(term, 1.4) if term.per_node else ()
                yield from (self._as_unit(each, "count") for each in (term, *summaries))

    def _rare(self) -> Iterator[Term]:
        """The same for built-in quantities; other sets of customers; equal values."""
        yield from self._given
        units = dict.fromkeys(term.unit for term in self._given if term.unit)
        for term in filter(self._is_lone, self._in_own_units):
            yield from (self._as_unit(term, unit) for unit in units if unit != term.unit)
        for quantity in self._built_in:
            yield from self._along_route(quantity, 2.5)
        for members in self._other_sets:
            yield self._count(members, 1.5)
        for attribute in self._attributes:
            yield self._at_first_stop(attribute)
            for members in self._other_sets:
                yield from self._summaries(attribute, members, 1.8)
            for members in self._route, *self._other_sets:
                yield self._count_alike(attribute, members)
        for kind in self._kinds:
            yield from (self._count(self._both(members, kind), 1.8) for members in self._near_sets)
        if self._partner:
            yield from (self._look_up(each, "partner", self._partner) for each in self._attributes)

    def _rarest(self) -> Iterator[Term]:
        """One quantity summarised over customers whom another picks out."""
        for term in self._in_own_units:
            yield from (self._as_unit(term, unit) for unit in _BUILT_IN_UNITS)
        for quantity in self._built_in:
            for members in self._other_sets:
                yield from self._summaries(quantity, members, 3.0)
        for quantity in *self._attributes, *self._built_in, *self._notes:
            for kind in self._kinds:
                yield from self._summaries(quantity, self._both(self._route, kind), 3.0)
            if self._partner:
                yield self._look_up(quantity, "partner", self._partner)
        for attribute in self._attributes:
            yield self._count_distinct(attribute)

    def _along_route(self, quantity: Term, cost: float) -> Iterator[Term]:
        yield self._look_up(quantity, "current", self._terms["current_node"], cost)
        yield from self._summaries(quantity, self._route, cost + 0.1)

    # A user's own unit, such as "stops" or "minutes", may be another word for a built-in one.

    @property
    def _in_own_units(self) -> list[Term]:
        attributes = (term for term in self._given if term.name in self._declared)
        return [term for term in attributes if term.unit not in _BUILT_IN_UNITS]

    def _is_lone(self, term: Term) -> bool:
        """Whether no other argument has its unit, so that it limits nothing as declared."""
        return sum(other.unit == term.unit for other in self._given) == 1

    def _is_integer(self, attribute: Term) -> bool:
        return all(value.is_integer() for value in self._declared[attribute.name])

    def _as_unit(self, term: Term, unit: str) -> Term:
        borrowed = replace(term, unit=unit, cost=term.cost + 0.3)
        return self._terms.setdefault(f"{term} as {unit}", borrowed)

    # Sets of nodes, as booleans.

    @property
    def _route(self) -> Term:
        return self._terms["on_route"]

    @cached_property
    def _unvisited(self) -> Term:
        code = "~(visited | is_depot)" if "is_depot" in self._terms else "~visited"
        return self._define("unvisited", code, None, per_node=True)

    @property
    def _near_sets(self) -> list[Term]:
        return [self._route, self._unvisited]

    @cached_property
    def _other_sets(self) -> list[Term]:
        sets = [self._unvisited]
        if not self._problem.one_route:
            sets.append(self._define("served_earlier", "visited & ~on_route", None, per_node=True))
        if "goods_aboard" in self._terms:
            sets.append(self._terms["goods_aboard"])
        return sets

    @cached_property
    def _kinds(self) -> list[Term]:
        """For attributes with few values, the customers who have each."""
        kinds = []
        for attribute in self._attributes:
            values = self._declared[attribute.name]
            if self._is_integer(attribute) and len(values) <= MAX_CATEGORIES:
                for value in map(int, values):
                    name = f"{attribute}_is_{value}".replace("-", "minus_")
                    kinds.append(self._define(name, f"{attribute} == {value}", None, per_node=True))
        return kinds

    def _both(self, members: Term, kind: Term) -> Term:
        return self._define(f"{_label(members)}_{kind}", f"{members} & {kind}", None, per_node=True)

    # Numbers.

    def _summaries(self, quantity: Term, members: Term, cost: float) -> Iterator[Term]:
        """The sum, the largest and the smallest of a quantity over a set."""
        label, unit = _label(members), quantity.unit
        code = f"({quantity} * {members}).sum(1, keepdim=True)"
        yield self._define(f"{label}_total_{quantity}", code, unit, cost, whole=quantity.whole)
        for extreme, nothing in ("max", "-torch.inf"), ("min", "torch.inf"):
            code = f"torch.where({members}, {quantity}, {nothing}).a{extreme}(1, keepdim=True)"
            name = f"{label}_{extreme}_{quantity}"
            yield self._define(name, code, unit, cost, **_copy_of(quantity), unbounded=True)

    def _count(self, members: Term, cost: float) -> Term:
        code = f"{members}.sum(1, keepdim=True)"
        return self._define(f"{members}_count", code, "count", cost, exact=True, whole=True)

    def _look_up(self, quantity: Term, label: str, nodes: Term, cost: float = 2.0) -> Term:
        name, code = f"{label}_{quantity}", f"{quantity}.gather(1, {nodes})"
        return self._define(name, code, quantity.unit, cost, nodes.per_node, **_copy_of(quantity))

    def _at_first_stop(self, quantity: Term) -> Term:
        name, code = f"first_{quantity}", f"({quantity} * (position == 1)).sum(1, keepdim=True)"
        return self._define(name, code, quantity.unit, 1.8, **_copy_of(quantity))

    def _group(self, attribute: Term) -> Term:
        """A number below `nodes` that equal values share. It spares us comparing all pairs."""
        code = f"torch.searchsorted({attribute}.sort(1).values, {attribute})"
        return self._define(f"{attribute}_group", code, _NODE, per_node=True)

    def _group_sizes(self, attribute: Term, members: Term) -> Term:
        group = self._group(attribute)
        code = f"torch.zeros_like({group}).scatter_add(1, {group}, {members}.long())"
        return self._define(f"{_label(members)}_{group}_sizes", code, "count", per_node=True)

    def _count_alike(self, attribute: Term, members: Term) -> Term:
        """For each node, the members that have its value."""
        code = f"{self._group_sizes(attribute, members)}.gather(1, {self._group(attribute)})"
        name = f"{_label(members)}_with_same_{attribute}"
        return self._define(name, code, "count", 2.0, per_node=True, exact=True, whole=True)

    def _count_distinct(self, attribute: Term) -> Term:
        code = f"({self._group_sizes(attribute, self._route)} > 0).sum(1, keepdim=True)"
        name = f"route_distinct_{attribute}"
        return self._define(name, code, "count", 2.0, exact=True, whole=True)

    # Making terms.

    def _from_argument(self, argument: Argument) -> Term:
        term = Term(argument.name, argument.unit, argument.shape == PER_NODE)
        if argument.name in self._declared:
            return replace(term, exact=True, whole=self._is_integer(term) and term.unit == "count")
        counted = term.unit == "count"
        return replace(term, cost=1.1 if argument.advanced else 1.0, exact=counted, whole=counted)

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
            words = re.findall(r"(?<![.\w])\w+\b(?!=[^=])", code)
            parts = tuple(self._terms[word] for word in dict.fromkeys(words) if word in self._terms)
            self._terms[name] = Term(name, unit, per_node, cost, code, parts, **traits)
        return self._terms[name]


def _values_of(attribute: str, samples: Sequence[Instances]) -> list[float]:
    """The distinct values, without the 0 that a customer attribute has at depots."""
    drawn = ((each[attribute], each.depots) for each in samples)
    flat = [
        values[:, depots:].flatten() if values.dim() > 1 else values for values, depots in drawn
    ]
    return list(torch.cat(flat).unique().tolist())


def _label(members: Term) -> str:
    return members.name.removeprefix("on_")


def _copy_of(quantity: Term) -> dict[str, bool]:
    return {"exact": quantity.exact, "whole": quantity.whole}
