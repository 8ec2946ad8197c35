"""The optimisers of one network, and their state as named tensors."""

from itertools import chain

import torch
from torch import Tensor

from urs_core.policies.network import Network
from urs_core.training.muon import Muon
from urs_core.training.recipe import Recipe

_MUON_FROM = 32  # narrower matrices gain nothing from being orthogonalised
# Parts that learn at a multiple of the rate, by a piece of their parameters' names.
_PACES = {
    ".neighbourhood.": 5,  # its layers are narrow, and every move of every problem trains them
    "own_inputs.": 25,  # they start at zero, beside weights that are trained already
}


class Optimiser:
    """AdamW, with Muon for the encoder's matrices if the recipe asks for it."""

    def __init__(self, network: Network, recipe: Recipe):
        self._parameters = dict(network.named_parameters())
        matrices = [
            parameter
            for parameter in network.layers.parameters()
            if recipe.optimiser == "muon"
            and parameter.dim() == 2
            and min(parameter.shape) >= _MUON_FROM
        ]
        paced = {
            part: [value for name, value in self._parameters.items() if part in name]
            for part in _PACES
        }
        taken = set(map(id, chain(matrices, *paced.values())))
        rest = [parameter for parameter in network.parameters() if id(parameter) not in taken]
        decay = recipe.weight_decay
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, weight_decay=decay, fused=True)
        ]
        for part, parameters in paced.items():
            if parameters:
                group = {"params": parameters, "pace": _PACES[part]}
                self._parts.append(torch.optim.AdamW([group], weight_decay=decay, fused=True))
        if matrices:
            self._parts.append(Muon(matrices, decay))

    def step(self, rate: float) -> None:
        """Apply the gradients and clear them."""
        gradients = [p.grad for p in self._parameters.values() if p.grad is not None]
        # Problems take turns, so each gets the same say whatever the size of its gradient.
        norm = torch.nn.utils.get_total_norm(gradients)
        if norm.isfinite() and norm > 0:
            torch._foreach_div_(gradients, norm)
            for part in self._parts:
                for group in part.param_groups:
                    group["lr"] = rate * group.get("pace", 1)
                part.step()
        for part in self._parts:
            part.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"optimiser/{name}/{key}": value
            for name, parameter in self._parameters.items()
            for part in self._parts
            for key, value in part.state.get(parameter, {}).items()
        }

    def load(self, tensors: dict[str, Tensor]) -> None:
        owners = {id(p): part for part in self._parts for p in part.param_groups[0]["params"]}
        for stored, value in tensors.items():
            if stored.startswith("optimiser/"):
                _, name, key = stored.split("/")
                parameter = self._parameters[name]
                owners[id(parameter)].state[parameter][key] = value.to(parameter.device)
