"""The tasks of a seed. Listing and writing them needs no torch."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from masksynth._util.folders import drafted
from masksynth._util.output_files import require_writable
from masksynth.errors import InputError
from masksynth.experiments.suite.families import LEVELS, Dice, DrawnRule, Family, families
from masksynth.experiments.suite.spec_files import spec_files

if TYPE_CHECKING:
    from masksynth.specs import Spec

SUITE_VERSION = 1  # raise it whenever a task changes. A new level changes none
TASKS_PER_FAMILY = 3
MAX_SEED = 2**63 - 1


@dataclass(frozen=True, eq=False)
class SuiteTask:
    """One task of the suite: a base and a family's rule, sometimes with a second, simple rule."""

    level: int
    family: str
    number: int  # within the family, from 1
    seed: int
    rules: tuple[DrawnRule, ...] = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.family}_{self.number}_s{self.seed}"

    @property
    def base(self) -> str:
        return self.rules[0].base

    @cached_property
    def files(self) -> dict[str, str]:
        """The texts that `write` writes, by file name."""
        heading = f"masksynth suite {SUITE_VERSION}, seed {self.seed}, level {self.level}"
        return spec_files(self.name, self.rules, heading)

    @cached_property
    def spec(self) -> Spec:
        """What loading the written files gives, but tied to no folder."""
        from masksynth.specs import Spec, load_spec

        with tempfile.TemporaryDirectory() as folder:
            return Spec.from_data(load_spec(self.write(folder)).to_data())

    def write(self, folder: str | Path) -> Path:
        """Write the spec, its checker and any generator into `folder`, and return the spec's path.

        Raises InputError if the folder is not writable, or one of the files holds something else.
        """
        self.require_room(folder)
        with drafted({Path(folder, name): text for name, text in self.files.items()}):
            return Path(folder, f"{self.name}.yaml")

    def require_room(self, folder: str | Path) -> None:
        """Raise InputError unless `write` would succeed without losing anything."""
        require_writable(Path(folder))
        for name, text in self.files.items():
            path = Path(folder, name)
            if path.is_dir() or (path.exists() and path.read_bytes() != text.encode()):
                raise InputError(
                    f"{path}: differs from the suite's file; move it, or choose another folder"
                )


def suite_tasks(
    seed: int = 0, levels: Iterable[int] = (), per_level: int | None = None
) -> list[SuiteTask]:
    """The suite's tasks for a seed, level by level. A task is the same in every selection.

    Args:
        seed: Draws the rules' constants, twists, names, wording and bases.
        levels: Those to take, out of 1 to 5. All of them if empty.
        per_level: At most this many of each level, with one of every family before a second.

    Raises:
        InputError: For an unknown level, a seed out of range, or `per_level` below 1.
    """
    wanted = list(levels)
    for level in wanted:
        if isinstance(level, bool) or level not in LEVELS:
            raise InputError(f"the suite has no level {level!r}; its levels are 1 to 5")
    if type(seed) is not int or not 0 <= seed <= MAX_SEED:
        raise InputError(f"the suite's seed is a whole number from 0 to 2^63 - 1, not {seed!r}")
    if per_level is not None and (type(per_level) is not int or per_level < 1):
        raise InputError(f"take at least 1 task of each level, not {per_level!r}")
    tasks: list[SuiteTask] = []
    for level in LEVELS:
        if level in wanted or not wanted:
            rounds = zip(*(_tasks_of(family, seed) for family in families(level)), strict=True)
            tasks += [task for each in rounds for task in each][:per_level]
    return tasks


def _tasks_of(family: Family, seed: int) -> list[SuiteTask]:
    """They differ in their twists, and in their bases where the family has enough."""
    dice = Dice(f"{SUITE_VERSION} {seed} {family.name}")
    bases = dice.shuffled(family.bases)
    tasks: list[SuiteTask] = []
    while (number := len(tasks) + 1) <= TASKS_PER_FAMILY:
        base = bases[number % len(bases)]
        rules = [family.draw(base, dice)]
        if any(rules[0].twists == task.rules[0].twists for task in tasks):
            continue
        if number == TASKS_PER_FAMILY and family.level in (2, 3) and not family.alone:
            simple = [each for each in families(1) if each.second_rule]
            rules.append(dice.one_of(simple).draw(base, dice))
        tasks.append(SuiteTask(family.level, family.name, number, seed, tuple(rules)))
    return tasks
