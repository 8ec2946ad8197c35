# A sum over only some of the route's customers. The limit shares the built-in unit `load`.
name: cvrp_chilled
base: cvrp
description: >
  Chilled goods travel in a compartment. The demands of a route's chilled customers
  must not add up to more than chilled_capacity.
attributes:
  chilled:
    meaning: 1 if the customer's goods are chilled, else 0.
    per: customer
    integers: [0, 1]
    unit: flag
  chilled_capacity:
    meaning: What the chilled compartment holds.
    per: instance
    integers: [12, 20]
    small: [9, 12]
    unit: load
checker: cvrp_chilled.py
