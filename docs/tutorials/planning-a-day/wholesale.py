def check(instance, routes):
    violations = []
    for route in routes:
        stops, vehicle = route[1:], instance["vehicles"][route.vehicle]
        if len({instance["goods"][stop] for stop in stops}) > 1:
            violations.append("food and chemicals share a trip")
        if not vehicle["tail_lift"] and any(instance["pallet"][stop] for stop in stops):
            violations.append(f"a pallet is on a {vehicle['name']}, which has no tail lift")
    return violations
