"""Training instances that are more like real ones than the uniform generator's are.

They have clusters, depots in corners, skewed demands, short and long routes, and windows from
tight to loose. Each instance of a batch makes its own choices. Only training and its validation
use them, so they may change without touching a cached mask or a benchmark.
"""

import math

import torch
from torch import Tensor

from urs_core.constraints.asymmetric import shortest_paths
from urs_core.constraints.visits import plane_distances
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem

_MOST_CLUSTERS = 10
_DEMAND_RANGES = ((1, 1), (1, 10), (5, 10), (1, 100), (50, 100))
_USUAL_LEG = 0.08  # between neighbours on a good route in the unit square


def generate_varied(
    problem: Problem, count: int, customers: int, seed: int, device: torch.device | str = "cpu"
) -> Instances:
    """Draw a batch in which a single trip can serve each required customer.

    A problem with further limits, which these shapes would break, gets the usual instances.
    """
    generator = torch.Generator(device).manual_seed(seed % 2**63)
    size = problem.whole_requests(customers)
    draft = BatchDraft(
        problem.fields, dict(problem.parameters), count, size, problem.depots, False, generator
    )
    waiting = dict(_REDRAWS)
    for constraint in problem.constraints:
        constraint.draw(draft)
        # At once, since later constraints build on these fields.
        for name in [name for name in waiting if name in draft.tensors]:
            waiting.pop(name)(problem, draft)
    if problem.unservable(draft.instances).any():
        return generate(problem, count, customers, seed, device=device)
    return draft.instances


def _log_uniform(draft: BatchDraft, *shape: int, low: float, high: float) -> Tensor:
    return draft.uniform(*shape, low=math.log(low), high=math.log(high)).exp()


def _one_of(draft: BatchDraft, *options: Tensor) -> Tensor:
    """For each instance, its part of one of the options, which are [count, ...] alike."""
    choice = draft.integers(low=0, high=len(options) - 1).long()
    return torch.stack(options)[choice, torch.arange(draft.count, device=choice.device)]


def _redraw_distances(problem: Problem, draft: BatchDraft) -> None:
    points = _points(draft)
    distances = plane_distances(points)
    if not problem.asymmetric:
        draft.tensors |= {"coordinates": points, "distance_matrix": distances}
        return
    # Roads are a plane with detours that differ by direction.
    detours = draft.uniform(
        draft.nodes, draft.nodes, high=_log_uniform(draft, 1, 1, low=0.1, high=2)
    )
    roads = shortest_paths((distances * (1 + detours)).float()).double()
    draft.tensors["distance_matrix"] = roads


def _points(draft: BatchDraft) -> Tensor:
    """Positions in the unit square, [count, nodes, 2]."""
    nodes, scattered = draft.nodes, draft.uniform(draft.nodes, 2)
    clusters = draft.integers(1, low=2, high=_MOST_CLUSTERS)
    cluster = draft.integers(nodes, low=0, high=clusters - 1).long()[:, :, None].expand(-1, -1, 2)
    centres = draft.uniform(_MOST_CLUSTERS, 2, low=0.05, high=0.95).gather(1, cluster)
    spread = _log_uniform(draft, 1, 1, low=0.015, high=0.12)
    offsets = torch.special.ndtri(draft.uniform(nodes, 2, low=1e-4, high=1 - 1e-4)) * spread
    clustered = 1 - (1 - (centres + offsets).abs()).abs()  # folded back at the edges
    mixed = torch.where(draft.uniform(nodes, 1) < 0.5, scattered, clustered)
    points = _one_of(draft, scattered, mixed, clustered)

    # Streets and circuit boards put points in rows.
    rows = draft.integers(1, low=6, high=30)
    in_rows = torch.stack([points[:, :, 0], (points[:, :, 1] * rows).round() / rows], 2)
    points = torch.where(draft.uniform(1, 1) < 0.15, in_rows, points)

    anywhere = draft.uniform(draft.depots, 2)
    if draft.depots == 1:
        anywhere = _one_of(draft, anywhere, torch.full_like(anywhere, 0.5), anywhere.round())
    points[:, : draft.depots] = anywhere
    return points * draft.uniform(1, 2, low=0.3, high=4).clamp(max=1)  # some maps are oblong


def _redraw_loads(problem: Problem, draft: BatchDraft) -> None:
    if problem.paired:
        return
    customers = draft.customers
    even = [draft.integers(customers, low=low, high=high) for low, high in _DEMAND_RANGES]
    few_large = draft.uniform(customers) < draft.uniform(1, low=0.05, high=0.3)
    skewed = torch.where(few_large, even[-1], even[1])
    long_tailed = _log_uniform(draft, customers, low=1, high=100).round()
    amounts = _one_of(draft, *even, skewed, long_tailed)
    # With windows, capacity leaves them room to bind.
    stops = _log_uniform(
        draft, low=6 if problem.has_windows else 3, high=50 if problem.has_windows else 30
    )
    draft.tensors["demand"] = draft.tensors["demand"].sign() * draft.behind_depots(amounts)
    draft.tensors["capacity"] = (stops * amounts.mean(1)).ceil().maximum(amounts.amax(1))


def _redraw_windows(problem: Problem, draft: BatchDraft) -> None:
    """Days of 5 to 40 stops, in which a quarter to all of the customers have a window."""
    times, depots, nodes = draft.tensors[problem.time_matrix], draft.depots, draft.nodes
    out, back = times[:, :depots].amax(1), times[:, :, :depots].amax(2)
    service = _log_uniform(draft, 1, low=0.03, high=1.2)
    stops = _log_uniform(draft, 1, low=5, high=40)
    horizon = (out + back).amax(1, keepdim=True) + stops * (service + _USUAL_LEG)
    latest = horizon - back - service
    anywhen = draft.uniform(nodes, low=out, high=latest)
    centres = _one_of(draft, anywhen, anywhen, _planned_arrivals(times, out, latest, service))
    half_width = horizon * _log_uniform(draft, 1, low=0.015, high=0.25)
    half_width = half_width * (1 + draft.uniform(1) * draft.uniform(nodes, low=-0.8, high=0.8))
    free = draft.uniform(nodes) > draft.uniform(1, low=0.25, high=1.75)
    opens = (centres - half_width).relu().masked_fill(free, 0)
    closes = torch.where(free, latest, (centres + half_width).minimum(latest))
    opens[:, :depots], closes[:, :depots] = 0, horizon
    draft.tensors["time_windows"] = torch.stack([opens, closes], 2)
    draft.tensors["service_time"] = draft.behind_depots(service.expand(-1, draft.customers))


def _planned_arrivals(times: Tensor, out: Tensor, latest: Tensor, service: Tensor) -> Tensor:
    """When nearest-neighbour routes reach each node, [count, nodes].

    Windows round these make neighbours follow each other, as they do in planned rounds.
    """
    each = torch.arange(len(times), device=times.device)
    here, clock = torch.zeros_like(each), -service[:, 0]
    arrivals, taken = out.clone(), torch.zeros_like(out)
    for _ in range(times.shape[1] - 1):
        taken[each, here] = torch.inf
        leg, here = (times[each, here] + taken).min(1)
        clock = (clock + service[:, 0] + leg).maximum(out[each, here])
        clock = torch.where(clock > latest[each, here], out[each, here], clock)
        arrivals[each, here] = clock
    return arrivals


_REDRAWS = {
    "distance_matrix": _redraw_distances,
    "demand": _redraw_loads,
    "time_windows": _redraw_windows,
}
