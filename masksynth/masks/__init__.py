"""A mask's source code, and the cache of accepted masks."""
