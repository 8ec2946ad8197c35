"""A trusted Python function as the judge's candidate, outside the sandbox."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from torch import Tensor

from masksynth.sandbox.results import ResultChecks, kept_in_words
from masksynth.sandbox.signatures import Signature, declared_arguments
from urs_core.decoding.program import INITIAL, MASK, UPDATE, MaskProgram, Values, each_tensor
from urs_core.decoding.stepper import LocalStepper, Stepper
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

MaskFunction = Callable[..., Tensor] | ModuleType


class LocalMask:
    """Calls a function on copies of the arguments that it names. Its exceptions pass through.

    `initial_state` and `update_state` are looked for on the function, then in its module.
    """

    def __init__(self, problem: Problem, mask: MaskFunction) -> None:
        self._problem, self._functions = problem, _functions(mask)
        signatures = {name: Signature.of_function(f) for name, f in self._functions.items()}
        self._declared = declared_arguments(signatures, problem.arguments)
        self._checks = ResultChecks(self._call)
        self.arguments = self.program(0).arguments

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        program = self.program(instances.shown_nodes)
        return program.answer(*program.after(self._problem, instances, owner, prefixes))

    def kept_after(self, one: Instances, prefix: Tensor) -> str:
        return kept_in_words(self.program(one.shown_nodes), self._problem, one, prefix)

    def stepper(self) -> Stepper:
        return _CheckedStepper(self)

    def program(self, nodes: int) -> MaskProgram:
        def invoke(function: str, rows: int, values: Values) -> Any:
            return self._checks.result(function, rows, nodes, values)

        return MaskProgram(self._declared, invoke)

    def _call(self, function: str, values: Values) -> Any:
        return self._functions[function](**each_tensor(values, Tensor.clone))


class _CheckedStepper:
    capturable = False

    def __init__(self, mask: LocalMask) -> None:
        self._mask = mask

    def reset(self, state: State) -> Tensor:
        self._stepper = LocalStepper(self._mask.program(state.instances.shown_nodes), pure=True)
        return self._stepper.reset(state)

    def step(self, move: Move) -> Tensor:
        return self._stepper.step(move)


def _functions(mask: MaskFunction) -> dict[str, Callable[..., Any]]:
    if isinstance(mask, ModuleType):
        beside = vars(mask)
    else:
        module = getattr(inspect.unwrap(mask), "__globals__", {})
        beside = module | getattr(mask, "__dict__", {}) | {MASK: mask}
    return {name: beside[name] for name in (MASK, INITIAL, UPDATE) if callable(beside.get(name))}
