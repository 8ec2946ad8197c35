"""The part of the search that numba compiles. It allocates nothing and holds no Python object.

Each function takes `s`, one thread's `layout.Memory`. `anneal.py` has the main loop. An iteration
removes customers (`ruin.py`) and puts them back (`recreate.py`) where `insertion.py` finds room.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Let compiled code call `function`."""
    return register_jitable(error_model="numpy")(function)
