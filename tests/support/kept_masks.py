"""Masks put into the cache unjudged, for tests of what uses them."""

from masksynth.masks import cache
from masksynth.masks.judge import Verdict
from masksynth.specs import load_spec

CVRP = """
def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity):
    return ~(visited | (is_depot & at_depot) | (demands > current_capacity + 1e-6))
"""
COLD = """
base: cvrp
description: Chilled goods need a fridge.
attributes:
  goods: {per: customer, values: [chilled, dry]}
  fridge: {per: vehicle, values: [true, false]}
"""
COLD_CHECK = """
warm = [route for route in routes if not instance["vehicles"][route.vehicle]["fridge"]]
return [f"{n} is warm" for route in warm for n in route if instance["goods"][n] == "chilled"]
"""
COLD_MASK = CVRP.replace("(visited,", "(goods, fridge, visited,").replace(
    "return ", "return ((goods != 1) | fridge) & "
)


def keep(spec, code):
    loaded = load_spec(spec)
    cache.store(loaded, code, Verdict(verdict="accepted"), "a test")
    return loaded
