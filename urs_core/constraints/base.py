"""What a constraint can contribute to a problem. Each overrides only what it needs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import torch
from torch import Tensor

from urs_core.instances.batch import Instances
from urs_core.instances.draft import Draft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import Argument
from urs_core.tours.state import Running, State

if TYPE_CHECKING:
    from urs_core.problem.problem import Problem

SLACK = 1e-6  # how far a real-valued limit may be passed by rounding alone


@dataclass(frozen=True)
class Gauge:
    """How much of a resource is left, about 0 to 1, as the policy sees it: [rows]."""

    read: Callable[[State], Tensor]
    needs: tuple[Running, ...]


class Constraint:
    parameters: ClassVar[tuple[str, ...]] = ()
    objective_in_words: ClassVar[str] = ""
    optional_customers: ClassVar[bool] = False
    maximises: ClassVar[bool] = False

    def __init__(self, problem: "Problem"):
        self.problem = problem

    def setting(self) -> Iterator[str]:
        """Sentences that a reader needs but that forbid nothing."""
        yield from ()

    def rules(self) -> Iterator[str]:
        """One sentence for each thing that is forbidden."""
        yield from ()

    def prose(self) -> Iterator[str]:
        """The rules as a user would put them: about whole routes, and not move by move."""
        return self.rules()

    def raw_arguments(self) -> Iterable[str]:
        """The names of the arguments that go with `prose`: data as given, and nothing derived."""
        return [field.name for field in self.fields()]

    def fields(self) -> Iterator[Field]:
        yield from ()

    def arguments(self) -> Iterator[Argument]:
        yield from ()

    def draw(self, draft: Draft) -> None:
        """Add this constraint's fields to `draft.tensors`."""

    def single_trip_fails(self, instances: Instances) -> Tensor:
        """Where a trip to one node breaks the rule: bool, broadcast to [batch, depots, nodes]."""
        return torch.zeros((), dtype=torch.bool, device=instances.device)

    def as_travelled(self, matrix: Tensor, depots: int) -> Tensor:
        """matrix [batch, nodes, nodes] -> what routes pay for its arcs."""
        return matrix

    def objective(
        self, value: Tensor, instances: Instances, owner: Tensor, tours: Tensor
    ) -> Tensor:
        """The objective [rows] of tours [rows, steps], given its `value` so far."""
        return value

    def features(self, instances: Instances) -> dict[str, Tensor]:
        """The policy's inputs by slot, each [batch, nodes]. The slots that are named make λ."""
        return {}

    def gauge(self) -> Gauge | None:
        return None


def is_customer(instances: Instances) -> Tensor:
    """bool [batch, nodes]."""
    flags = torch.arange(instances.nodes, device=instances.device) >= instances.depots
    return flags.expand(len(instances), -1)


def out_and_back(problem: "Problem", instances: Instances, name: str) -> tuple[Tensor, Tensor]:
    """The matrix `name` from and to each depot, both [batch, depots, nodes]."""
    matrix, depots = problem.as_travelled(instances, name), max(instances.depots, 1)
    return matrix[:, :depots], matrix[:, :, :depots].mT


def share(values: Tensor, whole: Tensor) -> Tensor:
    """values / whole, and 0 where both are 0."""
    return values / whole.clamp(min=1e-30)
