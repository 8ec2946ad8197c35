"""Replies for scripted servers. The masks are for CVRP."""

RIGHT_CODE = """import torch


def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity):
    return ~(visited | (is_depot & at_depot) | (demands > current_capacity + 1e-6))
"""
OVERLOADING_CODE = RIGHT_CODE.replace(" | (demands > current_capacity + 1e-6)", "")
NEAR_MISS_CODE = RIGHT_CODE.replace(
    "demands > current_capacity + 1e-6", "demands < current_capacity"
)
ALWAYS_HOME_CODE = RIGHT_CODE.replace("demands > current_capacity + 1e-6", "~is_depot & ~at_depot")


def fenced(code, idea="Forbid whatever breaks a rule."):
    return f"Idea: {idea}\n```python\n{code}```\n"


PROSE = "Routing is a rich field, and masks matter a great deal in it."
RIGHT, WRONG = fenced(RIGHT_CODE), fenced(OVERLOADING_CODE, "Visit everyone once.")
NEAR_MISS, ALWAYS_HOME = fenced(NEAR_MISS_CODE), fenced(ALWAYS_HOME_CODE)
