"""Tours under construction, and the arguments that show them to a mask."""
