"""What a comparison consists of, `comparison.json`, and how it grows when resumed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from masksynth._util import folders
from masksynth.errors import InputError
from masksynth.formats.text import MAX_INSTANCE_BYTES, load_json
from masksynth.llm.settings import Limits
from masksynth.synthesis.settings import Settings, validated

FORMAT_VERSION = 1
PLAN_FILE = "comparison.json"


class Contender(BaseModel):
    """A model with its settings: one row of the tables."""

    label: str
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    settings: Settings


class PlannedSpec(BaseModel):
    name: str
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    data: dict[str, Any]


@dataclass(frozen=True)
class Slot:
    """One run of a comparison."""

    contender: Contender
    spec: PlannedSpec
    seed: int

    @property
    def path(self) -> Path:
        """Its folder, within the comparison's."""
        return Path("runs", self.contender.folder, self.spec.folder, f"seed-{self.seed}")


class Plan(BaseModel):
    version: int = FORMAT_VERSION
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    contenders: list[Contender] = []
    specs: list[PlannedSpec] = []
    seeds: int = 0
    shared: dict[str, Any] = {}  # settings for every model, also for those added later
    total: Limits = Limits()

    def slots(self) -> Iterator[Slot]:
        """Seed by seed and spec by spec, so that a spent budget cuts every model short alike."""
        for seed in range(self.seeds):
            for spec in self.specs:
                for contender in self.contenders:
                    yield Slot(contender, spec, seed)

    def save(self, folder: Path) -> None:
        folders.write_file(folder / PLAN_FILE, self.model_dump_json(indent=2) + "\n")


def read_plan(folder: Path) -> Plan | None:
    path = folder / PLAN_FILE
    if not path.is_file():
        return None
    data = load_json(path, MAX_INSTANCE_BYTES)
    if not isinstance(data, Mapping) or data.get("version") != FORMAT_VERSION:
        raise InputError(
            f"{path}: is no comparison of format version {FORMAT_VERSION}; "
            "if a newer masksynth wrote it, upgrade"
        )
    return validated(Plan, data, str(path))


def free_name(name: str, taken: Sequence[Contender | PlannedSpec]) -> str:
    """A folder name for `name` that none of `taken` has."""
    return folders.unused_name(folders.slug(name), [entry.folder for entry in taken])
