# Draft limits. An exact mask has to reason about all ports that are left, which sorting makes quick.
name: tspdl
base: tsp
description: >
  A ship leaves node 0 with every demand aboard, and unloads each node's demand there.
  The load on arrival at a node must be at most that node's draft. Node 0 has no demand and no limit.
attributes:
  demand:
    meaning: What is unloaded at the node.
    per: customer
    unit: load
  draft:
    meaning: The most that the ship may carry when it arrives at the node.
    per: customer
    unit: load
checker: tspdl.py
generator: tspdl_generator.py
look_ahead: true
