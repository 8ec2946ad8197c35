"""A trusted Python function as the judge's candidate, outside the sandbox."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from masksynth.formats.text import suggestion
from masksynth.sandbox import CandidateError
from urs_core.decoding.stepper import LocalStepper, Stepper
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import State


class LocalMask:
    """Calls `function` on copies of the arguments that it names. Its exceptions pass through."""

    def __init__(self, problem: Problem, function: Callable[..., Tensor]) -> None:
        self._problem, self._function = problem, function
        self.arguments = _declared(problem, function)

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        state = State.at_prefixes(self._problem, instances, owner, prefixes, self.arguments)
        values = state.arguments(self.arguments).items()
        copies = {k: v.clone() if isinstance(v, Tensor) else v for k, v in values}
        return self.answer(state, copies)

    def stepper(self) -> Stepper:
        return _CheckedStepper(self)

    def answer(self, state: State, arguments: dict[str, Any]) -> Tensor:
        allowed, shape = self._function(**arguments), [state.rows, state.nodes]
        if not isinstance(allowed, Tensor):
            found = f"a {type(allowed).__name__}"
        elif allowed.dtype != torch.bool or list(allowed.shape) != shape:
            found = f"{allowed.dtype} {list(allowed.shape)}"
        else:
            return allowed
        raise CandidateError(
            "error", f"the mask must return a bool tensor [batch, nodes], here {shape}, not {found}"
        )


class _CheckedStepper(LocalStepper):
    def __init__(self, mask: LocalMask) -> None:
        super().__init__(lambda **arguments: mask.answer(self._state, arguments), mask.arguments)


def _declared(problem: Problem, function: Callable[..., Tensor]) -> tuple[str, ...]:
    offered, parameters = problem.arguments, inspect.signature(function).parameters.values()
    for each in parameters:
        variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if each.name not in offered and each.default is each.empty and not variadic:
            hint = suggestion(each.name, offered) or f"; choose from {', '.join(offered)}"
            raise CandidateError("error", f"unknown argument `{each.name}`{hint}")
    if any(each.kind == each.VAR_KEYWORD for each in parameters):
        return tuple(offered)
    return tuple(each.name for each in parameters if each.name in offered)
