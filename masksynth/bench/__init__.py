"""Measuring the solver against PyVRP and against published costs."""
