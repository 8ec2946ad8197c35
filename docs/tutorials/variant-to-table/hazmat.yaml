base: cvrp
description: Hazardous and ordinary goods never share a route.
attributes:
  hazardous: {per: customer, values: [true, false]}
checker: hazmat.py
