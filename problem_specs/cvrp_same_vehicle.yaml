# A mask must look ahead here, and keep room for the rest of every group that it has begun.
# Independent draws would give groups that fit no vehicle, so the spec brings a generator.
name: cvrp_same_vehicle
base: cvrp
description: Customers with the same group number must be served by the same route.
attributes:
  group:
    meaning: Number of the customer's group, from 1. A group may have one member.
    per: customer
    unit: group
checker: cvrp_same_vehicle.py
generator: cvrp_same_vehicle_generator.py
