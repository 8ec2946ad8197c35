"""The name of the function that a mask's module defines. Imports no torch."""

FUNCTION_NAME = "mask_illegal_nodes"
