# A second capacity: a sum over the route, against a limit for the instance.
name: cvrp_pallets
base: cvrp
description: The pallets of one route must fit in the vehicle's pallet places.
attributes:
  pallets:
    meaning: Pallets that the customer receives.
    per: customer
    integers: [1, 4]
    unit: pallet
  places:
    meaning: Pallet places in one vehicle.
    per: instance
    integers: [12, 24]
    small: [4, 8]
    unit: pallet
checker: cvrp_pallets.py
