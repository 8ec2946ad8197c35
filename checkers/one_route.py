"""One vehicle makes one trip, on the roads that there are."""

from . import roads
from .common import Instance, Routes


def check(instance: Instance, routes: Routes) -> list[str]:
    if len(routes) > 1:
        return [f"there are {len(routes)} routes, but only one is allowed"]
    return roads.check(instance, routes)
