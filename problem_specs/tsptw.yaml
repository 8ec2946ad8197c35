# One route with time windows. Whether a tour can still be finished is NP-hard to decide, so no
# quick mask is exact. This spec asks for a best-effort one: it may never allow an invalid tour,
# but some of its rollouts may die, and `solve` then samples again.
name: tsptw
base: tsptw
generator: tsptw_generator.py
min_completeness: 0.99
max_dead_end_rate: 0.85
