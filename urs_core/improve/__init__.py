"""Improves routes with a compiled search. docs/concepts/improvement.md explains the method.

In the order of the data: `modelling` makes a `Model`, and `probing` learns about a user's `Rules`.
`improvement.improve` runs a `Search`, whose phases are `feasibility`, `population` and `annealing`.
They direct a `Team` of threads, each a `SearchWorker` that calls the `kernel` on its own `memory`.
"""

# Raised when the same effort gives other routes, so that `bench` keeps the results apart.
SEARCH_VERSION = 4
