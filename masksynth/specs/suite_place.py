"""Where a spec stands in the benchmark suite."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class SuitePlace(BaseModel):
    """The suite that a task was drawn from, and its level and family there. Results repeat it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int
    seed: int
    level: int
    family: str = Field(min_length=1, max_length=100)

    @classmethod
    def of(cls, spec_data: Mapping[str, Any]) -> "SuitePlace | None":
        """That of a stored spec, if it is a suite task."""
        return cls.model_validate(spec_data["suite"]) if spec_data.get("suite") else None

    def as_result_keys(self) -> dict[str, Any]:
        named = {"suite_version": self.version, "suite_seed": self.seed}
        return named | {"level": self.level, "family": self.family}
