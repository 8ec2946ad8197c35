from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations, demand, draft = [], instance["demand"], instance["draft"]
    for route in routes:
        start = route.index(0) if 0 in route else 0  # a closed tour may be written from any node
        ports = route[start + 1 :] + route[:start]
        load = sum(demand[port] for port in ports)
        for port in ports:
            if load > draft[port] + min(5e-6, 1e-5 * draft[port]):
                violations.append(f"the ship reaches {port} with {load:g}, over {draft[port]:g}")
            load -= demand[port]
    return violations
