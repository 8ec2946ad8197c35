"""Resumable multi-task training of any network, under the masks of its tasks."""
