"""From one row's scores to its next node."""

import torch

from urs_core.decoding.policy import FORBIDDEN
from urs_core.policies.simd.function import Function
from urs_core.policies.simd.maths import exp, highest, log, lowest, tanh, total
from urs_core.policies.simd.values import BITS, INDEX, LANES, Array, Value
from urs_core.policies.urs.compiled.row import Row


def choose(f: Function, row: Row, clip: float) -> None:
    """Write the row's node: a sampled one, with its log-probability, or else the best."""
    with f.when(f.integer("sampled").equals(0)):
        f.tensor("chosen", torch.int64)[row.number] = _best(f, row)
    with f.when(f.integer("sampled") > 0):
        node, chance = _sampled(f, row, f.tensor("draws")[row.number], clip)
        f.tensor("chosen", torch.int64)[row.number] = node
        f.tensor("log_p")[row.number] = log(chance)


def _best(f: Function, row: Row) -> Value:
    """The first of the best nodes. Even where scores are NaN, it is a node."""
    nodes = f.integer("nodes")
    top, places = f.variable(f.floats(FORBIDDEN / 2)), f.variable(f.lane_numbers() * 0)
    for at in f.loop(nodes, LANES):
        merit = row.scores.lanes(at) + row.excluded.lanes(at)
        places.value = f.lane_numbers(at).where(merit > top.value, places.value)
        top.value = merit.at_least(top.value)
    is_best = top.value.equals(highest(top.value))
    return lowest(places.value.where(is_best, nodes.to(BITS, "trunc"))).to(INDEX, "sext")


def odds_of_nodes(f: Function, row: Row, scale: Value | float) -> tuple[Array, Value]:
    """Squashes the row's scores, and gives the odds of `scale` times those, and their total."""
    nodes, odds = f.integer("nodes"), f.tensor("spare")
    top, sums = f.variable(f.floats(FORBIDDEN / 2)), f.variable(f.floats(0))
    for at in f.loop(nodes, LANES):
        row.scores[at] = squashed = tanh(row.scores.lanes(at))
        odds[at] = logits = scale * squashed + row.excluded.lanes(at)
        top.value = logits.at_least(top.value)
    best = highest(top.value)
    for at in f.loop(nodes, LANES):
        odds[at] = own = exp(odds.lanes(at) - best)
        sums.value += own
    return odds, total(sums.value)


def _sampled(f: Function, row: Row, draw: Value, clip: float) -> tuple[Value, Value]:
    """The node at which the chances add up to `draw`, and its own chance."""
    nodes = f.integer("nodes")
    odds, in_all = odds_of_nodes(f, row, clip / f.tensor("temperature")[0])
    left = f.variable(draw * in_all)

    # First the run of LANES nodes, and then the node in it. Rounding may leave some of the draw
    # over, so each is the last with any chance that the draw reaches.
    run, left_at_run = f.variable(f.index(0)), f.variable(left.value)
    for at in f.loop(nodes, LANES):
        of_run = total(odds.lanes(at))
        reached = (of_run > 0) & (left.value < 0).equals(0)
        run.value = at.where(reached, run.value)
        left_at_run.value = left.value.where(reached, left_at_run.value)
        left.value -= of_run
    node = f.variable(run.value)
    for at in f.loop(run.value + LANES, start=run.value):
        reached = (odds[at] > 0) & (left_at_run.value < 0).equals(0)
        node.value = at.where(reached, node.value)
        left_at_run.value -= odds[at]
    return node.value, odds[node.value] / in_all
