"""Routing problems as compositions of constraints, and neural solvers that obey any mask."""

import os
import sys


def _use_one_thread() -> None:
    """A forked process lacks the threads of torch's pool, and would wait for them for ever."""
    if (torch := sys.modules.get("torch")) and torch.get_num_threads() > 1:
        torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_use_one_thread)
