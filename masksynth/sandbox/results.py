"""What a mask and its helpers may return, and the message where they return something else."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from masksynth.sandbox.errors import CandidateError
from urs_core.decoding.guide import GUIDE
from urs_core.decoding.program import KEPT, MASK, Kept, MaskProgram, Values, some_rows
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem

_SHOWN_NUMBERS = 12
_ROW_CHECKS = 300  # calls of one candidate's helpers that are made again for one row


class ResultChecks:
    """Calls the functions of one candidate, and raises CandidateError for a wrong result."""

    def __init__(self, call: Callable[[str, Values], Any], row_checks: int = _ROW_CHECKS) -> None:
        self._call, self._row_checks, self._most_row_checks = call, 0, row_checks

    def result(self, function: str, rows: int, nodes: int, values: Values) -> Any:
        before = {key: _form(t) for key, t in values[KEPT].items()} if _keeps(values) else None
        # The function may edit the dict that it is given, which is needed again below.
        fresh = values if before is None else values | {KEPT: dict(values[KEPT])}
        result = self._call(function, fresh)
        if function in (MASK, GUIDE):
            _check_answer(result, rows, nodes, is_mask=function == MASK)
            return result
        _check_state(function, result, rows, before)
        if rows > 1 and self._row_checks < self._most_row_checks:
            self._row_checks += 1
            self._check_row(function, result, values, row=-self._row_checks * 7919 % rows)
        return result

    def _check_row(self, function: str, together: Kept, values: Values, row: int) -> None:
        alone = self._call(function, some_rows(values, slice(row, row + 1)))
        _check_state(function, alone, 1, None)
        for key, tensor in together.items():
            if key not in alone or not _alike(tensor[row : row + 1], alone[key]):
                raise CandidateError(
                    "error",
                    f"the state mixes rows: what `{function}` returns under {key!r} for a row "
                    "changes with the other rows of the batch. Keep the batch axis: reduce with "
                    "dim=1, use torch.where in place of `if`, and do not read row 0 for all rows",
                )


def kept_in_words(program: MaskProgram, problem: Problem, one: Instances, prefix: Tensor) -> str:
    """What a mask has kept after one prefix (long [1, steps]), for a counterexample."""
    _, kept = program.after(problem, one, torch.zeros(1, dtype=torch.long), prefix)
    return ", ".join(f"{key} {_numbers(tensor[0])}" for key, tensor in (kept or {}).items())


def _numbers(tensor: Tensor) -> str:
    values = tensor.flatten()[: _SHOWN_NUMBERS + 1].tolist()
    texts = [f"{value + 0.0:.6g}" if isinstance(value, float) else str(value) for value in values]
    if len(texts) > _SHOWN_NUMBERS:
        texts[-1] = "..."
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def _keeps(values: Values) -> bool:
    return isinstance(values.get(KEPT), dict)


def _alike(one: Tensor, other: Tensor) -> bool:
    return one.shape == other.shape and torch.allclose(
        one.double(), other.double(), rtol=1e-5, atol=1e-8, equal_nan=True
    )


def _form(tensor: Tensor) -> tuple[torch.dtype, list[int]]:
    return tensor.dtype, list(tensor.shape)


def _kind(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


def _check_answer(allowed: object, rows: int, nodes: int, is_mask: bool) -> None:
    if not isinstance(allowed, Tensor):
        found = _kind(allowed)
    elif not (allowed.dtype == torch.bool if is_mask else allowed.is_floating_point()):
        found = f"dtype {allowed.dtype}"
    elif allowed.shape != (rows, nodes):
        found = f"shape {list(allowed.shape)} where [batch, nodes] is {[rows, nodes]}"
    elif allowed.is_meta:
        found = f"a tensor on the device {allowed.device}"
    else:
        return
    wanted = "the mask must return a bool" if is_mask else "the guide must return a float"
    raise CandidateError("error", f"{wanted} tensor [batch, nodes], but returned {found}")


def _check_state(
    function: str, kept: object, rows: int, before: dict[str, tuple[torch.dtype, list[int]]] | None
) -> None:
    if fault := _state_fault(kept, rows, before):
        raise CandidateError("error", f"the state is wrong: `{function}` {fault}")


def _state_fault(
    kept: object, rows: int, before: dict[str, tuple[torch.dtype, list[int]]] | None
) -> str | None:
    if not isinstance(kept, dict):
        return f"must return a dict of tensors [batch, ...], but returned {_kind(kept)}"
    if before is not None and kept.keys() != before.keys():
        return f"returned the keys {list(kept)}, but the state has the keys {list(before)}"
    for key, tensor in kept.items():
        if not isinstance(tensor, Tensor) or tensor.is_meta:
            return f"returned {_kind(tensor)} under {key!r}, where a tensor [batch, ...] belongs"
        dtype, shape = before[key] if before is not None else _form(tensor)
        if list(tensor.shape) != shape:
            return f"changed the shape of {key!r} from {shape} to {list(tensor.shape)}"
        if shape[:1] != [rows]:
            return f"returned the shape {shape} under {key!r}, but the batch has {rows} rows"
        if tensor.dtype != dtype:
            hint = "; the arguments are float64" if tensor.dtype == torch.float64 else ""
            return f"changed the dtype of {key!r} from {dtype} to {tensor.dtype}{hint}"
    return None
