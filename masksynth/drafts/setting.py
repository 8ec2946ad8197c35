"""The base and the attributes that all drafts share, and the plans that they are tried on."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from masksynth.drafts import made_up
from masksynth.drafts.like import Column, Like
from masksynth.drafts.mentions import Mentions
from masksynth.drafts.plans import Plan
from masksynth.drafts.sampler import SOURCE_CUSTOMERS, Sampler
from masksynth.drafts.scales import rounded
from masksynth.drafts.wording import Wording
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.text import suggestion
from masksynth.specs.loading import problem_of
from masksynth.specs.schema import SpecFile, parse
from urs_core.instances.plain import Instance
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem

_PLACE = "the YAML block"
_DRAWS = 5
_ANY_RANGE = (0, 20)  # for an attribute that has none


class MissingColumn(InputError):
    """An attribute that the user's file does not have."""


@dataclass(frozen=True, eq=False)
class Setting:
    base: str
    attributes: dict[str, dict[str, Any]]  # as the spec will have them
    stated: dict[str, dict[str, Any]]  # as the model wrote them, with nothing of the user's file
    like: Like | None
    file: InstanceFile | None  # the user's, with these attributes and all its other columns

    @classmethod
    def of(cls, block: Mapping[str, Any], base: str | None, like: Like | None) -> "Setting":
        """From a reply's YAML. Raises InputError, in words that the model may be shown."""
        data = {"base": base or block.get("base"), "attributes": block.get("attributes")}
        content = parse(data | {"checker": "-"}, _PLACE)
        problem_of(content, _PLACE)
        stated = _entries(content)
        attributes = {name: _completed(name, entry, like) for name, entry in stated.items()}
        setting = cls(content.base.lower(), attributes, stated, like, None)
        if like is None:
            return setting
        try:
            _ = setting.problem
            return replace(setting, file=like.read(attributes))
        except InputError:  # its message may quote a cell
            raise InputError(
                f"{_PLACE}: the planner's columns cannot be read as these attributes; "
                "keep to the `per` and the types that were listed"
            ) from None

    def for_code(self, code: str) -> "Setting":
        """With an attribute for each further column of the user's that `code` reads."""
        words, columns = Mentions.of([code]).words, self.like.columns if self.like else {}
        read = {n: c.entry for n, c in columns.items() if n in words and c.is_usable}
        return replace(self, attributes=self.attributes | read | self.attributes)

    @cached_property
    def problem(self) -> Problem:
        """The spec's."""
        data = {"base": self.base, "attributes": self.attributes, "checker": "-"}
        return problem_of(parse(data, _PLACE), _PLACE)

    @property
    def of_plans(self) -> Problem:
        """Plans have every column of the user's, so that any can turn out to matter."""
        if self.file is None:
            return self.problem
        names = [name for name in self.file.problem.names if name != "duration_limit"]
        return replace(self.file.problem, names=tuple(names))

    @cached_property
    def fixed(self) -> dict[str, Any]:
        values = fixed_values(self.problem)
        return {name: self.file.instance[name] for name in values} if self.file else values

    def mentions(self, sources: list[str], description: str) -> Mentions:
        """What the drafts read, and what the sentence names though they may not."""
        named = self.like.named_ids(description) if self.like else []
        return Mentions.of(sources, [*self.attributes, *self.fixed.values(), *named])

    def sampler(self, mentions: Mentions, rng: random.Random) -> Sampler:
        sources = made_up.sources_like(self.file, mentions.words, rng) if self.file else self._drawn
        return Sampler(self.of_plans, sources, mentions, self.fixed, rng, self.file is not None)

    def wording(self, mentions: Mentions) -> Wording:
        """For the user. The sentence's own figures need not be shown again."""
        mentions = replace(mentions, words=mentions.words - self.fixed.keys())
        if not (self.like and self.file):
            return Wording(self.of_plans, mentions)
        own = {a.name: c for a in self.of_plans.attributes if (c := self.like.column_for(a.name))}
        clocks = [name for name, column in own.items() if column.is_clock]
        clocks += ["time_windows"] * bool(self.file.instance.get("clock_times"))
        titles = self.like.titles | {name: column.title for name, column in own.items()}
        return Wording(self.of_plans, mentions, titles, clocks)

    def for_model(self, plan: Plan, mentions: Mentions, description: str) -> str:
        """A plan in the names of the code, with no id or name of the user's."""
        if like := self.like:
            facts = like.told(description)
            told = {"ids": facts["ids"], "name": facts["vehicles"]}
            for attribute in self.of_plans.attributes:
                column = like.column_for(attribute.name)
                told[attribute.name] = [
                    *self.stated.get(attribute.name, {}).get("values", ()),
                    *(like.told_values(column, description) if column else ()),
                ]
            plan = made_up.anonymous(plan, told)
        return Wording(self.of_plans, mentions).text(plan)

    @cached_property
    def _drawn(self) -> list[Instance]:
        return drawn_sources(self.problem, 0)


