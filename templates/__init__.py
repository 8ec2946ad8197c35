"""Prompt and report templates."""
