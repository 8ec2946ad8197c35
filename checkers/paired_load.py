"""The vehicle leaves empty, and the goods between pickup and delivery fit in it."""

from .capacity import overloads
from .common import Instance, Routes


def check(instance: Instance, routes: Routes) -> list[str]:
    return overloads(instance, routes, "pickup")
