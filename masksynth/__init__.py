"""Verified masks for vehicle-routing problems, from a description and a checker."""
