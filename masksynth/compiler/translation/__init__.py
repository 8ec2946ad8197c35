"""From a checker's syntax tree to LLVM's text.

Every call of a Python function is replaced by its body, and a generator by a loop round the code
that consumes it. What is left are words, and calls of `runtime`.
"""
