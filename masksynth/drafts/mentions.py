"""What code speaks of: keys, names and numbers. Nothing here runs it."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from masksynth.evolution.replies import parsed
from urs_core.instances.plain import TimedRoute

_TIME_KEYS = {"time_windows", "service_time", "duration_matrix", "release_time", "working_hours"}


@dataclass(frozen=True)
class Mentions:
    words: frozenset[str]
    numbers: frozenset[float]

    @classmethod
    def of(cls, sources: Iterable[str], values: Iterable[object] = ()) -> "Mentions":
        """The constants in `sources`, and `values`."""
        nodes = [node for tree in map(parsed, sources) if tree for node in ast.walk(tree)]
        found = [*values, *(node.value for node in nodes if isinstance(node, ast.Constant))]
        words = {value for value in found if isinstance(value, str)}
        if any(isinstance(n, ast.Attribute) and n.attr in TimedRoute.__slots__ for n in nodes):
            words |= {"time_windows", "service_time", "duration_matrix"}
        if "duration_matrix" in words:
            words.add("distance_matrix")
        if "capacity" in words:
            words.add("demand")
        numbers = (v for v in found if isinstance(v, int | float) and not isinstance(v, bool))
        return cls(frozenset(words), frozenset(n for n in numbers if 1e-3 < abs(n) < 1e9))

    @property
    def is_about_time(self) -> bool:
        return bool(self.words & _TIME_KEYS)
