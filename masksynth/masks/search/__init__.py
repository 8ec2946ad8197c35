"""A mask without an LLM: cover the judge's wrong moves with rules over the mask's arguments."""

from masksynth.masks.search.driver import SearchResult, search_mask

__all__ = ["SearchResult", "search_mask"]
