"""Comparing models: every model on every spec and seed, judged on the same instances."""
