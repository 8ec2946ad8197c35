"""Guides: code that adds to the network's scores, evolved against the compiled search."""
