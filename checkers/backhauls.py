"""The vehicle leaves with all its deliveries, brings pickups home, and is never overloaded."""

from .capacity import overloads
from .common import Instance, Routes


def check(instance: Instance, routes: Routes) -> list[str]:
    return overloads(instance, routes, "customer")
