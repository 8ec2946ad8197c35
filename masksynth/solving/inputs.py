"""An instance together with the spec that judges its solutions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from masksynth.formats.instances import InstanceFile, instance_from_data, read_instance
from masksynth.formats.rounding import Rounding
from masksynth.specs import Spec, spec_for

InstanceSource = str | Path | Mapping[str, Any]  # a file, or the object that a JSON file holds


def open_instance(
    source: InstanceSource, spec: Spec | None, rounding: Rounding | str | None = None
) -> InstanceFile:
    problem = spec.problem if spec else None
    rounding = None if rounding is None else Rounding(rounding)
    if isinstance(source, str | Path):
        return read_instance(source, problem, rounding)
    return instance_from_data(source, problem, rounding)


def spec_of(file: InstanceFile, spec: Spec | None) -> Spec:
    """The file's own spec, or the user's with the constraints that the file's data add."""
    return spec.with_constraints(*file.problem.names) if spec else spec_for(file.problem)
