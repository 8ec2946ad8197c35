"""Random routes on which compiled code must agree with the Python that it came from."""

import itertools
import random
from collections.abc import Iterator

from urs_core.instances.plain import Instance, Route, Routes, listed_kinds


def trial_routes(instance: Instance, seed: int = 0) -> Iterator[Routes]:
    """An endless mix of single routes, a few together, and whole solutions.

    Lengths vary widely and some routes follow near neighbours, the windows or the pairs, so that
    a rule is seen both kept and broken.
    """
    rng = random.Random(seed)
    depots = range(instance.get("depots") or 1)  # a tour begins at node 0
    nodes = range(len(instance["distance_matrix"]))
    customers = [node for node in nodes if node not in depots]
    kinds = listed_kinds(instance)
    partner = dict(instance.get("pairs") or [])

    def route(stops: list[int]) -> Route:
        if "time_windows" in instance and rng.random() < 0.5:
            stops = sorted(stops, key=lambda stop: instance["time_windows"][stop][1])
        if not kinds:
            return Route([rng.choice(depots), *stops])
        kind = rng.randrange(len(kinds))
        return Route([kinds[kind].get("depot", 0), *stops], kind)

    def some_stops() -> list[int]:
        count, pool = min(len(customers), round(2 ** rng.uniform(0, 5))), customers
        if partner and rng.random() < 0.7:
            stops = rng.sample(list(partner), min(len(partner), (count + 1) // 2))
            for pickup in list(stops):
                stops.insert(rng.randint(stops.index(pickup) + 1, len(stops)), partner[pickup])
            return stops
        if customers and rng.random() < 0.3:
            distances = instance["distance_matrix"][rng.choice(customers)]
            pool = sorted(customers, key=distances.__getitem__)[: 2 * count]
        return rng.sample(pool, count)

    def split(stops: list[int]) -> Routes:
        length = round(2 ** rng.uniform(1, 5))
        cuts = [0, *(cut for cut in range(1, len(stops)) if rng.random() * length < 1), len(stops)]
        return [route(stops[start:end]) for start, end in itertools.pairwise(cuts)]

    for turn in itertools.count():
        if turn % 16 == 3:
            yield split(rng.sample(customers, len(customers)))
        else:
            yield split(some_stops()) if turn % 4 == 1 else [route(some_stops())]
