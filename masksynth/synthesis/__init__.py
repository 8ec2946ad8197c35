"""One run: prompts, proposers and search, with its records and its report."""
