"""Policies score the nodes that a mask allows."""
