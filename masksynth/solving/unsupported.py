"""Refusing the parts of an instance or a spec that a solver would otherwise ignore."""

from collections.abc import Container

from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.specs import Spec


def refuse_unsupported(
    file: InstanceFile, spec: Spec | None, command: str, supported: Container[str] = ("ids",)
) -> None:
    """Raise InputError for a planning key, or a spec's `cost`, that is not in `supported`."""
    used = [*file.problem.planning(file.instance), *(["cost"] if spec and spec.cost else [])]
    if key := next((key for key in used if key not in supported), None):
        what = "a spec's cost" if key == "cost" else f"the key {key}"
        raise InputError(f"{file.source}: {command} does not support {what}; remove it")
