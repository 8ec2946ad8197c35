"""The ways of proposing masks. Each is a module here with `propose(engine)`: see `base.py`."""

import importlib

from masksynth.proposers.base import Proposer

STRATEGIES = ("eoh", "rules", "sample")  # those that ask a model; "search" asks none


def proposer(name: str) -> Proposer:
    return importlib.import_module(f"{__name__}.{name}").propose
