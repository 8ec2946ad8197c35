# Whether the customers left can still fill whole routes is bin packing, so the spec asks for a
# best-effort mask.
name: cvrp_min_stops
base: cvrp
description: Every route must serve at least min_stops customers.
attributes:
  min_stops:
    meaning: Fewest customers on one route.
    per: instance
    integers: [3, 5]
    small: [2, 4]
    unit: count
checker: cvrp_min_stops.py
min_completeness: 0.95
max_dead_end_rate: 1
max_random_dead_end_rate: 0.1
