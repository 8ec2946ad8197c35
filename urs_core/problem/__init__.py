"""A problem as a set of constraints: its variants, its generator and its objective."""
