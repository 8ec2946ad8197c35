"""The settings as keywords of Python functions, in groups. `settings.py` checks their values."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args, get_type_hints

from masksynth.evolution.settings import option_name, unknown_key
from masksynth.llm.prices import Price
from masksynth.llm.providers.function import AskFunction
from masksynth.llm.settings import ReplyParameter

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class ModelKeywords(TypedDict, total=False):
    """Which model is asked, and how."""

    llm: str | AskFunction
    temperature: float | None
    effort: str | None
    extra_body: str | Mapping[str, Any] | None
    reply_tokens: int
    reply_parameter: ReplyParameter | None
    timeout: float
    retries: int
    key_variable: str | None
    price: str | Sequence[float] | Mapping[str, float] | Price | None


class MethodKeywords(TypedDict, total=False):
    """How candidates are proposed, under any strategy."""

    prompt: str
    evolve: bool
    score: str
    repair: bool
    work: int
    tuning: bool
    feedback: bool
    population: int
    operators: str | Sequence[str]
    concurrency: int
    templates: str | Path | Mapping[str, str]


class BudgetKeywords(TypedDict, total=False):
    """What one run may spend."""

    max_queries: int
    max_tokens: int | None
    max_cost: float | None


class RunKeywords(ModelKeywords, MethodKeywords, BudgetKeywords, total=False):
    strategy: str


def with_keywords(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """For a function that ends in `**keywords: Unpack[...]`: show each of them in `help`.

    A misspelt keyword becomes an `InputError` with a suggestion, as it is in an experiment file.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    added = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=..., annotation=kind)
        for name, kind in get_type_hints(get_args(rest.annotation)[0]).items()
    ]
    signature = signature.replace(parameters=[*own, *added])

    @functools.wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for name in keywords:
            if name not in signature.parameters:
                raise unknown_key(f"{name} ({option_name(name)})", name, signature.parameters)
        return function(*arguments, **keywords)

    call.__dict__["__signature__"] = signature
    return call
