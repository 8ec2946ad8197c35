"""What an expression stands for while it is translated."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Union

from masksynth.compiler.refusal import Place

Word = str  # a register or a literal of LLVM
Value = Union[
    Word, "Constant", "Datum", "WholeInstance", "Pack", "Stream", "Closure", "BoundMethod"
]
Distance = Callable[[], Word]  # writes the code for a branch distance: see `distances.py`
FUNCTIONS = (ast.FunctionDef, ast.Lambda)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Constant:
    """An object that follows from the source alone."""

    content: Any


@dataclass(frozen=True)
class Datum:
    """An object that follows from the instance. Its value never shapes the code."""

    content: Any


class Name(str):
    """A word that was read from a list of strings, or made from one of them."""


class WholeInstance:
    """The checker's first argument."""


class InstanceNamespace(WholeInstance):
    """`SimpleNamespace(**instance)`."""


@dataclass(frozen=True)
class Pack:
    """A tuple that is built only if it is stored."""

    items: tuple[Value, ...]


@dataclass(frozen=True)
class Stream:
    """A generator. `run(consume)` writes its loop, and calls `consume` at each `yield`."""

    run: Callable[[Callable[[Value], None]], None]
    inputs: tuple[Value, ...]  # the function and its arguments
    reusable: bool = False  # as a range or a dict's items are


@dataclass(frozen=True)
class BoundMethod:
    owner: Value
    name: str


@dataclass(frozen=True)
class Origin:
    """The module that a function comes from. The library's functions have no file name."""

    names: dict[str, Any]
    file_name: str | None


@dataclass
class Scope:
    """The variables of one copy of a function."""

    origin: Origin
    parent: "Scope | None" = None
    node: ast.FunctionDef | ast.Lambda | None = None
    assignments: Counter[str] = field(default_factory=Counter)
    slots: dict[str, tuple[str, str]] = field(
        default_factory=dict
    )  # the word, and its state: see `watch_variable`
    known: dict[str, Value] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)  # the names that a generator inside may read
    given: dict[str, bool] = field(default_factory=dict)  # these three are for `Distances`
    distances: dict[str, Distance | None] = field(default_factory=dict)
    distance_slots: dict[str, str] = field(default_factory=dict)

    def owner(self, name: str) -> "Scope | None":
        if name in self.assignments or name in self.known:
            return self
        return self.parent.owner(name) if self.parent else None


@dataclass(frozen=True)
class Closure:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    reusable: bool = False
    remembers: bool = False  # under `functools.cache`

    def outer_variables(self) -> Iterator[tuple[Scope, str]]:
        """The variables of enclosing functions that it may read or change."""
        own = {*assignments_in(self.node), *(each.arg for each in _parameters_of(self.node))}
        for name in sorted(names_in(self.node) - own):
            if owner := self.scope.owner(name):
                yield owner, name


@dataclass
class Frame:
    """Where control goes from the function that is being translated."""

    scope: Scope
    place: Place
    on_error: str
    callers: tuple[ast.AST, ...] = ()
    consume: Callable[[Value], None] | None = None
    loops: list[tuple[str, str]] = field(default_factory=list)  # for `continue` and for `break`
    returns: list[tuple[str, Value, Distance | None]] = field(default_factory=list)
    handling: Word | None = None  # the error that a bare `raise` raises again


def body_of(function: ast.FunctionDef | ast.Lambda) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function.body)]
    return function.body


def own_nodes(nodes: list[Any], skipped: tuple[type, ...] = FUNCTIONS) -> Iterator[ast.AST]:
    """The nodes of a function's body, without the insides of those nested in it."""
    for node in nodes:
        yield node
        if not isinstance(node, skipped):
            yield from own_nodes(list(ast.iter_child_nodes(node)), skipped)


def is_generator(function: Any) -> bool:
    nodes = own_nodes(body_of(function))
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def shared_names(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    inner = (*FUNCTIONS, *COMPREHENSIONS)
    nodes = own_nodes(body_of(function), inner)
    return {name for node in nodes if isinstance(node, inner) for name in names_in(node)}


def _parameters_of(function: ast.FunctionDef | ast.Lambda) -> list[ast.arg]:
    return [each for each in ast.walk(function.args) if isinstance(each, ast.arg)]


def assignments_in(function: ast.FunctionDef | ast.Lambda) -> Counter[str]:
    """How many places assign each local variable, parameters apart."""
    body = body_of(function)
    counts: Counter[str] = Counter()
    for node in own_nodes(body, FUNCTIONS + COMPREHENSIONS):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name):
                counts[name] += 1
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                counts[name] += 1
            case ast.alias(name, alias):
                counts[alias or name.partition(".")[0]] += 1
    for node in own_nodes(body):
        if isinstance(node, ast.NamedExpr):
            counts[node.target.id] += 2
    parameters = {each.arg for each in _parameters_of(function)}
    for node in ast.walk(function):
        if isinstance(node, ast.Nonlocal):
            counts.update(name for name in node.names if name in counts or name in parameters)
    for node in own_nodes(body):
        if isinstance(node, ast.Nonlocal | ast.Global):
            for name in node.names:
                del counts[name]
    return counts
