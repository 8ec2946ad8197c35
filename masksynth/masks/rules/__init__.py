"""`--strategy rules`: a model writes one short condition at a time, and they make the mask."""
