"""A problem is a composition of constraints."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from urs_core.constraints import CONSTRAINTS
from urs_core.constraints.base import Constraint, Gauge
from urs_core.constraints.user_attributes import UserAttributes
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute, Field
from urs_core.instances.plain import Instance
from urs_core.tours.arguments import Argument
from urs_core.tours.padded import leg_costs


@dataclass(frozen=True)
class Problem:
    """Plain data. `parameters` override the generator's; `custom` says a user's checker applies."""

    names: tuple[str, ...]
    attributes: tuple[Attribute, ...] = ()
    parameters: tuple[tuple[str, float], ...] = ()
    custom: bool = False

    def __post_init__(self) -> None:
        if unknown := set(self.names) - CONSTRAINTS.keys():
            raise ValueError(f"unknown constraints {sorted(unknown)}; use {list(CONSTRAINTS)}")
        ordered = tuple(name for name in CONSTRAINTS if name in self.names)
        object.__setattr__(self, "names", ordered)
        object.__setattr__(self, "parameters", tuple(sorted(dict(self.parameters).items())))
        for name, _ in self.parameters:
            if name not in self.parameter_names:
                raise ValueError(f"no parameter '{name}' here; use {list(self.parameter_names)}")
        if self.attributes:
            base = Problem(self.names)
            taken = base.fields.keys() | {n for n, a in base.arguments.items() if not a.on_request}
            if clashes := taken & {attribute.name for attribute in self.attributes}:
                raise ValueError(f"the name '{min(clashes)}' is built in; rename the attribute")

    def __reduce__(self) -> tuple[Any, ...]:
        # Cached arguments hold lambdas, which do not pickle.
        return Problem, (self.names, self.attributes, self.parameters, self.custom)

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Problem":
        attributes = tuple(Attribute(**entry) for entry in data["attributes"])
        return cls(tuple(data["names"]), attributes, data["parameters"], data["custom"])

    def has(self, constraint: str) -> bool:
        return constraint in self.names

    def with_constraints(self, *names: str) -> "Problem":
        return replace(self, names=self.names + names)

    def with_parameters(self, **parameters: float) -> "Problem":
        return replace(self, parameters=self.parameters + tuple(parameters.items()))

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        return (*(CONSTRAINTS[name](self) for name in self.names), UserAttributes(self))

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple({n: None for name in self.names for n in CONSTRAINTS[name].parameters})

    @property
    def depots(self) -> int:
        """How many depots generated instances have."""
        if self.has("multi_depot"):
            return int(dict(self.parameters).get("depots", 3))
        return 0 if self.has("no_depot") else 1

    @property
    def one_route(self) -> bool:
        return self.has("one_route")

    @property
    def optional_customers(self) -> bool:
        return any(constraint.optional_customers for constraint in self.constraints)

    @property
    def maximises(self) -> bool:
        return any(constraint.maximises for constraint in self.constraints)

    @property
    def free_start(self) -> bool:
        """Whether a tour may start at any node. A user's rule may care, so those start at 0."""
        return self.has("no_depot") and not self.custom

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field.name: field for c in self.constraints for field in c.fields()}

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """All that a mask may name. A later constraint's version replaces an earlier one's."""
        return {argument.name: argument for c in self.constraints for argument in c.arguments()}

    @property
    def listed_arguments(self) -> dict[str, Argument]:
        """Those worth a prompt's tokens or a search's time."""
        usual = {name: a for name, a in self.arguments.items() if not a.on_request}
        return {name: a for name, a in usual.items() if self.custom or not a.advanced}

    @property
    def raw_arguments(self) -> dict[str, Argument]:
        """The data as given, the tour so far, the load and the clock."""
        names = (name for constraint in self.constraints for name in constraint.raw_arguments())
        return {name: self.arguments[name] for name in names if name in self.arguments}

    @property
    def prose(self) -> tuple[str, ...]:
        """The rules in sentences about whole routes."""
        return tuple(sentence for constraint in self.constraints for sentence in constraint.prose())

    @property
    def goal(self) -> str:
        """The objective and the setting, in words that forbid nothing."""
        objective = [c.objective_in_words for c in self.constraints if c.objective_in_words][-1]
        return " ".join([objective, *(s for c in self.constraints for s in c.setting())])

    @property
    def rules(self) -> tuple[str, ...]:
        """One sentence for each thing that is forbidden."""
        return tuple(rule for constraint in self.constraints for rule in constraint.rules())

    @property
    def gauge(self) -> Gauge | None:
        """The one resource that a policy watches: the first that a constraint offers."""
        return next(filter(None, (constraint.gauge() for constraint in self.constraints)), None)

    def stack(self, instances: Sequence[Instance]) -> Instances:
        return Instances.stack(instances, self.fields)

    def as_travelled(self, instances: Instances, name: str) -> Tensor:
        """The matrix `name` [batch, nodes, nodes] as routes pay it."""
        matrix = instances[name]
        for constraint in self.constraints:
            matrix = constraint.as_travelled(matrix, instances.depots)
        return matrix

    def objective(self, instances: Instances, owner: Tensor, tours: Tensor) -> Tensor:
        """owner [rows], tours [rows, steps] -> [rows]: the cost, or the prize if `maximises`."""
        distances = self.as_travelled(instances, "distance_matrix")
        value = leg_costs(distances, owner, tours, instances.depots).sum(1)
        for constraint in self.constraints:
            value = constraint.objective(value, instances, owner, tours)
        return value

    def unservable(self, instances: Instances) -> Tensor:
        """bool [batch, nodes]: required customers whom a trip of their own cannot serve."""
        shape = (len(instances), max(instances.depots, 1), instances.nodes)
        fails = torch.zeros(shape, dtype=torch.bool, device=instances.device)
        if not self.optional_customers:
            for constraint in self.constraints:
                fails |= constraint.single_trip_fails(instances)
        fails[:, :, : instances.depots] = False
        return fails.all(1)
