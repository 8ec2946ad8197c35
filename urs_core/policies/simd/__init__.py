"""A small language for arithmetic on 16 floats at once, which LLVM compiles for this CPU.

Python code that calculates with a `Value` emits instructions, and computes nothing itself.
"""
