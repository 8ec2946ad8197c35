def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity, on_route, hazardous):
    has_hazardous = (on_route & hazardous).any(1, keepdim=True)
    mixes = ~at_depot & ~is_depot & (hazardous != has_hazardous)
    return ~(visited | (is_depot & at_depot) | (demands > current_capacity + 1e-6) | mixes)