def fixed_values(problem: Problem) -> dict[str, Any]:
    """The rule's own figures: the defaults of attributes that have one value for an instance."""
    shared = (attribute for attribute in problem.attributes if attribute.per == "instance")
    return {
        a.name: int(a.default) if type(a.default) is float and a.default.is_integer() else a.default
        for a in shared
        if a.default is not None
    }


def drawn_sources(problem: Problem, seed: int) -> list[Instance]:
    """Generated instances. A figure such as 100 km brings them to its own scale."""
    ranged = (a if a.drawable else replace(a, bounds=_ANY_RANGE) for a in problem.attributes)
    problem = replace(problem, attributes=tuple(ranged))
    factors = {}
    for attribute in problem.attributes:
        value, (low, high) = attribute.default, attribute.bounds
        is_figure = attribute.per == "instance" and isinstance(value, float) and attribute.drawable
        if is_figure and isinstance(value, float) and value > 2 * high > 0:
            factors[attribute.unit] = rounded(2 * value / (low + high))
    sources = []
    for tiny in (False, True):
        try:
            batch = generate(problem, _DRAWS, SOURCE_CUSTOMERS, seed, tiny)
        except ValueError as error:
            raise InputError(f"no instance can be drawn: {error}") from None
        for unit in factors.keys() & {"distance", "load"}:
            batch = batch.rescale(unit, factors[unit])
        sources += [batch.to_dict(index) for index in range(_DRAWS)]
    return sources


def _entries(content: SpecFile) -> dict[str, dict[str, Any]]:
    def tidy(value: Any) -> Any:
        if isinstance(value, tuple):
            return [tidy(item) for item in value]
        return int(value) if type(value) is float and value.is_integer() else value

    return {
        name: {
            key: tidy(value) for key, value in vars(entry).items() if key in entry.model_fields_set
        }
        for name, entry in content.attributes.items()
    }


def _completed(name: str, stated: dict[str, Any], like: Like | None) -> dict[str, Any]:
    """With a range, and with whatever else it takes to read the user's column."""
    entry, column = dict(stated), like.column_for(name) if like else None
    if column and column.is_usable:
        return _fitted(entry, column)
    is_figure = entry["per"] == "instance" and "default" in entry
    if like and not is_figure:
        raise MissingColumn(_lack(name, like, column))
    if not entry.keys() & {"values", "integers", "uniform"}:
        if "default" not in entry:
            raise InputError(f"{_PLACE}: attributes.{name}: give it a range or values")
        entry["uniform" if entry["default"] % 1 else "integers"] = [entry["default"]] * 2
    return entry


def _fitted(entry: dict[str, Any], column: Column) -> dict[str, Any]:
    found = column.entry
    if not entry.keys() & {"values", "integers", "uniform"}:
        if "values" in found:
            entry = {key: value for key, value in entry.items() if key not in ("unit", "small")}
        entry |= {key: found[key] for key in ("values", "integers", "uniform") if key in found}
    elif isinstance(entry.get("values", [0])[0], str) and isinstance(
        found.get("values", [0])[0], str
    ):
        spelt = {value.casefold() for value in entry["values"]}
        entry["values"] = entry["values"] + [
            v for v in found["values"] if v.casefold() not in spelt
        ]
    if "default" in found and "default" not in entry:
        entry["default"] = found["default"]
    return entry


def _lack(name: str, like: Like, column: Column | None) -> str:
    if column:
        return f"the rule needs the column {column.title!r}, which has too many different texts"
    titles = [each.title for each in like.columns.values()]
    others = suggestion(name, titles) or f"; its own columns are {', '.join(titles) or 'none'}"
    return f"the rule needs a column {name!r}, which the file lacks{others}"
