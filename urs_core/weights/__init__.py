"""The weights that ship with the package, and the files that hold weights."""

from functools import cache
from pathlib import Path

import torch

from urs_core.policies.network import Network
from urs_core.weights.files import read_network

SHIPPED = ("urs", "pmsa-bitsp", "pmsa-bicvrp")


def weights_path(source: str | Path) -> Path:
    """The file of a shipped name, or else the path itself."""
    return Path(__file__).with_name(f"{source}.safetensors") if source in SHIPPED else Path(source)


def load_policy(source: str | Path = "urs", device: torch.device | str = "cpu") -> Network:
    """A frozen network, by its shipped name or from a file that training wrote."""
    load = _load_shipped if source in SHIPPED else _load
    return load(source, torch.device(device))


def _load(source: str | Path, device: torch.device) -> Network:
    network, _ = read_network(weights_path(source))
    return network.to(device).eval().requires_grad_(False)


_load_shipped = cache(_load)
