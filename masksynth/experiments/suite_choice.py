"""From `--suite` and its options to the specs of the tasks that a comparison runs."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from pydantic import Field, StrictInt, field_validator

from masksynth.errors import InputError
from masksynth.evolution.settings import option_name, validated
from masksynth.experiments.plan import SuiteChoice
from masksynth.experiments.suite import SUITE_VERSION, suite_tasks
from masksynth.llm.settings import Count, FrozenSettings
from masksynth.specs import Spec
from masksynth.specs.suite_place import SuitePlace

# What `--suite` runs unless levels are named. Level 5 has another score, and its runs spend their
# whole budgets. A guide is scored under a mask that never dies, which levels 4 and 5 lack.
_USUAL_LEVELS = {"mask": (1, 2, 3, 4), "guide": (1, 2, 3)}


class SuiteOptions(FrozenSettings):
    """Which tasks of the suite a user asks for."""

    suite: bool | None = None
    suite_seed: Count | None = None
    level: tuple[StrictInt, ...] | None = Field(default=None, min_length=1)
    tasks: StrictInt | None = Field(default=None, ge=1)

    @field_validator("level", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        """Take 3, [3, 4] and "3,4", which Inspect's command line passes on as strings."""
        levels = value.replace(",", " ").split() if isinstance(value, str) else value
        if isinstance(levels, list | tuple):
            return [int(n) if isinstance(n, str) and n.strip().isdecimal() else n for n in levels]
        return [levels] if isinstance(levels, int | float) else levels


def choose_tasks(
    options: Mapping[str, Any],
    resumed: SuiteChoice | None = None,
    replayed: SuiteChoice | None = None,
    task: str = "mask",
) -> tuple[SuiteChoice | None, list[Spec]]:
    """The choice that `options` make, if any, and its tasks. Nothing is labelled.

    An option that is left out keeps the value of the comparison that is resumed or replayed.
    """
    given = {name: options[name] for name in SuiteOptions.model_fields if name in options}
    asked, earlier = validated(SuiteOptions, given), resumed or replayed
    details = [name for name, value in given.items() if name != "suite" and value is not None]
    if not (asked.suite or details):
        return None, []
    if asked.suite is False or not (asked.suite or earlier):
        raise InputError(f"{option_name(details[0])} chooses tasks of the suite; add --suite")
    choice = (earlier or SuiteChoice(version=SUITE_VERSION)).model_copy()
    choice.version = SUITE_VERSION
    if asked.suite_seed is not None:
        choice.seed = asked.suite_seed
    if "level" in given:
        choice.levels = sorted(set(asked.level)) if asked.level else None
    if "tasks" in given:
        choice.tasks = asked.tasks
    if resumed:
        _check_same_suite(resumed, choice)
    return choice, _specs(choice, task)


def _specs(choice: SuiteChoice, kind: str) -> list[Spec]:
    """The levels take turns, so that a spent budget cuts each of them short alike."""
    by_level: dict[int, list[Spec]] = {}
    for task in suite_tasks(choice.seed, choice.levels or _USUAL_LEVELS[kind], choice.tasks):
        if kind == "guide" and task.level not in _USUAL_LEVELS[kind]:
            raise InputError(f"--level: guides are compared at levels 1 to 3, not {task.level}")
        place = SuitePlace(
            version=choice.version, seed=choice.seed, level=task.level, family=task.family
        )
        by_level.setdefault(task.level, []).append(replace(task.spec, suite=place))
    return [spec for turn in zip_longest(*by_level.values()) for spec in turn if spec]


def _check_same_suite(resumed: SuiteChoice, choice: SuiteChoice) -> None:
    if resumed.version != choice.version:
        raise InputError(
            f"the comparison to resume has tasks of suite version {resumed.version}, and this is "
            f"version {choice.version}; finish it with --resume alone, or choose another --out"
        )
    if resumed.seed != choice.seed:
        raise InputError(
            f"the comparison to resume was started with --suite-seed {resumed.seed}; "
            "resume it with the same, or choose another --out"
        )
