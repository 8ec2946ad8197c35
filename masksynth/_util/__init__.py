"""Helpers that know nothing of routing: text, tables, folders and devices."""
