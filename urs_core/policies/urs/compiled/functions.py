"""The two compiled functions. `scorer.py` gives their arguments."""

from collections.abc import Callable
from functools import cache

from urs_core.policies.simd.calls import Compiled
from urs_core.policies.simd.function import Function
from urs_core.policies.simd.store import stored
from urs_core.policies.simd.values import LANES
from urs_core.policies.urs.compiled.block import Block
from urs_core.policies.urs.compiled.choice import choose
from urs_core.policies.urs.compiled.gradient import BlockGradient
from urs_core.policies.urs.settings import URSSettings


def can_compile(settings: URSSettings) -> bool:
    widths = settings.width, settings.refinement, settings.neighbour_width
    in_lanes = settings.neighbours < LANES and not any(width % LANES for width in widths)
    return in_lanes and settings.decoder == "aafm"


@cache
def compiled_choice(settings: URSSettings, features: str | None = None) -> Compiled:
    """Chooses a node for each row that is not done."""
    return _compiled(_write_choice, settings, features)


@cache
def compiled_gradient(settings: URSSettings, features: str | None = None) -> Compiled:
    """Adds up the gradient of the chosen nodes' log-probabilities, each times its weight."""
    return _compiled(_write_gradient, settings, features)


def _compiled(
    write: Callable[[Block], None], settings: URSSettings, features: str | None
) -> Compiled:
    def machine_code() -> bytes:
        function = Function(features)
        write(Block(function, settings))
        return function.machine_code()

    return Compiled(stored(f"{write.__name__} {settings} {features}", machine_code))


def _write_choice(block: Block) -> None:
    for _ in block.each_filling():
        for row, _look in block.scored_rows():
            choose(block.f, row, block.settings.clip)


def _write_gradient(block: Block) -> None:
    gradient = BlockGradient(block)
    for _ in block.each_filling():
        for row, look in block.scored_rows():
            gradient.from_choice(row, look)
        gradient.from_scores()
