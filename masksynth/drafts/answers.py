"""`questions.yaml`: what the user was asked and has said, and what is still to be answered."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError

from masksynth._util import folders
from masksynth.drafts.plans import Plan
from masksynth.errors import InputError
from masksynth.formats import json_instance
from masksynth.formats.text import MAX_INSTANCE_BYTES, load_yaml
from masksynth.specs.checking import builtin_view, malformed
from urs_core.instances.plain import Instance, Route, listed_kinds
from urs_core.problem.problem import Problem

QUESTIONS_FILE = "questions.yaml"
FORMAT_VERSION = 1
_HEAD = """\
# Write yes or no after each `allowed:`, and a number after each `cost:`. Leave it null if you
# don't know. Then run the same command with --answers and this file.
"""


@dataclass
class Question:
    """Is this plan allowed? `instance` and `routes` are as a checker gets them.

    Attributes:
        text: The question for a person, with the plan as a table.
        allowed: The answer, once there is one.
        on_price: Whether it asks what the plan costs, and `cost` is then the answer.
    """

    instance: Instance
    routes: list[Route]
    text: str
    on_price: bool = False
    allowed: bool | None = None
    cost: float | None = None


class Entry(BaseModel):
    """A question with its answer, if any, or else a sentence that the user has added."""

    model_config = ConfigDict(extra="forbid")

    sentence: str | None = None
    text: str = ""
    allowed: bool | None = None
    cost: Annotated[float, Field(allow_inf_nan=False)] | None = None
    routes: list[list[StrictInt]] = []
    vehicles: list[StrictInt] | None = None
    instance: dict[str, Any] = {}

    @classmethod
    def of(cls, plan: Plan, text: str, on_price: bool) -> "Entry":
        blank: dict[str, Any] = {"cost" if on_price else "allowed": None}
        return cls(text=text, **blank, **plan.to_example())

    @property
    def is_answered(self) -> bool:
        return (self.sentence, self.allowed, self.cost) != (None, None, None)

    @property
    def key(self) -> str:
        """The same for the same question."""
        parts = self.sentence, self.instance, self.routes, self.vehicles, self.on_price
        return json.dumps(parts, sort_keys=True, default=str)

    @property
    def on_price(self) -> bool:
        return "cost" in self.model_fields_set

    def plan(self, problem: Problem) -> Plan:
        """Raises InputError if it is no plan of `problem`."""
        instance = json_instance.validate(self.instance, problem, "instance")
        count = len(self.routes) if listed_kinds(instance) else None
        if not self.routes or (self.vehicles and len(self.vehicles)) != count:
            raise InputError("its routes and vehicles do not fit its instance")
        plan = Plan.of_days(instance, self.routes, self.vehicles)
        if faults := malformed(builtin_view(problem, instance), list(plan.routes)):
            raise InputError(faults[0])
        return plan


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    questions: list[Entry]


def read_entries(paths: Sequence[Path]) -> list[Entry]:
    """What has been answered, in the order of asking. A later file's answer wins."""
    entries: dict[str, Entry] = {}
    for path in paths:
        try:
            content = _File.model_validate(load_yaml(path, MAX_INSTANCE_BYTES))
        except ValidationError as error:
            raise InputError(f"{path}: {_explained(error.errors()[0])}") from None
        entries |= {entry.key: entry for entry in content.questions if entry.is_answered}
    return list(entries.values())


def write_entries(folder: Path, entries: Sequence[Entry]) -> None:
    questions = [entry.model_dump(exclude_unset=True) for entry in entries]
    text = as_yaml({"version": FORMAT_VERSION, "questions": questions})
    folders.write_file(folder / QUESTIONS_FILE, _HEAD + text)


def as_yaml(data: Any) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )


class _Dumper(yaml.SafeDumper):
    """Keeps the lines of a table, and writes out what is shared."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: Any = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _explained(fault: Any) -> str:
    match fault["loc"]:
        case ("version",):
            return "a newer masksynth wrote this file; upgrade"
        case ("questions", int(place), "allowed"):
            return f"question {place + 1}: write yes or no after allowed, or null if you don't know"
        case ("questions", int(place), "cost"):
            return f"question {place + 1}: write a number after cost, or null if you don't know"
        case ("questions", int(place), key, *_):
            return f"question {place + 1}: {key}: {fault['msg'].lower()}"
    return f"give the {QUESTIONS_FILE} that `masksynth draft` wrote, with your answers in it"
