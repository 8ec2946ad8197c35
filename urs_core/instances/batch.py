"""A batch of instances of equal size, as tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from urs_core.instances.fields import Field
from urs_core.instances.plain import Instance


@dataclass(frozen=True, eq=False)
class Instances:
    """Instances of one size, in float64 and the user's units. Depots are the first nodes."""

    depots: int
    tensors: Mapping[str, Tensor]
    fields: Mapping[str, Field]

    @classmethod
    def stack(cls, instances: Sequence[Instance], fields: Mapping[str, Field]) -> "Instances":
        """Batch plain instances. Keys that are not among `fields` are left behind."""
        tensors = {
            name: _to_tensor([instance[name] for instance in instances], field)
            for name, field in fields.items()
            if field.required or all(name in instance for instance in instances)
        }
        # Files often put a huge number on the diagonal, which no route travels.
        for name, tensor in tensors.items():
            if fields[name].axis == "arc":
                tensor.diagonal(dim1=1, dim2=2).zero_()
        return cls(instances[0]["depots"], tensors, fields)

    @classmethod
    def concatenate(cls, batches: Sequence["Instances"]) -> "Instances":
        names = batches[0].tensors
        joined = {name: torch.cat([batch[name] for batch in batches]) for name in names}
        return replace(batches[0], tensors=joined)

    def __len__(self) -> int:
        return len(self["distance_matrix"])

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[name]

    def __contains__(self, name: str) -> bool:
        return name in self.tensors

    @property
    def nodes(self) -> int:
        return self["distance_matrix"].shape[1]

    @property
    def customers(self) -> int:
        return self.nodes - self.depots

    @property
    def device(self) -> torch.device:
        return self["distance_matrix"].device

    def to(self, device: torch.device | str) -> "Instances":
        return replace(self, tensors={name: t.to(device) for name, t in self.tensors.items()})

    def select(self, index: Tensor | slice | list[int]) -> "Instances":
        """Some instances of the batch."""
        return replace(self, tensors={name: t[index] for name, t in self.tensors.items()})

    def take_nodes(self, nodes: Tensor, depots: int | None = None) -> "Instances":
        """Keep and renumber `nodes` (long [batch, kept], depots first, pairs whole).

        A batch of one gives as many instances as `nodes` has rows.
        """
        count = len(nodes)
        batch = torch.arange(count, device=self.device)[:, None]
        taken = {}
        for name, tensor in self.tensors.items():
            tensor = tensor.expand(count, *tensor.shape[1:])
            match self.fields[name].axis:
                case "instance":
                    taken[name] = tensor
                case "node":
                    taken[name] = tensor[batch, nodes]
                case "arc":
                    taken[name] = tensor[batch[:, :, None], nodes[:, :, None], nodes[:, None, :]]
                case "pair":
                    taken[name] = _renumber_pairs(tensor, nodes, self.nodes)
        return Instances(self.depots if depots is None else depots, taken, self.fields)

    def rescale(self, unit: str, factor: float | Tensor) -> "Instances":
        """Multiply every field of `unit` by one factor, or by one per instance ([batch])."""
        factors = torch.as_tensor(factor, dtype=torch.float64, device=self.device)
        scaled = {
            name: tensor * factors.reshape(-1, *[1] * (tensor.dim() - 1))
            for name, tensor in self.tensors.items()
            if self.fields[name].unit == unit
        }
        return replace(self, tensors={**self.tensors, **scaled})

    def to_dict(self, index: int) -> Instance:
        """One instance as a checker sees it. Whole-numbered fields are ints, as in a JSON file."""
        instance: Instance = {"depots": self.depots}
        for name, tensor in self.tensors.items():
            values = tensor[index].cpu().numpy()
            whole = np.all((values == np.trunc(values)) & (np.abs(values) < 2**53))
            instance[name] = (values.astype(np.int64) if whole else values).tolist()
        return instance


def _to_tensor(values: list[Any], field: Field) -> Tensor:
    if field.axis == "pair":
        return torch.from_numpy(np.array(values, dtype=np.int64)).reshape(len(values), -1, 2)
    return torch.from_numpy(np.array(values, dtype=np.float64))


def _renumber_pairs(pairs: Tensor, kept: Tensor, nodes: int) -> Tensor:
    """pairs [batch, pairs, 2] and kept [batch, kept] -> the kept pairs under their new numbers."""
    count = len(kept)
    numbers = torch.arange(kept.shape[1], device=kept.device).expand_as(kept)
    new_number = kept.new_full((count, nodes), -1).scatter(1, kept, numbers)
    renumbered = new_number.gather(1, pairs.flatten(1)).view(count, -1, 2)
    return renumbered[(renumbered >= 0).all(2)].view(count, -1, 2)
