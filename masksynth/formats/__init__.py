"""Reading and writing instance and solution files.

Nothing is imported here: commands use `rounding` and `text` without waiting for torch.
"""
