"""Instances and routes, as plain data and as batches of tensors."""
