"""Running code that a model wrote: restricted Python inside a confined worker process."""

import importlib
from typing import TYPE_CHECKING, Any

from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.launcher import preload
from masksynth.sandbox.limits import Limits

if TYPE_CHECKING:
    from masksynth.sandbox.client import Sandbox, SandboxedMask
    from masksynth.sandbox.in_process import accepted_stepper

__all__ = ["CandidateError", "Limits", "Sandbox", "SandboxedMask", "accepted_stepper", "preload"]


def __getattr__(name: str) -> Any:
    # These need torch, and `preload` is only of use before torch has been imported.
    if name in __all__:
        home = "in_process" if name == "accepted_stepper" else "client"
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
