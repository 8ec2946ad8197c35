"""The kinds of task that comparisons run and `report` opens, by the name that folders store."""

import pkgutil
from typing import TYPE_CHECKING

from masksynth.errors import InputError
from masksynth.formats.text import quoted

if TYPE_CHECKING:
    from masksynth.guides.task import GuideTask
    from masksynth.masks.task import MaskTask

# Each is made from a spec, a device and the labels that the runs of that spec and seed share.
# They are imported on demand, since guides bring the route search with them.
_KINDS = {"mask": "masksynth.masks.task:MaskTask", "guide": "masksynth.guides.task:GuideTask"}


def kind_named(task: object) -> str:
    """A user's name of a kind, in lower case."""
    if not (isinstance(task, str) and task.lower() in _KINDS):
        raise InputError(f"task (--task): give {' or '.join(_KINDS)}, not {quoted(task)}")
    return task.lower()


def task_of_kind(kind: str) -> "type[MaskTask] | type[GuideTask]":
    if kind not in _KINDS:
        raise InputError(f"no task is called {kind!r}; if a newer masksynth wrote this, upgrade")
    return pkgutil.resolve_name(_KINDS[kind])
