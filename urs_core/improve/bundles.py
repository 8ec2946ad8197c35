"""Learning which customers must share a route, so that they can be moved together."""

import time
from collections.abc import Iterable
from itertools import combinations

from urs_core.improve.routes import Nodes, Route, RouteBook


def find_bundles(book: RouteBook, feasible: Iterable[Route], deadline: float) -> dict[int, Nodes]:
    """Two customers of a route belong together if they pass alone and together, but not apart."""
    bundles: dict[int, Nodes] = {}
    for route in feasible:
        if time.monotonic() > deadline:
            break
        depot, *customers = route.nodes
        able = [customer for customer in customers if book.passes(book.route((depot, customer)))]
        for a, b in combinations(able, 2):
            excerpt = book.excerpts.of((depot, a, b), 1)
            orders = ([[0, 1, 2]], [[0, 2, 1]])
            apart = book.check(excerpt, [[0, 1], [0, 2]])
            if apart and not all(book.check(excerpt, together) for together in orders):
                joined = tuple(sorted({a, b, *bundles.get(a, ()), *bundles.get(b, ())}))
                bundles.update(dict.fromkeys(joined, joined))
    return bundles
