"""An instance and its routes as plain Python data, the form that checkers and files use."""

from collections.abc import Callable
from typing import Any

Instance = dict[str, Any]
Routes = list[list[int]]
Check = Callable[[Instance, Routes], list[str]]
