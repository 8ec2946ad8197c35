"""Taking strings of customers out of neighbouring routes.

This follows Christiaens and Vanden Berghe's slack induction by string removals.
"""

import random

from urs_core.improve.plan import Plan
from urs_core.improve.routes import Nodes, Route, RouteBook

MEAN_REMOVED = 7
LONGEST_STRING = 10
# A longer route passes one place several times, so it may lose several strings.
LONG_ROUTE = 30


def ruin(
    book: RouteBook, plan: Plan, centre: int, rng: random.Random
) -> tuple[dict[Route, Route], list[int]]:
    """What is left of each route ruined around `centre`, and the jobs taken out."""
    if not plan.routes:
        return {}, []
    network, job_of = book.network, book.network.job_of
    longest = min(LONGEST_STRING, len(plan.route_of) / len(plan.routes))
    strings = int(rng.uniform(1, 4 * MEAN_REMOVED / (1 + longest)))
    if network.delivery:
        longest /= 2
    jobs: dict[int, None] = {}
    cut: list[Route] = []
    for node in network.neighbours(centre):
        route = plan.route_of.get(node)
        if route is None or job_of[node] in jobs:
            continue
        if route not in cut or len(route.nodes) > LONG_ROUTE:
            cut.append(route)
            for stop in _string(route.nodes, node, longest, rng):
                for job in book.bundles.get(stop) or (job_of[stop],):
                    jobs[job] = None
            if len(cut) == strings:
                break
    left = {
        route: book.route(tuple([node for node in route.nodes if job_of[node] not in jobs]))
        for route in cut
    }
    return left, list(jobs)


def _string(nodes: Nodes, node: int, longest: float, rng: random.Random) -> Nodes:
    """Consecutive customers around `node`, half of the time with some in the middle spared."""
    draw, stops = rng.random, len(nodes) - 1
    length = 1 + int(draw() * min(stops, longest))
    spared = 0
    if 1 < length < stops and draw() < 0.5:
        spared = 1 + int(draw() * min(stops - length, LONG_ROUTE))
    place, span = nodes.index(node), length + spared
    earliest, latest = max(1, place - span + 1), min(place, stops - span + 1)
    start = earliest + int(draw() * (latest - earliest + 1))
    gap = start + 1 + int(draw() * (length - 1))
    return nodes[start:gap] + nodes[gap + spared : start + span]
