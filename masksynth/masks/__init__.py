"""Masks, as a task of the engine: prompts, the judge, search, repair and the cache."""
