# Whether all goods aboard can still be delivered in time is a small TSP with deadlines, so the spec
# asks for a best-effort mask. It may be a little cautious, and few of its rollouts may die.
name: pdcvrp_ride_time
base: pdcvrp
description: >
  The distance driven from a pickup to its delivery, by way of all stops between them,
  must be at most max_ride.
attributes:
  max_ride:
    meaning: Longest distance that goods may ride.
    per: instance
    uniform: [1.5, 2.0]
    small: [0.7, 1.6]
    unit: distance
checker: pdcvrp_ride_time.py
min_completeness: 0.9
max_dead_end_rate: 1
max_random_dead_end_rate: 0.5
