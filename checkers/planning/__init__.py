"""Checkers for the keys that a real day adds to a problem: vehicles, release times and penalties.

Their routes are days: all that one vehicle drives, with its depot again wherever it reloads.
"""
