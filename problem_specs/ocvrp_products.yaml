# A count of distinct values, on open routes.
name: ocvrp_products
base: ocvrp
description: >
  A tanker has one tank for each product that it carries. The customers of one route
  may not order more different products than there are tanks.
attributes:
  product:
    meaning: Number of the product that the customer orders.
    per: customer
    integers: [1, 8]
    small: [1, 5]
    unit: product
  tanks:
    meaning: Tanks in one vehicle.
    per: instance
    integers: [2, 4]
    small: [1, 3]
    unit: count
checker: ocvrp_products.py
