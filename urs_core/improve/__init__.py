"""Improving routes with a compiled search. `improvement.improve` is the way in."""

# Raised when the same effort gives other routes, so that `bench` keeps the results apart.
SEARCH_VERSION = 3
