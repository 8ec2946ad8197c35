"""One vehicle makes one trip."""

from .common import Instance, Routes


def check(instance: Instance, routes: Routes) -> list[str]:
    if len(routes) > 1:
        return [f"there are {len(routes)} routes, but only one is allowed"]
    return []
