"""Asking language models: providers, prices and budgets."""
