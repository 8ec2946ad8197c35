# A limit on time. Times have the unit `distance`, since travel time equals distance.
name: cvrptw_waiting
base: cvrptw
description: >
  A driver may not wait longer than max_wait for a window to open,
  except at the first customer of a route.
attributes:
  max_wait:
    meaning: Longest wait at one customer.
    per: instance
    uniform: [0.1, 0.4]
    small: [0.0, 0.3]
    unit: distance
checker: cvrptw_waiting.py
