"""Counting a guide's work. It reads no tensor's value, so one call shows what all calls take."""

import inspect
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tag, Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from masksynth.sandbox.compiler import CompiledMask
from masksynth.sandbox.errors import CandidateError, TooCostly

SIZE = 50  # customers, at which an allowance is stated
MOST_OPERATIONS = 300
_LEAST_ROWS = 32  # with fewer, a constant table would count as work for each row
_PATIENCE = 10  # times the allowance, up to which counting goes on so as to tell the whole

_FREE = {"_unsafe_view", "scalar_tensor"}
_GATHERS = {"gather", "index", "index_select", "take"}
_PRODUCTS = {"mm", "bmm", "mv", "addmm", "baddbmm", "addbmm"}
_UNSEEN_READS = {"tolist", "__repr__", "__format__"}  # by the dispatcher
_FROM_LISTS = {"tensor", "as_tensor", "new_tensor"}
_READS = (
    "it reads a tensor's value into Python, or makes a shape that depends on one. "
    "Use torch.where, gather and a fixed topk, and no `if`, int() or boolean index on tensors"
)


@dataclass(frozen=True)
class Work:
    """What a call takes: its operations, and their units of [batch, nodes] by line of code."""

    operations: int
    by_line: Counter[str]

    @property
    def units(self) -> float:
        return sum(self.by_line.values())

    def __add__(self, other: "Work") -> "Work":
        return Work(self.operations + other.operations, self.by_line + other.by_line)

    def require_within(self, allowance: float, nodes: int, what: str, times: int = 1) -> None:
        growth = max((nodes - 1) / SIZE, 1)
        units, operations = allowance * growth, MOST_OPERATIONS * growth
        if round(self.units, 1) > times * units or self.operations > times * operations:
            dearest = "; ".join(f"{n:,.0f} in {line}" for line, n in self.by_line.most_common(3))
            raise TooCostly(
                f"{what} takes {'over ' * (times > 1)}{self.units:,.1f} units of work in "
                f"{self.operations:,} operations, but may take {units:,.0f} in {operations:,.0f}. "
                f"The most units: {dearest}",
                round(self.units, 1),
            )


class Meter(TorchDispatchMode):
    """Counts one call on `rows` of `nodes`, and stops it once it is far past its `allowance`."""

    def __init__(self, code: CompiledMask, rows: int, nodes: int, allowance: float) -> None:
        super().__init__()
        self.work = Work(0, Counter())
        self._code, self._nodes, self._allowance = code, nodes, allowance
        self._unit = max(rows, _LEAST_ROWS) * max(nodes, SIZE + 1)
        self._calls = _Calls()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # else the first use imports torch's compiler, which takes a second

    @contextmanager
    def counting(self) -> Iterator[None]:
        with self._calls, self:
            yield

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, read = func.overloadpacket.__name__, _tensors([args, kwargs])
        if _reads_values(func, read) and not self._calls.checks_its_input:
            raise CandidateError("refused", _READS)
        if name in _PRODUCTS:  # these may take long for a small result, so they are paid first
            left, right = read[-2:]
            self._charge(left.numel() * (right.shape[-1] if right.dim() > 1 else 1))
        elif name == "_cdist_forward":
            self._charge(read[0].numel() * read[1].shape[-2])
        result = func(*args, **(kwargs or {}))
        is_free = func.is_view or Tag.inplace_view in func.tags or name in _FREE
        if not (is_free or name in _PRODUCTS or name == "_cdist_forward"):
            touched = _tensors(result) + ([] if name in _GATHERS else read)
            self._charge(max((tensor.numel() for tensor in touched), default=0))
        return result

    def _charge(self, elements: int) -> None:
        line = self._code.line_among(traceback.walk_stack(inspect.currentframe()))
        if line:  # else it is our own copy of the arguments, for code that may edit them
            self.work += Work(1, Counter({line: elements / self._unit}))
            self.work.require_within(self._allowance, self._nodes, "a call", _PATIENCE)


class _Calls(TorchFunctionMode):
    """Watches the calls in which the dispatcher misses a read, or sees a harmless one."""

    checks_its_input = False

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        lists = [each for each in (*args, *kwargs.values()) if isinstance(each, list | tuple)]
        if name in _UNSEEN_READS or (name in _FROM_LISTS and _tensors(lists)):
            raise CandidateError("refused", _READS)
        classes = args[1] if args[1:] else kwargs.get("num_classes")
        self.checks_its_input = name == "one_hot" and isinstance(classes, int) and classes > 0
        return func(*args, **kwargs)


def _reads_values(operation: Any, read: list[Tensor]) -> bool:
    if operation.overloadpacket.__name__ == "index":
        return any(index.dtype in (torch.bool, torch.uint8) for index in read[1:])
    return bool({Tag.data_dependent_output, Tag.dynamic_output_shape} & {*operation.tags})


def _tensors(values: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]
