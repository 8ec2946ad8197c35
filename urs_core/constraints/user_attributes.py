"""The attributes that a user's spec declares. Their rules live in the user's checker."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from urs_core.constraints.base import Constraint
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Attribute, Field
from urs_core.tours.arguments import PER_ARC, PER_NODE, PER_ROW, Argument, Dtype, from_matrix
from urs_core.tours.state import State

_SHAPES = {"customer": PER_NODE, "instance": PER_ROW, "vehicle": PER_ROW, "pair": PER_ARC}
_WHOSE = {"vehicle": "of this route's vehicle", "pair": "[row, from, to]"}
_TORCH_TYPES = {"float": torch.float64, "long": torch.long, "bool": torch.bool}


class UserAttributes(Constraint):
    """A spec's attributes, as fields and mask arguments."""

    def fields(self) -> Iterator[Field]:
        return (attribute.field for attribute in self.problem.attributes)

    def setting(self) -> Iterator[str]:
        if self.problem.vehicle_attributes:
            yield (
                "Vehicles differ. The solver gives each route a vehicle for which the mask allows "
                "a first customer, so answer for this route's vehicle, even if that allows nothing."
            )

    def arguments(self) -> Iterator[Argument]:
        for attribute in self.problem.attributes:
            yield _argument(attribute, self._meaning(attribute))

    def draw(self, draft: BatchDraft) -> None:
        """Those per vehicle are drawn later, together with the kinds."""
        for attribute in self.problem.attributes:
            name = attribute.name
            if attribute.per == "instance":
                draft.tensors[name] = _sample(attribute, draft)
            elif attribute.per == "customer":
                values = _sample(attribute, draft, draft.customers)
                draft.tensors[name] = draft.behind_depots(values)
            elif attribute.per == "pair":
                matrix = draft.tensors[name] = _sample(attribute, draft, draft.nodes, draft.nodes)
                matrix.diagonal(dim1=1, dim2=2).zero_()
                if attribute.values:
                    matrix[:, : draft.depots] = matrix[:, :, : draft.depots] = 0

    def _meaning(self, attribute: Attribute) -> str:
        notes = []
        if attribute.per in _WHOSE:
            notes.append(_WHOSE[attribute.per])
        if attribute.values and not attribute.is_flag:
            codes = enumerate(attribute.values, start=1)
            notes.append(", ".join(f"{code} is {name}" for code, name in codes))
        empty = "False" if attribute.is_flag else "0"
        if attribute.per == "pair":
            notes.append(f"{empty} on the diagonal" + " and at depots" * bool(attribute.values))
        elif attribute.per == "customer" and self.problem.depots:
            notes.append(f"{empty} at depots")
        return attribute.meaning + (f" ({'; '.join(notes)})" if notes else "")


def draw_by_kind(attribute: Attribute, draft: BatchDraft, kinds: int) -> Tensor:
    """An attribute per vehicle, [count, kinds]. No name comes twice before each has come once."""
    if not attribute.values:
        return _sample(attribute, draft, kinds)
    shuffled = draft.uniform(len(attribute.values)).argsort(1) + attribute.bounds[0]
    return shuffled.repeat(1, kinds)[:, :kinds]


def _sample(attribute: Attribute, draft: BatchDraft, *shape: int) -> Tensor:
    low, high = attribute.small if draft.tiny and attribute.small else attribute.bounds
    return (draft.integers if attribute.integers else draft.uniform)(*shape, low=low, high=high)


def _argument(attribute: Attribute, meaning: str) -> Argument:
    name, shape = attribute.name, _SHAPES[attribute.per]
    dtype: Dtype = "bool" if attribute.is_flag else "long" if attribute.values else "float"
    unit, as_type = None if attribute.is_flag else attribute.unit, _TORCH_TYPES[dtype]

    def matrix(state: State) -> Tensor:
        return state.constant(f"{name} as shown", lambda: state.instances[name].to(as_type))

    if attribute.per == "pair":
        return replace(from_matrix(name, meaning, matrix), dtype=dtype, unit=unit, on_request=False)
    return Argument(name, meaning, shape, dtype, unit, lambda state: state.field(name).to(as_type))
