# Dial-a-ride, as in Cordeau's files, which are read with this spec. Service may be put off to
# shorten a ride, so the checker has to look for a timetable. No quick mask is exact.
name: darp
base: pdcvrptw
description: >
  A ride, from the end of service at a pickup to the start of service at its delivery, must take
  at most max_ride. A route, from leaving the depot to coming back, must take at most max_duration.
  A vehicle may wait before any stop, and leave the depot late, to keep these limits.
attributes:
  max_ride:
    meaning: Longest time that a passenger may ride.
    per: instance
    uniform: [1.5, 2.5]
    unit: distance
  max_duration:
    meaning: Longest time that a vehicle may be away from the depot.
    per: instance
    uniform: [4.5, 6.0]
    unit: distance
checker: darp.py
own_timetable: true
min_completeness: 0.9
max_dead_end_rate: 1
max_random_dead_end_rate: 0.5
