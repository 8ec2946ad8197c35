"""Which function of the library stands for which of Python's."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
STAND_INS: dict[Any, Callable[..., Any]] = {}
METHODS: dict[str, Callable[..., Any]] = {}
ATTRIBUTES: dict[str, Callable[..., Any]] = {}
REUSABLE: set[Callable[..., Any]] = set()
IMPURE: set[Any] = set()  # originals that change an argument
ONLY_PRECOMPUTED: set[Any] = set()  # harmless originals whose last digit cannot be followed
MISSING: Any = ...  # an argument that was not given


def _registering(table: dict[Any, Any], keys: tuple[Any, ...]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        table.update(dict.fromkeys(keys, function))
        return function

    return register


def stands_for(*originals: Any, impure: bool = False) -> Callable[[Function], Function]:
    if impure:
        IMPURE.update(originals)
    return _registering(STAND_INS, originals)


def method(*names: str) -> Callable[[Function], Function]:
    return _registering(METHODS, names)


def attribute(name: str) -> Callable[[Function], Function]:
    return _registering(ATTRIBUTES, (name,))


def reusable(function: Function) -> Function:
    """A generator whose original can be read more than once, as a range can."""
    REUSABLE.add(function)
    return function
