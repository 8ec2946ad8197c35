"""Providers: the classes that send one prompt to a model and read its reply.

To add one, write a class like `base.Provider` and list it in `names.SERVICES`, or register it from
another package (`masksynth.plugins`). Retries, records, budgets and prices then apply to it.
"""
