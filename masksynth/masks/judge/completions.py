"""Likely ways to finish a tour, for instances too large to enumerate."""

from collections.abc import Iterator

from masksynth.masks.judge.tree import Shape, Tour
from masksynth.specs.subsets import units_of
from urs_core.instances.plain import Instance


def owed(instance: Instance, route: Tour) -> Tour:
    """The deliveries for the goods aboard at the end of `route`, last loaded first."""
    deliveries = dict(instance.get("pairs", ()))
    return tuple(
        deliveries[n] for n in reversed(route) if n in deliveries and deliveries[n] not in route
    )


def completions(shape: Shape, instance: Instance, prefix: Tour, guide: Tour) -> Iterator[Tour]:
    """Finish `prefix` by ending its route at once, or by going on as the tour `guide` does.

    `guide` holds the customers that are still to come, and may hold others. Its first may also
    change places with the last of `prefix`, which keeps the sizes of the routes.
    """
    route = shape.last_route(prefix)
    closed = (*prefix, *owed(instance, route))
    if shape.optional_customers:
        yield closed if shape.finished(closed) else (*closed, route[0])
    elif not shape.one_route:
        yield _tidied(shape, (*closed, route[0], *_without(shape, guide, closed)))
    elif closed != prefix:
        yield (*closed, *_without(shape, guide, closed))
    if not shape.finished(prefix):
        onwards = (*prefix, *_without(shape, guide, prefix))
        yield onwards if shape.one_route else _tidied(shape, onwards)
        if prefix[-1] in guide[2:] and min(prefix[-1], guide[0]) >= shape.depots:
            yield (*prefix, *(guide[0] if node == prefix[-1] else node for node in guide[1:]))


def plain_completion(shape: Shape, instance: Instance, prefix: Tour) -> Tour:
    """Finish `prefix` in the least demanding way: each customer left gets a trip of its own."""
    if shape.finished(prefix):
        return prefix
    home = () if shape.one_route else shape.last_route(prefix)[:1]
    guide = tuple(node for unit in units_of(instance) for node in (*home, *unit))
    return next(completions(shape, instance, prefix, guide))


def _without(shape: Shape, guide: Tour, served: Tour) -> list[int]:
    taken = set(served)
    return [node for node in guide if node < shape.depots or node not in taken]


def _tidied(shape: Shape, tour: Tour) -> Tour:
    """Without the depots that lead no customer."""
    following = (*tour[1:], 0)
    return tuple(
        node for node, then in zip(tour, following, strict=True) if max(node, then) >= shape.depots
    )
