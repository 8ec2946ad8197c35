"""A second look at the nearest allowed nodes, in units of their own spacing.

The encoder sees the map once, before any node is taken. This sees what is left round the vehicle
now, and it looks the same in a dense cluster of a large instance as in a small, even one.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from urs_core.constraints.features import Timetable
from urs_core.decoding.policy import FORBIDDEN
from urs_core.policies.urs.representation import SLOTS, Representation
from urs_core.tours.rows import lowest_in_row

LEARNED = 6  # features of a node that come from the encoder
SPACE_FEATURES, TIME_FEATURES, _ROW_FEATURES = 13, 6, 6
FAR = 4.0  # spacings, beyond which all is alike
QUERY_SCALE = 0.25
OUTPUT_SCALE = 0.25  # clipping multiplies scores by 50


class Neighbourhood(nn.Module):
    """Adjusts the scores of the way home and the nearest nodes. It starts as no change at all."""

    def __init__(self, width: int, neighbours: int, hidden: int):
        super().__init__()
        self.of_node = nn.Linear(width, LEARNED, bias=False)
        self.of_query = nn.Linear(width, hidden, bias=False)
        self.of_row = nn.Linear(_ROW_FEATURES, hidden, bias=False)
        self.of_problem = nn.Linear(len(SLOTS), hidden)
        self.of_rank = nn.Parameter(torch.randn(1 + neighbours, hidden) * 0.2)
        features = SPACE_FEATURES + LEARNED + TIME_FEATURES
        self.first = nn.Parameter(torch.randn(features, hidden) * features**-0.5)
        self.own, self.nearby, self.overall = (
            nn.Parameter(torch.randn(hidden, hidden) * (2 * hidden) ** -0.5) for _ in range(3)
        )
        self.output = nn.Parameter(torch.zeros(hidden))


class Situation(NamedTuple):
    """Where each row stands. Those that a problem lacks are None."""

    current: Tensor  # long [rows]
    home: Tensor  # long [rows]
    gauge: Tensor | None  # [rows]
    clock: Tensor | None  # [rows]
    queries: Tensor  # [rows, width]


class _Candidates(NamedTuple):
    """Each row's home, and then its nearest nodes. Too few allowed ones are filled up."""

    nodes: Tensor  # long [rows, count]
    first_node: Tensor  # of the row's instance, in tables flattened over the batch; long [rows, 1]
    legs: Tensor  # from the current node to each, in flattened matrices; long [rows, count]
    arcs: Tensor  # from each to each other; long [to, rows, from]
    open: Tensor  # 1 for an allowed customer, else 0; [rows, count]
    onward: Tensor  # the same, for a move from one to another; [to, rows, from]


