# Equalities: the next customer against the current one, and against the whole route.
name: cvrpl_zones
base: cvrpl
description: A route may not return to a zone that it has left.
attributes:
  zone:
    meaning: Number of the customer's zone.
    per: customer
    integers: [1, 6]
    small: [1, 3]
    unit: zone
checker: cvrpl_zones.py
