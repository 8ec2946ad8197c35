"""The terms that search may use: a problem's arguments, and summaries of them.

Nothing here knows a variant or an attribute. It goes by shapes and units, and by the few
arguments that give a route its structure, such as `on_route` and `current_node`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import torch

from masksynth.masks.search.definitions import NOTES, Definitions
from masksynth.masks.search.terms import NODE, Term
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute
from urs_core.problem.problem import Problem
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument

MAX_KINDS = 6  # an integer attribute with no more values may name kinds of customer

_BUILT_IN_UNITS = ("distance", "load", "count")


class Vocabulary:
    """A problem's terms in three tiers, each rarer than the one before.

    `samples` show which values the attributes take. A spec with a generator declares no range.
    """

    def __init__(self, problem: Problem, samples: Sequence[Instances]) -> None:
        self._problem = problem
        self._values = {each.name: _values_of(each, samples) for each in problem.attributes}
        # This leaves out coordinates, which rounded distances contradict, and the growing tour.
        usual = (a for a in problem.arguments.values() if not a.on_request)
        usable = [a for a in usual if a.shape in (PER_ROW, PER_NODE)]
        arguments = [self._from_argument(argument) for argument in usable]
        self._matrices = [
            self._from_argument(problem.arguments[each.name])
            for each in problem.attributes
            if each.per == "pair"
        ]
        self._make = Definitions([*arguments, *self._matrices])
        self._route = self._make["on_route"]
        self._notes = [term for term in arguments if term.name in NOTES.keys() - self._values]
        self._given = [term for term in arguments if term.unit != NODE and term not in self._notes]
        declared = [term for term in self._given if term.name in self._values]
        self._declared = [term for term in declared if not term.is_boolean]
        self._flags = [term for term in declared if term.is_boolean]
        self._attributes = [term for term in self._declared if term.per_node]
        # What would happen at the next node says nothing when summed over other nodes.
        fixed = {argument.name for argument in usable if not argument.needs} - self._values.keys()
        self._built_in = [t for t in self._given if t.per_node and t.unit and t.name in fixed]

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
            if attribute.unit == "distance":
                total = self._make.total(attribute, self._route, 1.5)
                yield self._make.total_with_next(attribute, total)
        for term in filter(self._is_integer, self._lone):
            summaries = self._along_route(term, 1.4) if term.per_node else ()
            yield from (self._make.as_unit(each, "count") for each in (term, *summaries))
        for flag in self._flags_and_names:
            yield flag
            if flag.per_node:
                yield self._make.look_up(flag, "current", self._make["current_node"], 1.4)
                yield self._make.any_among(self._route, flag, 1.5)
        for matrix in self._matrices:
            for form in self._as_flags(matrix) or [matrix]:
                yield self._make.next_leg(form, 1.2)
                yield from self._make.against(form, self._route, 1.5)

    def _rare(self) -> Iterator[Term]:
        """The same for built-in quantities; other sets of customers; kinds and equal values."""
        make = self._make
        yield from self._given
        units = dict.fromkeys(term.unit for term in self._given if term.unit)
        yield from (
            make.as_unit(t, unit) for t, unit in product(self._lone, units) if unit != t.unit
        )
        for quantity in self._built_in:
            yield from self._along_route(quantity, 2.5)
        yield from (make.count(members, 1.5) for members in self._other_sets)
        for attribute in self._attributes:
            yield make.at_position(attribute, "first", "1", 1.8)
            yield make.count_distinct(attribute, self._route)
            yield from make.changes(attribute)
            yield from (make.count_alike(attribute, s) for s in (self._route, *self._other_sets))
            for members in self._other_sets:
                yield from make.summaries(attribute, members, 1.8)
        for kind in self._kinds:
            yield make.count(make.both(self._unvisited, kind), 1.8)
            yield make.count(members := make.both(self._route, kind), 1.8)
            yield from (make.total(q, members, 2.5) for q in self._built_in if q.unit == "load")
        yield from self._across_pairs(self._attributes)
        for matrix in self._matrices:
            for form in self._as_flags(matrix) or [matrix]:
                yield from (t for s in self._other_sets for t in make.against(form, s, 1.8))
                if self._problem.depots and not self._problem.multi_depot:
                    yield from make.along_legs(form, "is_depot", 1.5)

    def _rarest(self) -> Iterator[Term]:
        """One quantity summarised over the customers whom another picks out; products."""
        make, quantities = self._make, [*self._attributes, *self._built_in]
        yield from (make.as_unit(*each) for each in product(self._in_own_units, _BUILT_IN_UNITS))
        for quantity, members in product(self._built_in, self._other_sets):
            yield from make.summaries(quantity, members, 3.0)
        for quantity, kind in product([*quantities, *self._notes], self._kinds):
            yield from make.summaries(quantity, make.both(self._route, kind), 3.0)
        for attribute in self._attributes:
            yield make.at_position(attribute, "previous", "route_stops - 1", 2.0)
        yield from self._across_pairs([*self._built_in, *self._notes])
        for factor in self._lone:  # a number that limits nothing of its own unit may be a factor
            yield from (make.scaled(t, factor) for t in self._given if t.unit and t is not factor)
        for quantity, note, limit in product(quantities, self._notes, self._declared):
            if not limit.per_node and limit.unit:
                yield make.as_unit(make.weighted(quantity, note), limit.unit)

    def _along_route(self, quantity: Term, cost: float) -> Iterator[Term]:
        yield self._make.look_up(quantity, "current", self._make["current_node"], cost)
        yield from self._make.summaries(quantity, self._route, cost + 0.1)

    def _across_pairs(self, quantities: Sequence[Term]) -> Iterator[Term]:
        """A quantity at the other end of each pair, and over the pickups of the goods aboard."""
        if self._problem.paired:
            for quantity in quantities:
                yield (across := self._make.look_up(quantity, "partner", self._make["partner"], 2))
                yield from self._make.summaries(across, self._make["goods_aboard"], 2.5)

    @cached_property
    def _unvisited(self) -> Term:
        code = "~(visited | is_depot)" if self._problem.depots else "~visited"
        return self._make.nodes("unvisited", code)

    @cached_property
    def _other_sets(self) -> list[Term]:
        sets = [self._unvisited]
        if not self._problem.one_route:
            sets.append(self._make.nodes("served_earlier", "visited & ~on_route"))
        if self._problem.paired:
            sets.append(self._make["goods_aboard"])
        return sets

    @cached_property
    def _kinds(self) -> list[Term]:
        """The customers who have one of an attribute's few values, or who pass a declared limit."""
        kinds = [flag for flag in self._flags_and_names if flag.per_node]
        for attribute in filter(self._is_integer, self._attributes):
            values = self._values[attribute.name]
            if len(values) <= MAX_KINDS and attribute.name not in self._names:
                for value in map(int, values):
                    name = f"{attribute}_is_{value}".replace("-", "minus_")
                    kinds.append(self._make.nodes(name, f"{attribute} == {value}"))
        for quantity, limit in product([*self._attributes, *self._built_in], self._declared):
            if quantity.unit == limit.unit and not limit.per_node:
                for word, relation in ("above", ">"), ("from", ">="):
                    name, code = f"{quantity}_{word}_{limit}", f"{quantity} {relation} {limit}"
                    kinds.append(self._make.nodes(name, code))
        return kinds

    @cached_property
    def _names(self) -> dict[str, Sequence[object]]:
        """The values of each attribute that has names."""
        return {a.name: a.values for a in self._problem.attributes if a.values and not a.is_flag}

    @cached_property
    def _flags_and_names(self) -> list[Term]:
        return [*self._flags, *(flag for term in self._declared for flag in self._as_flags(term))]

    def _as_flags(self, attribute: Term) -> list[Term]:
        """A boolean term for each of an attribute's names, if it has a few."""
        names = self._names.get(attribute.name, ())
        codes = enumerate(names if len(names) <= MAX_KINDS else (), start=1)
        return [self._make.equals(attribute, code, str(name)) for code, name in codes]

    @property
    def _in_own_units(self) -> list[Term]:
        """A user's unit, such as "stops" or "minutes", may be another word for a built-in one."""
        numbers = (term for term in self._declared if term.name not in self._names)
        return [term for term in numbers if term.unit not in _BUILT_IN_UNITS]

    @property
    def _lone(self) -> list[Term]:
        """Attributes whose unit no other argument has."""
        units = [term.unit for term in (*self._given, *self._matrices)]
        return [term for term in self._in_own_units if units.count(term.unit) == 1]

    def _is_integer(self, attribute: Term) -> bool:
        return all(value.is_integer() for value in self._values[attribute.name])

    def _from_argument(self, argument: Argument) -> Term:
        term = Term(argument.name, argument.unit, argument.shape == PER_NODE)
        counted = term.unit == "count"
        if argument.name in self._values:
            return replace(term, exact=True, whole=counted and self._is_integer(term))
        return replace(term, cost=1.1 if argument.advanced else 1.0, exact=counted, whole=counted)


def _values_of(attribute: Attribute, samples: Sequence[Instances]) -> list[float]:
    """The distinct values, without the 0 that fills the nodes which have none."""
    flat = []
    for each in samples:
        nodes = {"customer": slice(each.depots, None), "vehicle": slice(each.depots)}
        values = each[attribute.name]
        flat.append((values[:, nodes[attribute.per]] if attribute.per in nodes else values).ravel())
    return list(torch.cat(flat).unique().tolist())
