"""A run's log of events, the ledger that writes it, and the summary that follows from it."""
