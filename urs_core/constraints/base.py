"""What a constraint can contribute to a problem. Each overrides only what it needs."""

from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Literal

import torch
from torch import Tensor

from urs_core.constraints.features import Gauge, Timetable
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import Argument
from urs_core.tours.state import ProblemView
from urs_core.tours.traits import Traits

SLACK = 1e-6  # how far a real-valued limit may be passed by rounding alone


class Constraint:
    """One part of a problem: its words, data, mask arguments, cost and policy features.

    Attributes:
        traits: The `Traits` that it changes, by name.
        variants: Further variant names that it brings, each with its constraints but `visits`.
        parameters: The names of the generator's parameters that `draw` reads.
        objective_in_words: Replaces the sentence of any earlier constraint.
        checked_on: What its checker gets as routes: each trip between two loadings, or each
            vehicle's whole day. None if it forbids and prices nothing, and so has no checker.
    """

    traits: ClassVar[Mapping[str, bool | int | str]] = {}
    variants: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    parameters: ClassVar[tuple[str, ...]] = ()
    objective_in_words: ClassVar[str] = ""
    checked_on: ClassVar[Literal["trips", "days"] | None] = "trips"

    def __init_subclass__(cls) -> None:
        for name in cls.traits:
            if not isinstance(getattr(Traits, name, None), bool | int | str):
                raise TypeError(f"{cls.__name__} sets '{name}', which is no trait")

    def __init__(self, problem: ProblemView):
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
        """The keys that it adds to an instance."""
        yield from ()

    def arguments(self) -> Iterator[Argument]:
        """The inputs that it offers to masks."""
        yield from ()

    def draw(self, draft: BatchDraft) -> None:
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
        """A policy's inputs for each node, [batch, nodes], under the slots in FEATURES."""
        return {}

    def partners(self, instances: Instances) -> Tensor | None:
        """The node that a policy should relate each node to, long [batch, nodes]."""
        return None

    def gauge(self) -> Gauge | None:
        """The resource that a policy should watch."""
        return None

    def timetable(self, instances: Instances) -> Timetable | None:
        """The times from which a policy can tell how long a visit would have to wait."""
        return None


def is_customer(instances: Instances) -> Tensor:
    """True at every node but the depots, bool [batch, nodes]."""
    flags = torch.arange(instances.nodes, device=instances.device) >= instances.depots
    return flags.expand(len(instances), -1)


def out_and_back(problem: ProblemView, instances: Instances, name: str) -> tuple[Tensor, Tensor]:
    """The matrix `name` from and to each depot, both [batch, depots, nodes]."""
    matrix, depots = problem.as_travelled(instances, name), max(instances.depots, 1)
    return matrix[:, :depots], matrix[:, :, :depots].mT


def pair_legs(problem: ProblemView, instances: Instances, name: str) -> tuple[Tensor, ...]:
    """The matrix `name` on each pair's own trip: out, across and back, each [batch, pairs]."""
    matrix, (pickup, delivery) = problem.as_travelled(instances, name), instances["pairs"].unbind(2)
    batch = torch.arange(len(instances), device=instances.device)[:, None]
    return matrix[batch, 0, pickup], matrix[batch, pickup, delivery], matrix[batch, delivery, 0]


def at_both_ends(instances: Instances, values: Tensor) -> Tensor:
    """values [batch, pairs] at each pickup and delivery, and 0 at depots: [batch, 1, nodes]."""
    blank = values.new_zeros(len(instances), instances.nodes)
    return blank.scatter(1, instances["pairs"].flatten(1), values.repeat_interleave(2, 1))[:, None]


def share(values: Tensor, whole: Tensor) -> Tensor:
    """values / whole, and 0 where both are 0."""
    return values / whole.clamp(min=1e-30)
