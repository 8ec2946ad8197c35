"""Weights and checkpoints on disk: safetensors, with a card that says how they were made."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from urs_core.policies.network import Network
from urs_core.policies.registry import build_network

FORMAT_VERSION = 1
Card = dict[str, Any]  # "network", "settings", "recipe", "progress" and "hardware"


def write_tensors(path: Path, tensors: dict[str, Tensor], card: Card) -> None:
    """Replace the file in one step, so that a kill never leaves half of one."""
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = json.dumps(card)
    metadata = {"format": str(FORMAT_VERSION), "card": text, "sha256": _digest(stored, text)}
    partial = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        partial.write_bytes(save(stored, metadata))
        partial.replace(path)
    except OSError as error:  # that of a full disk names no file
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], Card]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged or holds no weights ({error})") from error
    if metadata.get("format") != str(FORMAT_VERSION):
        raise ValueError(f"{path} was not written by this or an earlier release of masksynth")
    if metadata.get("sha256") != _digest(tensors, metadata.get("card", "")):
        raise ValueError(f"{path} is damaged: its checksum does not match")
    return tensors, json.loads(metadata["card"])


def read_network(path: Path) -> tuple[Network, Card]:
    """The network in a weights file or a checkpoint."""
    tensors, card = read_tensors(path)
    with torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's seed
        network = build_network(card["network"], card["settings"])
    network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    return network, card


def _digest(tensors: dict[str, Tensor], card: str) -> str:
    digest = hashlib.sha256(card.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
