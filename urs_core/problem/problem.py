"""A problem is a composition of constraints."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import Tensor

from urs_core.constraints import CONSTRAINTS
from urs_core.constraints.base import Constraint
from urs_core.constraints.features import FEATURES, Gauge, Timetable
from urs_core.constraints.user_attributes import UserAttributes
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute, Field
from urs_core.instances.fleets import stack_fleets, with_limits_by_kind
from urs_core.instances.kinds import usual_kind
from urs_core.instances.plain import PLANNING_KEYS, TIMETABLE_KEYS, Instance, listed_kinds
from urs_core.tours.arguments import Argument
from urs_core.tours.state import ProblemView, State

_Offer = TypeVar("_Offer")


@dataclass(frozen=True)
class Problem(ProblemView):
    """A set of constraints, with the `Traits` that they declare.

    Attributes:
        names: The constraints, as CONSTRAINTS names them.
        attributes: The fields that a user's spec adds.
        parameters: Values that replace the generator's usual ones.
        custom: Whether a user's checker applies.
    """

    names: tuple[str, ...]
    attributes: tuple[Attribute, ...] = ()
    parameters: tuple[tuple[str, float], ...] = ()
    custom: bool = False

    def __post_init__(self) -> None:
        if unknown := set(self.names) - CONSTRAINTS.keys():
            raise ValueError(f"unknown constraints {sorted(unknown)}; use {list(CONSTRAINTS)}")
        ordered = tuple(name for name in CONSTRAINTS if name in self.names)
        object.__setattr__(self, "names", ordered)
        for name in ordered:
            vars(self).update(CONSTRAINTS[name].traits)
        object.__setattr__(self, "parameters", tuple(sorted(dict(self.parameters).items())))
        for name, _ in self.parameters:
            if name not in self.parameter_names:
                raise ValueError(f"no parameter '{name}' here; use {list(self.parameter_names)}")
        if self.one_route and self.vehicle_attributes:
            raise ValueError("this base has one route; give per: instance in place of per: vehicle")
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

    @staticmethod
    def of(state: State) -> "Problem":
        """The whole problem of a state, which itself needs only a view of it."""
        assert isinstance(state.problem, Problem)
        return state.problem

    def has(self, constraint: str) -> bool:
        """Whether a constraint applies, for code that translates each one for another solver.

        Everything else asks a trait, so that a new constraint can give the same answer.
        """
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
        return _first_offered(constraint.gauge() for constraint in self.constraints)

    def features(self, instances: Instances) -> dict[str, Tensor]:
        """A policy's inputs for each node by slot, each float32 [batch, nodes]."""
        filled = {k: v.float() for c in self.constraints for k, v in c.features(instances).items()}
        if unknown := filled.keys() - FEATURES:
            raise ValueError(f"no policy reads the feature '{min(unknown)}'; use one of {FEATURES}")
        return filled

    def partners(self, instances: Instances) -> Tensor | None:
        """The node that a policy relates each node to, long [batch, nodes]."""
        return _first_offered(constraint.partners(instances) for constraint in self.constraints)

    def timetable(self, instances: Instances) -> Timetable | None:
        """The times that a policy watches."""
        return _first_offered(constraint.timetable(instances) for constraint in self.constraints)

    def planning(self, instance: Instance) -> Instance:
        """The instance's PLANNING_KEYS, but for those that this problem uses for its own fields."""
        return {k: instance[k] for k in PLANNING_KEYS if k in instance and k not in self.fields}

    def without_attributes(self, instance: Instance) -> Instance:
        """A copy without the user's attributes, whose names may mean something else to our code."""
        own = {attribute.name for attribute in self.attributes}
        return {key: value for key, value in instance.items() if key not in own}

    def vehicles(self, instance: Instance) -> list[Instance]:
        """The kinds that the instance lists, or else one for each depot, whose name is None."""
        if kinds := listed_kinds(instance):
            own = [
                a.name for a in self.attributes if a.name in TIMETABLE_KEYS and a.per == "vehicle"
            ]
            return (
                [{k: v for k, v in kind.items() if k not in own} for kind in kinds]
                if own
                else kinds
            )
        data = self.without_attributes(instance)
        unlisted = {
            "name": None,
            "count": data.get("max_vehicles_per_depot", math.inf),
            "capacity": data.get("capacity", math.inf),
        }
        depots = range(max(instance["depots"], 1))  # a tour begins at node 0
        return [usual_kind(data, depot, depot, self.open_routes) | unlisted for depot in depots]

    def stack(self, instances: Sequence[Instance]) -> Instances:
        """A batch of plain instances, which have equal sizes and the same kinds of vehicle."""
        if not listed_kinds(instances[0]):
            return Instances.stack(instances, self.fields)
        batch = stack_fleets(instances, self.fields, self.open_routes)
        return with_limits_by_kind(batch, instances, Problem(self.names).fields)

    def as_travelled(self, instances: Instances, name: str) -> Tensor:
        """The matrix `name` [batch, nodes, nodes] as routes pay it."""
        matrix = instances[name]
        for constraint in self.constraints:
            matrix = constraint.as_travelled(matrix, instances.depots)
        return matrix

    def unservable(self, instances: Instances) -> Tensor:
        """The required customers whom a trip of their own cannot serve, bool [batch, nodes]."""
        shape = (len(instances), max(instances.depots, 1), instances.nodes)
        fails = torch.zeros(shape, dtype=torch.bool, device=instances.device)
        if not self.optional_customers:
            for constraint in self.constraints:
                fails |= constraint.single_trip_fails(instances)
        fails[:, :, : instances.depots] = False
        return fails.all(1)


def _first_offered(offers: Iterable[_Offer | None]) -> _Offer | None:
    return next((offer for offer in offers if offer is not None), None)
