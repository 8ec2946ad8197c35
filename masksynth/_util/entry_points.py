"""Finding and loading what other packages register. Only one that is asked for is imported."""

import functools
import sys
import traceback
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

from masksynth.errors import InputError

_LONGEST_ERROR = 1000  # characters


def registered_names(group: str) -> list[str]:
    """The names in an entry-point group, in lower case."""
    return _names_on(tuple(sys.path), group)


@functools.cache
def _names_on(path: tuple[str, ...], group: str) -> list[str]:
    """Kept for each import path, since it reads a file of every installed package."""
    return sorted({entry.name.lower() for entry in entry_points(group=group)})


@functools.cache
def load_registered(group: str, name: str) -> Callable[..., Any]:
    """The function or class registered as `name`. Raises `InputError` if it cannot be used."""
    found = [entry for entry in entry_points(group=group) if entry.name.lower() == name]
    packages = " and ".join(sorted(entry.dist.name for entry in found if entry.dist))
    if len(found) != 1:
        why = f"{packages} each register it; uninstall one" if found else "it is not installed"
        raise InputError(f"the plug-in {name} ({group}) cannot be used: {why}")
    damaged = f"the plug-in {name} of the package {packages} ({found[0].value}) is damaged"
    try:
        loaded = found[0].load()
    except (Exception, SystemExit) as error:
        raise InputError(f"{damaged}: loading it raised {error_in_words(error)}") from None
    if not callable(loaded):
        raise InputError(f"{damaged}: it is a {type(loaded).__name__}, not a function or a class")
    return loaded


def error_in_words(error: BaseException) -> str:
    """An error that was caught from someone else's code, with the line that raised it."""
    what = f"{type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_ERROR]
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is the catcher's
    frames = [frame for frame in frames if "importlib" not in frame.filename]
    return what + (f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else "")
