"""The functions that a mask's module defines."""

FUNCTION_NAME = "mask_illegal_nodes"
