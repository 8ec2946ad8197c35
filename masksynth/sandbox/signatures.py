"""Which arguments a mask and its helpers ask for, whether read from source or from functions."""

import ast
import difflib
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from masksynth.sandbox import analysis
from masksynth.sandbox.errors import CandidateError
from urs_core.decoding.program import INITIAL, KEPT, MASK, UPDATE


@dataclass(frozen=True)
class Signature:
    """The parameters of one function."""

    named: tuple[str, ...]
    required: frozenset[str]
    takes_all: bool = False  # through **kwargs
    quoted: frozenset[str] = frozenset()  # the strings in its module
    is_source: bool = True  # which models read, in Markdown

    @classmethod
    def of_source(cls, function: ast.FunctionDef, module: ast.Module) -> "Signature":
        given = function.args
        positional = [*given.posonlyargs, *given.args]
        required = positional[: len(positional) - len(given.defaults)]
        keywords = zip(given.kwonlyargs, given.kw_defaults, strict=True)
        required += [keyword for keyword, default in keywords if default is None]
        takes_all = given.kwarg is not None and given.kwarg.arg in analysis.names_in(function)
        constants = (node.value for node in ast.walk(module) if isinstance(node, ast.Constant))
        return cls(
            tuple(parameter.arg for parameter in (*positional, *given.kwonlyargs)),
            frozenset(parameter.arg for parameter in required),
            takes_all,
            frozenset(value for value in constants if isinstance(value, str) and takes_all),
        )

    @classmethod
    def of_function(cls, function: Callable[..., object]) -> "Signature":
        every = inspect.signature(function).parameters.values()
        named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        constants = getattr(getattr(function, "__code__", None), "co_consts", ())
        return cls(
            tuple(p.name for p in named),
            frozenset(p.name for p in named if p.default is p.empty),
            any(p.kind == p.VAR_KEYWORD for p in every),
            frozenset(value for value in constants if isinstance(value, str)),
            is_source=False,
        )


def declared_arguments(
    functions: Mapping[str, Signature],
    offered: Collection[str],
    main: str = MASK,
    given: Collection[str] = (),
) -> dict[str, tuple[str, ...]]:
    """For `main`, and for its helpers if they count: the offered arguments that each takes.

    Those that are `given` are offered to `main` alone.
    """
    if main not in functions:
        raise CandidateError("error", f"the code defines no function called `{main}`")
    mask, missing = functions[main], [name for name in (INITIAL, UPDATE) if name not in functions]
    # A spec's own attribute of that name wins, and an idle `state=None` stays harmless.
    if KEPT in offered or KEPT not in mask.named or (KEPT not in mask.required and missing[1:]):
        return {main: _taken(main, mask, offered, given)}
    if missing:
        raise CandidateError(
            "error",
            f"`{main}` takes `{KEPT}`, but the code does not define `{'` or `'.join(missing)}`. "
            f"`{INITIAL}(...)` returns a dict of tensors, and `{UPDATE}({KEPT}, ...)` the next one",
        )
    if KEPT not in functions[UPDATE].named:
        raise CandidateError("error", f"`{UPDATE}` must take `{KEPT}`, and return the next one")
    return {
        main: _taken(main, mask, offered, given, besides=KEPT),
        INITIAL: _taken(INITIAL, functions[INITIAL], offered),
        UPDATE: _taken(UPDATE, functions[UPDATE], offered, besides=KEPT),
    }


def _taken(
    function: str,
    signature: Signature,
    usual: Collection[str],
    given: Collection[str] = (),
    besides: str | None = None,
) -> tuple[str, ...]:
    offered = dict.fromkeys([*given, *usual])
    for name in signature.named:
        if name in signature.required and name not in offered and name != besides:
            close = difflib.get_close_matches(name, offered, n=1)
            mark = "`" if signature.is_source else "'"
            hint = f" (did you mean {mark}{close[0]}{mark}?)" if close else ""
            place = f" of `{function}`" if function in (INITIAL, UPDATE) else ""
            raise CandidateError(
                "error", f"unknown argument `{name}`{place}{hint}; choose from {', '.join(offered)}"
            )
    if not signature.takes_all:
        return tuple(name for name in signature.named if name in offered)
    mentioned = signature.quoted.union(signature.named)
    return tuple(name for name in offered if name in mentioned or not _on_request(usual, name))


def _on_request(offered: Collection[str], name: str) -> bool:
    """The matrices are too dear to hand to a mask that never mentions them."""
    return isinstance(offered, Mapping) and name in offered and offered[name].on_request
