# A rule about order that needs no attribute. A mask reads `position` and `partner`.
name: pdcvrp_lifo
base: pdcvrp
description: >
  Goods are loaded last in, first out. A delivery may only be made if its goods
  were picked up after all other goods aboard.
checker: pdcvrp_lifo.py
