"""The networks that can be trained and stored, by name."""

from dataclasses import fields
from typing import Any

from urs_core.policies.network import Network
from urs_core.policies.pmsa import PMSA
from urs_core.policies.urs import URS

NETWORKS: dict[str, type[Network]] = {"urs": URS, "pmsa": PMSA}


def build_network(name: str, settings: dict[str, Any]) -> Network:
    """A network with fresh weights. Settings that are left out have their defaults."""
    if name not in NETWORKS:
        raise ValueError(f"unknown network '{name}'; use one of {list(NETWORKS)}")
    kind = NETWORKS[name]
    known = [field.name for field in fields(kind.Settings)]
    if unknown := settings.keys() - known:
        raise ValueError(f"{name} has no setting '{min(unknown)}'; it has {', '.join(known)}")
    return kind(kind.Settings(**settings))
