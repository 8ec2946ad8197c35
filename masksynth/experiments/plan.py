"""What a comparison consists of, `comparison.json`, and how it grows when resumed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from masksynth._util import folders
from masksynth.errors import InputError
from masksynth.evolution.settings import RunSettings, validated
from masksynth.experiments.suite import OPEN_LEVEL
from masksynth.formats.text import MAX_INSTANCE_BYTES, load_json
from masksynth.llm.names import short_names
from masksynth.llm.settings import SpendLimits
from masksynth.specs import Spec

FORMAT_VERSION = 1
PLAN_FILE = "comparison.json"


class Contender(BaseModel):
    """A model with its settings: one row of the tables."""

    label: str
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    settings: RunSettings
    suffix: str = ""  # the end of the label that names the strategy, if the model has several

    @property
    def model(self) -> str:
        """The label of the model's entry, which is the same under each of its strategies."""
        return self.label.removesuffix(self.suffix)


class PlannedSpec(BaseModel):
    """A spec as data, with its checker, so that the folder needs no other file."""

    name: str
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    data: dict[str, Any]

    @cached_property
    def spec(self) -> Spec:
        """The spec itself. None of its code runs until it is used."""
        return Spec.from_data(self.data)


class SuiteChoice(BaseModel):
    """The suite that a comparison draws from, and the tasks that were last asked for."""

    version: int
    seed: int = 0
    levels: list[int] | None = None  # None is the usual ones of the task
    tasks: int | None = None  # of each level. None is all


@dataclass(frozen=True)
class Slot:
    """One run of a comparison."""

    contender: Contender
    spec: PlannedSpec
    seed: int

    @property
    def settings(self) -> RunSettings:
        """The model's. At the open level any sound mask is accepted, so the run must go on."""
        place, settings = self.spec.spec.suite, self.contender.settings
        is_open = place is not None and place.level == OPEN_LEVEL
        return settings.model_copy(update={"evolve": True}) if is_open else settings

    @property
    def path(self) -> Path:
        """Its folder, within the comparison's."""
        return Path("runs", self.contender.folder, self.spec.folder, f"seed-{self.seed}")


class ComparisonPlan(BaseModel):
    """The models, specs, seeds and budgets of a comparison."""

    version: int = FORMAT_VERSION
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    task: str = "mask"  # the kind that every run has
    contenders: list[Contender] = []
    specs: list[PlannedSpec] = []
    suite: SuiteChoice | None = None
    seeds: int = 0
    shared: dict[str, Any] = {}  # settings for every model, also for those added later
    total: SpendLimits = SpendLimits()

    @property
    def names(self) -> dict[str, str]:
        """The name that tables show for each contender, by its label."""
        short = short_names([contender.model for contender in self.contenders])
        return {each.label: short[each.model] + each.suffix for each in self.contenders}

    def slots(self) -> Iterator[Slot]:
        """Every run, seed by seed, so that a spent budget cuts every model short alike."""
        for seed in range(self.seeds):
            for spec in self.specs:
                for contender in self.contenders:
                    yield Slot(contender, spec, seed)

    def save(self, folder: Path) -> None:
        folders.write_file(folder / PLAN_FILE, self.model_dump_json(indent=2) + "\n")


def read_plan(folder: Path) -> ComparisonPlan | None:
    path = folder / PLAN_FILE
    if not path.is_file():
        return None
    data = load_json(path, MAX_INSTANCE_BYTES)
    if not isinstance(data, Mapping) or data.get("version") != FORMAT_VERSION:
        raise InputError(
            f"{path}: is no comparison of format version {FORMAT_VERSION}; "
            "if a newer masksynth wrote it, upgrade"
        )
    return validated(ComparisonPlan, data, str(path), stored=True)


def free_name(name: str, taken: Sequence[Contender | PlannedSpec]) -> str:
    """A folder name for `name` that none of `taken` has."""
    return folders.unused_name(folders.slug(name), [entry.folder for entry in taken])
