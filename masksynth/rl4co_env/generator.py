"""A spec's instances as TensorDicts: its fields under their own names, in float64."""

from typing import Any

import torch
from rl4co.envs.common.utils import Generator
from tensordict import TensorDict
from torch import Tensor

from masksynth.errors import InputError
from masksynth.solving.generating import checked_customers, draw_batches, is_euclidean
from masksynth.specs import Spec
from urs_core.constraints.visits import plane_distances
from urs_core.instances.batch import Instances

_SAMPLED = 16
# What rl4co and the environment write. A spec's attribute of such a name gets a prefix.
_TAKEN = {
    *("action", "action_mask", "done", "extra", "mask", "next", "reward", "terminated"),
    *("truncated", "actions", "arcs", "context", "current_node", "dead", "episode"),
    *("first_node", "locs", "node_features", "partner"),
}


class SpecGenerator(Generator):
    """Draws as `masksynth.generate` does, with seeds from torch's global generator."""

    def __init__(self, spec: Spec, customers: int) -> None:
        super().__init__()
        self.spec = spec
        self.sample = next(draw_batches(spec, _SAMPLED, checked_customers(spec, customers), 0))
        self.num_loc = self.sample.customers

    def _generate(self, batch_size: list[int]) -> TensorDict:
        if len(batch_size) != 1 or batch_size[0] < 1:
            raise InputError(f"batch_size is {list(batch_size)}; give one number, such as [64]")
        seed = int(torch.randint(2**62, (), device="cpu"))
        batches = draw_batches(self.spec, batch_size[0], self.num_loc, seed)
        return TensorDict.cat([self.to_td(batch) for batch in batches])

    def to_td(self, batch: Instances) -> TensorDict:
        """Without a matrix that follows from the coordinates, since rl4co copies it per start."""
        if batch.depots != self.sample.depots:
            raise InputError(
                f"{self.spec.source}: its instances have {self.sample.depots} and {batch.depots} "
                "depots, but an environment has one number of depots"
            )
        tensors = {_key(name): tensor for name, tensor in batch.tensors.items()}
        if not self.spec.instances and is_euclidean(batch):
            del tensors["distance_matrix"]
        return TensorDict(tensors | {"locs": locs(batch)}, batch_size=[len(batch)])

    def from_td(self, td: TensorDict) -> Instances:
        fields, keys = self.spec.problem.fields, set(td.keys())
        tensors = {name: td[_key(name)] for name in fields if _key(name) in keys}
        if "distance_matrix" not in tensors and "coordinates" in tensors:
            tensors["distance_matrix"] = plane_distances(tensors["coordinates"])
        if missing := [n for n, field in fields.items() if field.required and n not in tensors]:
            raise InputError(
                f"the TensorDict has no {_key(missing[0])}; "
                "make it with env.generator or env.from_instances"
            )
        return Instances(self.sample.depots, tensors, fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.spec.to_data(), self.num_loc)


def locs(batch: Instances) -> Tensor:
    """Points in the unit square, which only a policy sees: float32 [batch, nodes, 2].

    Without coordinates they are the distances from and to node 0.
    """
    distances = batch["distance_matrix"]
    to_first = torch.stack([distances[:, 0], distances[:, :, 0]], 2)
    points = batch.tensors.get("coordinates", to_first)
    shifted = points - points.amin(1, keepdim=True)
    fitted = shifted / shifted.amax((1, 2), keepdim=True).clamp(min=1e-30)
    inside = ((points >= 0) & (points <= 1)).all((1, 2), keepdim=True)
    return torch.where(inside, points, fitted).float()


def _key(name: str) -> str:
    return f"spec_{name}" if name in _TAKEN else name


def _restored(spec: dict[str, Any], customers: int) -> SpecGenerator:
    return SpecGenerator(Spec.from_data(spec), customers)