class NeighbourhoodScorer:
    """A `Neighbourhood`, applied to one batch. `nodes` is [batch × views, nodes, width]."""

    def __init__(
        self,
        layers: Neighbourhood,
        nodes: Tensor,
        inputs: Representation,
        timetable: Timetable | None,
    ):
        self._layers, (self._batch, self._size, _) = layers, inputs.costs.shape
        self._count = min(len(layers.of_rank), self._size)
        self._costs = inputs.costs.contiguous().flatten()
        self._learned = layers.of_node(nodes).flatten(0, 1)
        self._groups, self._base = len(nodes), layers.of_problem(inputs.slots)
        self._loads = inputs.load_share.flatten()
        self._worth = inputs.worth.flatten()
        self._others = 1 - torch.eye(self._count, device=nodes.device)[:, None]
        self._times = (
            []
            if timetable is None
            else [
                values.float().contiguous().flatten()
                for values in (timetable.travel, timetable.opens, timetable.closes, inputs.service)
            ]
        )

    def adjusted(self, scores: Tensor, costs: Tensor, excluded: Tensor, at: Situation) -> Tensor:
        """New scores. The three tensors and the result are [rows, nodes]."""
        layers, rows = self._layers, len(scores)
        with torch.no_grad():
            near = self._candidates(costs, excluded, at)
            features, of_row, closeness = self._space(near, scores, excluded, at)
            if at.clock is not None:
                features += self._time(near, at.clock)
        own = self._firsts(rows, self._groups) + near.nodes
        learned = self._learned.index_select(0, own.flatten())
        context = torch.addmm(self._base, of_row, layers.of_row.weight.T)
        context = context.addmm(at.queries, layers.of_query.weight.T, alpha=QUERY_SCALE)
        hidden = (context[:, None] + layers.of_rank[: self._count]).flatten(0, 1)
        hidden.addmm_(learned, layers.first[:LEARNED])
        hidden.addmm_(torch.stack(features).flatten(1).T, layers.first[LEARNED:][: len(features)])
        by_row = hidden.relu_().view(rows, self._count, -1)
        shares = near.open / near.open.sum(1, keepdim=True).clamp(min=1)
        mean = (shares[:, :, None] * by_row).sum(1, keepdim=True)
        second = (closeness @ by_row).flatten(0, 1) @ layers.nearby
        second = second.addmm_(hidden, layers.own).view_as(by_row) + mean @ layers.overall
        change = second.relu_() @ (OUTPUT_SCALE * layers.output)
        return scores.scatter_add(1, near.nodes, change)

    def _firsts(self, rows: int, groups: int) -> Tensor:
        """Where each row's group begins in a table of [groups × nodes]: long [rows, 1]."""
        row = torch.arange(rows, device=self._costs.device)[:, None]
        return row // (rows // groups) * self._size

    def _candidates(self, costs: Tensor, excluded: Tensor, at: Situation) -> _Candidates:
        keys = (costs - excluded).scatter_(1, at.home[:, None], FORBIDDEN)
        nodes, first = lowest_in_row(keys, self._count), self._firsts(len(costs), self._batch)
        is_open = (excluded.gather(1, nodes) == 0).float()
        is_open[:, 0] = 0
        legs = (first + at.current[:, None]) * self._size + nodes
        arcs = ((first + nodes) * self._size)[None] + nodes.T.contiguous()[:, :, None]
        onward = is_open.T.contiguous()[:, :, None] * self._others
        return _Candidates(nodes, first, legs, arcs, is_open, onward)

    def _space(
        self, near: _Candidates, scores: Tensor, excluded: Tensor, at: Situation
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """Features [rows, count], those of the row, and weights [rows, from, to] by closeness."""
        legs, between = _at(self._costs, near.legs), _at(self._costs, near.arcs)
        count = near.open.sum(1, keepdim=True)
        spacing = (legs * near.open).sum(1, keepdim=True) / count.clamp(min=1) + 1e-4
        way_home = _at(
            self._costs, (near.first_node + at.current[:, None]) * self._size + at.home[:, None]
        )
        back = between[0].clone()
        between.div_(spacing).clamp_(max=FAR)
        legs = legs / spacing
        closeness = (between * -3).exp_().mul_(near.onward)
        crowd = closeness.sum(0)
        nearer = (FAR - between).mul_(near.onward)
        gauge = torch.ones_like(spacing) if at.gauge is None else at.gauge[:, None]
        own = near.first_node + near.nodes
        loads = _at(self._loads, own)
        known = scores.gather(1, near.nodes) + excluded.gather(1, near.nodes)
        features = [
            legs.clamp(max=FAR) - 1,
            (legs + 0.05).log_().clamp_(max=2),
            near.open,
            ((back - way_home) / spacing).clamp_(-FAR, FAR),
            2 * back,
            2 * (FAR - nearer.amax(0)).clamp_(max=2) - 1,
            FAR - 1 - nearer.sum(0) / count.clamp(min=1),
            (crowd + 0.01).log_(),
            (between[1 % self._count] - 1) * near.open[:, 1 % self._count, None],
            4 * loads,
            2 * (loads / (gauge + 1e-3)).clamp_(-1, 1),
            _at(self._worth, own),
            (known - known.amax(1, keepdim=True)).mul_(10).clamp_(min=-3).add_(1),
        ]
        left = 1 - excluded.mean(1, keepdim=True) / FORBIDDEN
        of_row = [
            spacing.log() + 2.5,
            2 * way_home,
            2 * gauge - 1,
            2 * left - 1,
            2 * count / self._count - 1,
            (way_home / spacing + 0.1).log_(),
        ]
        return features, torch.cat(of_row, 1), closeness.div_(crowd + 0.05).permute(1, 2, 0)

    def _time(self, near: _Candidates, clock: Tensor) -> list[Tensor]:
        """What each candidate means for the clock, and for reaching the others in time."""
        travel, *by_node = self._times
        opens, closes, service = (_at(each, near.first_node + near.nodes) for each in by_node)
        legs, count = _at(travel, near.legs), near.open.sum(1, keepdim=True).clamp(min=1)
        stop = ((legs + service) * near.open).sum(1, keepdim=True) / count + 1e-4
        arrival = legs + clock[:, None]
        leaving = arrival.maximum(opens) + service
        later = _at(travel, near.arcs).add_(leaving)
        in_time = (closes.T[:, :, None] - later).sign_().relu_().mul_(near.onward)
        next_start = later.maximum(opens.T[:, :, None]).sub_(leaving).div_(stop)
        return [
            ((opens - arrival).relu_() / stop).log1p_(),
            ((closes - arrival).relu_() / stop).log1p_() - 1,
            4 * (leaving - clock[:, None]).clamp_(max=1),
            2 * (closes - arrival).relu_(),
            4 * in_time.sum(0) / count - 2,
            FAR - 1 - (FAR - next_start).mul_(in_time).amax(0).relu_(),
        ]


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values.index_select(0, places.flatten()).view(places.shape)
