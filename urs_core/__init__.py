"""Routing problems as compositions of constraints, and neural solvers that obey any mask."""
