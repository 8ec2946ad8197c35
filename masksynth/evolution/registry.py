"""The strategies' names, and finding a plug-in. It imports little, so `--help` stays quick."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from masksynth._util.entry_points import load_registered, registered_names
from masksynth.errors import InputError

STRATEGY_GROUP = "masksynth.strategies"
# Those that work on the engine itself. `rules` is left to the task, as `search` is.
ENGINE_STRATEGIES = ("eoh", "refine", "rules", "sample")
BY_QUESTIONS = "questions"  # that of drafts, which no other task has
_PACKAGED_PLUGINS = {"reflect": "masksynth.plugins.reflect:reflect"}
STRATEGIES = (*ENGINE_STRATEGIES, *_PACKAGED_PLUGINS)


def plugin_strategy(name: str) -> Callable[[Any], None]:
    """The `strategy(session)` of this name. Raises `InputError` if it is unknown or damaged."""
    if name in _PACKAGED_PLUGINS:
        return pkgutil.resolve_name(_PACKAGED_PLUGINS[name])
    installed = [each for each in registered_names(STRATEGY_GROUP) if each != "search"]
    if name not in installed:
        raise InputError(f"choose one of {', '.join(dict.fromkeys([*STRATEGIES, *installed]))}")
    strategy = load_registered(STRATEGY_GROUP, name)
    if not _takes_a_session(strategy):
        raise InputError(
            f"the plug-in {name} is damaged: it must be a plain function strategy(session), "
            "not async and with no yield"
        )
    return strategy


def _takes_a_session(strategy: Callable[..., object]) -> bool:
    try:
        inspect.signature(strategy).bind("session")
    except (TypeError, ValueError):
        return False
    return not (inspect.iscoroutinefunction(strategy) or inspect.isgeneratorfunction(strategy))
