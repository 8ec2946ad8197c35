"""A spec's attributes as further inputs. Their weights start at zero, so they change nothing."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from urs_core.constraints.base import share
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute
from urs_core.problem.problem import Problem

_MOST_CLASSES = 8  # a wider range of integers is only an amount
_LARGEST = 4.0  # of a scaled amount, since a file may lie far outside the declared range


def input_names(problem: Problem) -> tuple[str, ...]:
    """What a network can read of the attributes: amounts, as `volume`, and classes, as `zone=2`."""
    return tuple(name for attribute in problem.attributes for name, _ in _inputs(attribute))


def missing_attributes(names: Sequence[str], problem: Problem) -> list[str]:
    """The attributes behind these inputs that the problem does not have."""
    return sorted({name.partition("=")[0] for name in names} - {a.name for a in problem.attributes})


def _inputs(attribute: Attribute) -> Iterator[tuple[str, int | None]]:
    """Each input's name, and the code of its class, which is None for an amount."""
    name, (low, high) = attribute.name, attribute.bounds
    if attribute.values and not attribute.is_flag:
        yield from ((f"{name}={value}", code) for code, value in enumerate(attribute.values, 1))
        return
    yield name, None
    if attribute.integers and attribute.per != "instance" and 1 < high - low < _MOST_CLASSES:
        yield from ((f"{name}={code}", code) for code in range(int(low), int(high) + 1))


class OwnInputs(nn.Module):
    """Adds to each node's embedding, and to what the decoder takes each arc to cost.

    Inputs are found by name, and one that a problem lacks is 0. Further names go at the end, so
    the weights of fewer names are the leading part of each parameter.
    """

    def __init__(self, names: Sequence[str], width: int):
        super().__init__()
        self._names, count = names, len(names)
        self.of_node = nn.Parameter(torch.zeros(count, width))
        self.of_ends = nn.Parameter(torch.zeros(1 + count, count))  # from any node, then by input
        self.of_arc = nn.Parameter(torch.zeros(count))

    def forward(
        self, problem: Problem, instances: Instances, longest: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Embeddings [batch, nodes, width] and prices [batch, nodes, nodes].

        `longest` is each instance's longest distance, [batch].
        """
        offered = {name: (a, code) for a in problem.attributes for name, code in _inputs(a)}
        nodes = self.of_node.new_zeros(len(instances), instances.nodes, len(self._names))
        prices: Tensor | float = 0.0
        for index, name in enumerate(self._names):
            if name not in offered:
                continue
            attribute, code = offered[name]
            given = instances[attribute.name]
            values = (_scaled(attribute, given, longest) if code is None else given == code).float()
            if attribute.per == "pair":
                prices = prices + self.of_arc[index] * values
                values = values.mean(2)
            nodes[:, :, index] = values.view(len(instances), -1)
        ends = (self.of_ends[0] + nodes @ self.of_ends[1:]) @ nodes.mT
        return nodes @ self.of_node, ends + prices


def _scaled(attribute: Attribute, values: Tensor, longest: Tensor) -> Tensor:
    """values [batch, ...], at about -1 to 1."""
    each = (-1, *[1] * (values.dim() - 1))
    if attribute.unit == "distance":
        scaled = share(values, longest.view(each))
    elif bound := max(map(abs, attribute.bounds)):
        scaled = values / bound
    elif attribute.per == "instance":
        scaled = values.asinh() / _LARGEST  # nothing says what size is usual
    else:
        scaled = share(values, values.abs().flatten(1).amax(1).view(each))
    return scaled.clamp(-_LARGEST, _LARGEST)
