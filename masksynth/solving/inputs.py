"""What a solver is given: an instance with its spec, and weights."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import torch

from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile, instance_from_data, read_instance
from masksynth.formats.rounding import Rounding
from masksynth.formats.spreadsheets.companions import NO_COMPANIONS, Companions
from masksynth.formats.text import quoted
from masksynth.specs import Spec, load_spec, spec_for
from urs_core.decoding.policy import Policy
from urs_core.policies.network import Network
from urs_core.policies.urs import URS
from urs_core.policies.urs.own_inputs import missing_attributes
from urs_core.problem.problem import Problem
from urs_core.weights import load_policy

InstanceSource = str | Path | Mapping[str, Any]  # a file, or the object that a JSON file holds

_shipped = cache(load_spec)
_log = logging.getLogger(__name__)


def open_instance(
    source: InstanceSource,
    spec: Spec | None,
    rounding: Rounding | str | None = None,
    companions: Companions = NO_COMPANIONS,
) -> InstanceFile:
    """Read an instance as the problem of `spec`, or as its own variant if there is no spec."""
    problem = spec.problem if spec else None
    if rounding is not None and rounding not in list(Rounding):
        raise InputError(f"rounding is {quoted(rounding)}; give one of {', '.join(Rounding)}")
    rounding = None if rounding is None else Rounding(rounding)
    if isinstance(source, str | Path):
        file = read_instance(source, problem, rounding, companions, lambda n: _shipped(n).problem)
        return _with_sheets_times(file)
    companions.refuse_for("instance")
    return instance_from_data(source, problem, rounding)


def _with_sheets_times(file: InstanceFile) -> InstanceFile:
    """So that the timetable is the stop sheet's even where no built-in rule is on time."""
    if file.sheet is None:
        return file
    added = {"service_time": file.sheet.service} if file.sheet.timed else {"no_travel_times": True}
    return replace(file, instance=added | file.instance)


def spec_of(file: InstanceFile, spec: Spec | None) -> Spec:
    """The file's own spec, or the user's with the constraints that the file's data add."""
    if spec is None and file.shipped_spec:
        spec = _shipped(file.shipped_spec)
    return spec.with_constraints(*file.problem.names) if spec else spec_for(file.problem)


@lru_cache(maxsize=1)  # so that a row of instances is warned of once
def warn_of_missing_inputs(policy: Policy, problem: Problem) -> None:
    names = policy.settings.own_inputs if isinstance(policy, URS) else ()
    if missing := missing_attributes(names, problem):
        _log.warning(
            "these weights were trained with attributes that this problem lacks (%s), which count "
            "as 0; the shipped weights may do better here",
            ", ".join(missing),
        )


def open_weights(source: str | Path, device: torch.device) -> Network:
    try:
        return load_policy(source, device)
    except (OSError, ValueError) as error:
        raise InputError(f"weights: {error}") from None
