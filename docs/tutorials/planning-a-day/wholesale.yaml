name: wholesale
base: cvrptw
description: Food and chemicals never share a trip. A pallet needs a vehicle with a tail lift.
attributes:
  goods: {per: customer, values: [food, chemicals]}
  pallet: {per: customer, values: [true, false]}
  tail_lift: {per: vehicle, values: [true, false]}
checker: wholesale.py
