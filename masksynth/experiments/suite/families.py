"""The families of rules, which `levelN.yaml` define, and drawing one rule from a family."""

import functools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, TypeVar

import yaml
from jinja2 import Environment, StrictUndefined

LEVELS = (1, 2, 3, 4, 5)
OPEN_LEVEL = 5  # any sound mask is accepted there, and its dead ends are its score

_Item = TypeVar("_Item")
_PHRASINGS = re.compile(r"<([^<>]*\|[^<>]*)>")
_JINJA = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_compiled = functools.lru_cache(maxsize=256)(_JINJA.from_string)


class Dice:
    """Seeded choices from `random()` alone, the one method that every Python repeats exactly."""

    def __init__(self, key: str) -> None:
        self._random = random.Random(key).random

    def one_of(self, options: Sequence[_Item]) -> _Item:
        return options[int(self._random() * len(options))]

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return sorted(items, key=lambda _: self._random())


@dataclass(frozen=True)
class Family:
    """One kind of rule. Its texts are Jinja templates over its twists and its attributes' names.

    A twist is a list of options, or `{shuffle: [...]}`. An attribute is written as in a spec, with
    the `names` that it may get. In `wording`, `<this|that>` offers phrasings of equal meaning.
    """

    name: str
    level: int
    bases: list[str]
    twists: dict[str, Any]
    attributes: dict[str, dict[str, Any]]
    wording: str
    check_route: str  # statements that append to `violations`, given `route` and its `stops`
    check_solution: str = ""  # the same, given all `routes`
    generator: str = ""
    look_ahead: bool = False
    max_random_dead_end_rate: float | None = None
    alone: bool = False  # whether no second rule may join it
    second_rule: bool = False  # whether it may join another family's rule, on any base

    def draw(self, base: str, dice: Dice) -> "DrawnRule":
        twists = {
            name: dice.shuffled(each["shuffle"]) if isinstance(each, dict) else dice.one_of(each)
            for name, each in self.twists.items()
        }
        names = {role: dice.one_of(entry["names"]) for role, entry in self.attributes.items()}
        wording = _PHRASINGS.sub(lambda found: dice.one_of(found[1].split("|")), self.wording)
        return DrawnRule(self, base, twists, names, wording)


@dataclass(frozen=True)
class DrawnRule:
    """A family with all its choices made."""

    family: Family = field(repr=False)
    base: str
    twists: dict[str, Any]
    names: dict[str, str]  # of the attributes, by their keys in the family
    wording: str = field(repr=False)

    def render(self, template: str, **more: Any) -> str:
        """A template, filled in with this rule's twists and names."""
        values = {"open_routes": self.base.startswith("o"), **self.twists, **self.names, **more}
        return _compiled(template).render(values)

    @property
    def description(self) -> str:
        return " ".join(self.render(self.wording).split())

    @property
    def attributes(self) -> dict[str, dict[str, Any]]:
        """As a spec file gives them."""
        return {
            self.names[role]: {key: value for key, value in entry.items() if key != "names"}
            for role, entry in self.family.attributes.items()
        }


@functools.cache
def families(level: int) -> tuple[Family, ...]:
    """The families of one level, in the order of its file."""
    text = (files("masksynth.experiments.suite") / f"level{level}.yaml").read_text(encoding="utf-8")
    return tuple(Family(name, level, **keys) for name, keys in yaml.safe_load(text).items())
