"""The strategies by name. A proposer is imported only when it runs, so `--help` stays quick."""

import importlib
from collections.abc import Callable
from typing import Any

STRATEGIES = ("eoh", "rules", "sample")  # those that ask a model; "search" asks none


def proposer(name: str) -> Callable[[Any], None]:
    """The strategy's `propose(engine)`."""
    return importlib.import_module(f"masksynth.synthesis.proposers.{name}").propose
