"""What compiled checkers call: Python's numbers, lists, sets and dicts, on 64-bit words.

These functions are compiled, never interpreted. They use a small part of Python in which every
variable is a word and every operator is the machine's. `raise NotImplementedError` gives the call
up: either Python would raise a TypeError there, or it would do something that is not followed here.
"""
