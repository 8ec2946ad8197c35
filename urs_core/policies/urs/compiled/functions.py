"""The two compiled functions. `scorer.py` gives their arguments."""

from functools import cache

from urs_core.policies.simd.function import Compiled, Function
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
    block = Block(Function(features), settings)
    for _ in block.each_filling():
        for row, _look in block.scored_rows():
            choose(block.f, row, settings.clip)
    return block.f.compiled()


@cache
def compiled_gradient(settings: URSSettings, features: str | None = None) -> Compiled:
    """Adds up the gradient of the chosen nodes' log-probabilities, each times its weight."""
    block = Block(Function(features), settings)
    gradient = BlockGradient(block)
    for _ in block.each_filling():
        for row, look in block.scored_rows():
            gradient.from_choice(row, look)
        gradient.from_scores()
    return block.f.compiled()
