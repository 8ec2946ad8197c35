"""The ways of proposing masks. Each is a module here with `propose(engine)`: see `base.py`."""
