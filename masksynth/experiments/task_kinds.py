"""The kinds of task that comparisons run and `report` opens, by the name that folders store."""

from masksynth.errors import InputError
from masksynth.masks.task import MaskTask

# Each is made from a spec, a device and the labels that the runs of that spec and seed share.
_KINDS = {task.results.kind: task for task in [MaskTask]}


def task_of_kind(kind: str) -> type[MaskTask]:
    if kind not in _KINDS:
        raise InputError(f"no task is called {kind!r}; if a newer masksynth wrote this, upgrade")
    return _KINDS[kind]
