"""The attributes that a user's spec declares. Their rules live in the user's checker."""

from collections.abc import Iterator

from urs_core.constraints.base import Constraint
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument, from_field


class UserAttributes(Constraint):
    """A spec's attributes, as fields and mask arguments."""

    def fields(self) -> Iterator[Field]:
        return (attribute.field for attribute in self.problem.attributes)

    def arguments(self) -> Iterator[Argument]:
        for attribute in self.problem.attributes:
            per_customer = attribute.per == "customer"
            at_depots = " (0 at depots)" if per_customer and self.problem.depots else ""
            shape = PER_NODE if per_customer else PER_ROW
            yield from_field(attribute.name, attribute.meaning + at_depots, shape, attribute.unit)

    def draw(self, draft: BatchDraft) -> None:
        for attribute in self.problem.attributes:
            low, high = attribute.small if draft.tiny and attribute.small else attribute.bounds
            sample = draft.integers if attribute.integers else draft.uniform
            if attribute.per == "customer":
                values = draft.behind_depots(sample(draft.customers, low=low, high=high))
            else:
                values = sample(low=low, high=high)
            draft.tensors[attribute.name] = values
