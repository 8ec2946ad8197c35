"""The globals that a mask runs in: stand-ins for its modules, and a few builtins."""

import builtins
import functools
import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import torch

from masksynth.sandbox import allowed


def fresh_globals(device: torch.device) -> dict[str, Any]:
    """Globals for one run of a candidate's module, whose new tensors land on `device`."""
    modules = _stand_ins(device)

    def import_module(
        name: str, _globals: Any = None, _locals: Any = None, fromlist: Sequence = (), _: int = 0
    ) -> ModuleType | None:
        if name in modules:
            return modules[name if fromlist else name.partition(".")[0]]
        # Import statements were checked statically, so this is torch's C++ borrowing the frame's
        # importer. It looks the module up in sys.modules afterwards and ignores the result.
        importlib.import_module(name)
        return None

    names = {name: getattr(builtins, name) for name in allowed.BUILTINS}
    names |= {"__import__": import_module, "print": _print_nothing}
    return {"__builtins__": names, "torch": modules["torch"], "math": modules["math"]}


def _print_nothing(*values: object, **options: object) -> None:
    """Debugging output is harmless, but must not reach the user's terminal."""


@functools.cache
def _stand_ins(device: torch.device) -> dict[str, ModuleType]:
    modules = {"__future__": ModuleType("__future__")}
    vars(modules["__future__"])["annotations"] = None
    for name, members in allowed.MODULES.items():
        real = vars(importlib.import_module(name))
        modules[name] = ModuleType(name)
        vars(modules[name]).update({member: real[member] for member in members & real.keys()})
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, modules[name])
    for name in allowed.FACTORIES:
        setattr(modules["torch"], name, functools.partial(getattr(torch, name), device=device))
    vars(modules["torch.cuda"])["is_available"] = lambda: device.type == "cuda"
    return modules
