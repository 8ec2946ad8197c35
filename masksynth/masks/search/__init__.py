"""A mask without an LLM: cover the judge's wrong moves with rules over the mask's arguments."""

from masksynth.masks.search.driver import SearchedMask, search_mask

__all__ = ["SearchedMask", "search_mask"]
