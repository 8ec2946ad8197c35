"""What the solver is given: a problem with its mask and its checker."""

from collections.abc import Callable
from dataclasses import dataclass

from urs_core.decoding.guide import Guide
from urs_core.decoding.stepper import Mask
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Check
from urs_core.problem.problem import Problem


@dataclass(frozen=True)
class Task:
    """A problem, its mask and its checker. `draw(count, customers, seed)` replaces `generate`."""

    problem: Problem
    mask: Mask
    check: Check
    draw: Callable[[int, int, int], Instances] | None = None
    guide: Guide | None = None
