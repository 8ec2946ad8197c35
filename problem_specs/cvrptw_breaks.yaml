# A break delays the rest of the route, so a mask needs a clock of its own. With one, it is exact.
name: cvrptw_breaks
base: cvrptw
description: >
  A route pauses once, for break_time, after the service of the first customer whose service
  ends at or after the time break_after. The pause delays all that follows, the way home included,
  and the windows still hold. The times that the solver passes to a mask leave the pause out.
attributes:
  break_after:
    meaning: The time from which the break is due.
    per: instance
    uniform: [0.8, 1.6]
    small: [0.25, 1.5]
    unit: distance
  break_time:
    meaning: How long the break lasts.
    per: instance
    uniform: [0.05, 0.2]
    small: [0.1, 0.6]
    unit: distance
checker: cvrptw_breaks.py
own_timetable: true
look_ahead: true
