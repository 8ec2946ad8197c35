"""Verified masks for vehicle-routing problems, from a description and a checker.

The names below and the modules `testing`, `plugins`, `inspect_eval` and `rl4co_env` are the
public API. Every other module, and all of `urs_core`, is private and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from masksynth.errors import InputError, NoMaskError, ProviderError

if TYPE_CHECKING:
    from masksynth.drafts.runs import draft
    from masksynth.experiments.api import compare_models
    from masksynth.experiments.rebuild import write_report
    from masksynth.experiments.rewards import prompt_for, reward
    from masksynth.guides.runs import guide
    from masksynth.guides.verifying import verify
    from masksynth.masks.runs import run
    from masksynth.solving.check import check
    from masksynth.solving.generating import generate
    from masksynth.solving.pareto.solver import pareto_front
    from masksynth.solving.runtime import load_mask
    from masksynth.solving.solve import solve
    from masksynth.solving.training import train

__all__ = [
    "InputError",
    "NoMaskError",
    "ProviderError",
    "check",
    "compare_models",
    "draft",
    "generate",
    "guide",
    "load_mask",
    "pareto_front",
    "prompt_for",
    "reward",
    "run",
    "solve",
    "train",
    "verify",
    "write_report",
]

# Each of these needs torch, which `--help` and the sandbox's launcher must not wait for.
_HOMES = {
    "check": "solving.check",
    "compare_models": "experiments.api",
    "draft": "drafts.runs",
    "generate": "solving.generating",
    "guide": "guides.runs",
    "load_mask": "solving.runtime",
    "pareto_front": "solving.pareto.solver",
    "prompt_for": "experiments.rewards",
    "reward": "experiments.rewards",
    "run": "masks.runs",
    "solve": "solving.solve",
    "train": "solving.training",
    "verify": "guides.verifying",
    "write_report": "experiments.rebuild",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
