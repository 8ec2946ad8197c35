"""The keyword arguments of `run` and `compare_models`: telling those given from those left out."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from masksynth.llm.prices import Price
from masksynth.synthesis.settings import option_name, unknown_key

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
PriceLike = str | Sequence[float] | Mapping[str, float] | Price
TemplatesLike = str | Path | Mapping[str, str]


class Unset(Enum):
    """The type of `UNSET`, the default of a setting. None would not do: it lifts a limit."""

    UNSET = "UNSET"

    def __repr__(self) -> str:
        return self.value


UNSET = Unset.UNSET


def given_keywords(arguments: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of a function's `arguments` that are among `names` and were not left out."""
    return {name: arguments[name] for name in names if arguments[name] is not UNSET}


def naming_unknown_keywords(
    function: Callable[Parameters, Returned],
) -> Callable[Parameters, Returned]:
    """Make a misspelt keyword an `InputError` with a suggestion, as it is in an experiment file."""
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for name in keywords:
            if name not in known:
                raise unknown_key(f"{name} ({option_name(name)})", name, known)
        return function(*arguments, **keywords)

    return call
