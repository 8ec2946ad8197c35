"""A batch of instances of equal size, as tensors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from urs_core.instances.fields import Field, decoded, encoded
from urs_core.instances.kinds import Kinds, unlimited_kind
from urs_core.instances.plain import Instance


@dataclass(frozen=True, eq=False)
class Instances:
    """Instances of one size, in float64 and the user's units. Depots are the first nodes.

    With `kinds`, each of those depots stands for a kind of vehicle.
    """

    depots: int
    tensors: Mapping[str, Tensor]
    fields: Mapping[str, Field]
    kinds: Kinds | None = None

    @classmethod
    def stack(cls, instances: Sequence[Instance], fields: Mapping[str, Field]) -> "Instances":
        """Batch plain instances. Keys that are not among `fields` are left behind."""
        tensors = {
            name: _to_tensor([encoded(instance[name], field) for instance in instances], field)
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
    def shown_nodes(self) -> int:
        """How many nodes a mask sees."""
        return self.nodes - self.kinds.hidden if self.kinds else self.nodes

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
        depots = self.depots if depots is None else depots
        return Instances(depots, taken, self.fields, self.kinds and self.kinds.first(depots))

    def with_kinds(
        self, kinds: Kinds, values: Mapping[Field, Tensor | list[list[float]]]
    ) -> "Instances":
        """A copy of its depot for each kind, with the `values` [batch, kinds] of more fields."""
        order = torch.tensor([*kinds.homes, *range(self.depots, self.nodes)], device=self.device)
        copied = self.take_nodes(order.expand(len(self), -1), len(kinds.homes))
        added = {
            field.name: torch.nn.functional.pad(
                torch.as_tensor(by_kind, dtype=torch.float64), (0, self.customers)
            )
            for field, by_kind in values.items()
        }
        fields = {**self.fields, **{field.name: field for field in values}}
        return Instances(copied.depots, {**copied.tensors, **added}, fields, kinds)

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
        """One instance as a checker sees it, with its names, booleans and list of vehicles."""
        if self.kinds:
            return self._with_vehicles(index, self.kinds)
        instance = self.to_numbers(index)
        for name in self.tensors:
            instance[name] = decoded(instance[name], self.fields[name], self.depots)
        return instance

    def plain_nodes(self, nodes: Iterable[int]) -> list[int]:
        """Nodes of this batch by the numbers that `to_dict` gives them."""
        return list(map(self.kinds.plain_node, nodes) if self.kinds else nodes)

    def _with_vehicles(self, index: int, kinds: Kinds) -> Instance:
        one = self.select([index])
        own = {n: one[n][0, : self.depots] for n in self.tensors if self.fields[n].per_vehicle}
        shared = {name: tensor for name, tensor in one.tensors.items() if name not in own}
        nodes = [*map(kinds.homes.index, range(kinds.depots)), *range(self.depots, self.nodes)]
        without = Instances(self.depots, shared, self.fields)
        instance = without.take_nodes(torch.tensor([nodes]), kinds.depots).to_dict(0)
        values = {name: decoded(_as_lists(own[name]), self.fields[name], 0) for name in own}
        instance["vehicles"] = [
            unlimited_kind(instance, kind, home, kinds.open_routes)
            | {name: by_kind[kind] for name, by_kind in values.items()}
            for kind, home in enumerate(kinds.homes)
        ]
        del instance["capacity"]
        return instance

    def to_numbers(self, index: int) -> Instance:
        """One instance as the tensors hold it, in lists. Whole-numbered fields are ints."""
        return {"depots": self.depots} | {n: _as_lists(t[index]) for n, t in self.tensors.items()}


def _as_lists(tensor: Tensor) -> Any:
    values = tensor.cpu().numpy()
    whole = ((values == np.trunc(values)) & (np.abs(values) < 2**53)).all()
    return (values.astype(np.int64) if whole else values).tolist()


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
