"""One instance's figures, and the file that keeps them as they come."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from masksynth.errors import InputError


class Settings(BaseModel):
    """All that decides a measurement, besides the instance."""

    model_config = ConfigDict(frozen=True)

    time_limit: float
    reference_seconds: float
    against_pyvrp: bool
    weights: str  # a digest of the file
    seed: int
    device: str


class Measurement(BaseModel):
    """Objectives are None where no feasible solution was found."""

    version: Literal[1] = 1
    settings: Settings
    suite: str
    row: str
    name: str
    customers: int
    maximises: bool
    reference: float | None
    reference_from: Literal["published", "pyvrp"]
    pyvrp: float | None = None  # at our time limit, where the reference is a published one
    constructed: float | None
    construction_seconds: float
    improved: float | None
    improvement_seconds: float
    cpu_seconds: float  # of both; far below their sum, it shows that the machine was busy

    def gap(self, objective: float | None) -> float | None:
        """In percent of the reference. Above 0 is worse, for prizes too."""
        if objective is None or not self.reference:
            return None
        return 100 * (objective / self.reference - 1) * (-1 if self.maximises else 1)


class Results:
    """`results.jsonl`, a line per measurement. Several processes may add to one file."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self.path = folder / "results.jsonl"
        if self.path.exists() and not resume:
            raise InputError(f"{folder}: holds results already; add --resume, or change --out")
        folder.mkdir(parents=True, exist_ok=True)

    def read(self) -> list[Measurement]:
        """Torn or damaged lines are passed over, so their instances are measured again."""
        measurements = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else []:
            try:
                measurements.append(Measurement.model_validate_json(line))
            except ValidationError:
                continue
        return measurements

    def add(self, measurement: Measurement) -> None:
        torn = self.path.exists() and self.path.read_bytes()[-1:] not in (b"", b"\n")
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" * torn + measurement.model_dump_json() + "\n")
