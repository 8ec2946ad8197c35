"""Solving instance files, and checking and drawing solutions."""
