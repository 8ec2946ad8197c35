"""One instance's figures, and the file that keeps them as they come."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from masksynth._util.folders import append_line
from masksynth._util.output_files import require_writable
from masksynth.errors import InputError


class BenchSettings(BaseModel):
    """All that decides a measurement, besides the instance."""

    model_config = ConfigDict(frozen=True)

    time_limit: float
    reference_seconds: float | None  # None: as much CPU time as we take in all
    against_pyvrp: bool
    weights: str  # a digest of the file
    seed: int
    device: str
    # Results that lack these came from the first search, in Python.
    search_version: int = 1
    threads: int = 1
    start: str = "urs"
    spec: str | None = None  # a digest of the one that `--spec` names
    mask: str | None = None  # a digest of the one that `--mask` names
    guide: str | None = None  # "none", or a digest of the one that `--guide` names


class Measurement(BaseModel):
    """One instance's objectives and times. An objective is None if nothing feasible was found."""

    version: Literal[2, 3] = 3
    settings: BenchSettings
    suite: str
    row: str
    name: str
    customers: int
    maximises: bool
    asymmetric: bool | None  # None for files that version 1 measured
    reference: float | None
    reference_from: Literal["published", "pyvrp", "search"]
    search_seconds: float | None = None  # that the compiled search had, if it is the reference
    why_not_pyvrp: str | None = None  # what PyVRP cannot model
    mask: str | None = None  # URS's, as `solve` reports it; None in versions 1 and 2
    guide: str | None = None  # likewise
    notes: tuple[str, ...] = ()  # of `solve`, such as why a guide was not used
    pyvrp: float | None
    pyvrp_seconds: float | None  # of CPU time; None if PyVRP did not run
    constructed: float | None
    construction_seconds: float
    improved: float | None
    improvement_seconds: float
    cpu_seconds: float  # of both; far below their sum, it shows that the machine was busy

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, data: Any) -> Any:
        """Version 1 gave PyVRP fixed times, and did not say which instances are asymmetric."""
        if not isinstance(data, dict) or data.get("version") != 1:
            return data
        settings = BenchSettings.model_validate(data.get("settings"))
        if data.get("reference_from") == "pyvrp":
            pyvrp, seconds = data.get("reference"), settings.reference_seconds
        else:
            pyvrp = data.get("pyvrp")
            seconds = settings.time_limit if settings.against_pyvrp else None
        named = data.get("suite") == "variants"
        asymmetric = str(data.get("row")).startswith("A") if named else None
        return data | {
            "version": 2,
            "pyvrp": pyvrp,
            "pyvrp_seconds": seconds,
            "asymmetric": asymmetric,
        }

    def gap(self, objective: float | None) -> float | None:
        """How much worse `objective` is than the reference, in percent."""
        return self._percent_worse(objective, self.reference)

    @property
    def gap_to_pyvrp(self) -> float | None:
        """How much worse our improved result is than PyVRP's, in percent."""
        return self._percent_worse(self.improved, self.pyvrp)

    def _percent_worse(self, objective: float | None, other: float | None) -> float | None:
        if objective is None or not other:
            return None
        return 100 * (objective / other - 1) * (-1 if self.maximises else 1)


class ResultsFile:
    """The file `results.jsonl`, with a line per measurement. Several processes may add to it."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self.path = folder / "results.jsonl"
        require_writable(folder)
        if self.path.exists():
            if not resume:
                raise InputError(f"{folder}: holds results already; add --resume, or change --out")
            self.path.open("a", encoding="utf-8").close()  # a read-only one fails before any work

    def read(self) -> list[Measurement]:
        """The stored measurements. Damaged lines are passed over, and so measured again."""
        measurements = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else []:
            try:
                measurements.append(Measurement.model_validate_json(line))
            except ValidationError:
                continue
        return measurements

    def add(self, measurement: Measurement) -> None:
        torn = self.path.exists() and self.path.read_bytes()[-1:] not in (b"", b"\n")
        append_line(self.path, b"\n" * torn + measurement.model_dump_json().encode())
