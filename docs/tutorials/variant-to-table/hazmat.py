def check(instance, routes):
    return [
        f"route {route} mixes hazardous and ordinary goods"
        for route in routes
        if len({instance["hazardous"][customer] for customer in route[1:]}) > 1
    ]
