"""Verified masks for vehicle-routing problems, from a description and a checker.

The names below and `masksynth.testing` are the public API. Every other module, and all of
`urs_core`, is private and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from masksynth.errors import InputError, NoMaskError, ProviderError

if TYPE_CHECKING:
    from masksynth.compare.api import compare_models
    from masksynth.judge import verify
    from masksynth.pareto.solver import pareto_front
    from masksynth.reports import write_report
    from masksynth.runs import run
    from masksynth.solving.check import check
    from masksynth.solving.solver import solve
    from masksynth.training import train

__all__ = [
    "InputError",
    "NoMaskError",
    "ProviderError",
    "check",
    "compare_models",
    "pareto_front",
    "run",
    "solve",
    "train",
    "verify",
    "write_report",
]

# Each of these needs torch, which `--help` and the sandbox's launcher must not wait for.
_HOMES = {
    "check": "solving.check",
    "compare_models": "compare.api",
    "pareto_front": "pareto.solver",
    "run": "runs",
    "solve": "solving.solver",
    "train": "training",
    "verify": "judge",
    "write_report": "reports",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
