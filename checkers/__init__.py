"""One plain-Python checker per constraint, written as a user would write one."""
