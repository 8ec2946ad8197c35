"""How the search spends its time: the moves' shares, and the temperature."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from urs_core.improve.plan import Change, Plan

# In typical arcs. Heat pays only if there is time to cool: this much per customer, or more.
FIRST_TEMPERATURE = 1.2
LAST_TEMPERATURE = 0.08
SECONDS_PER_CUSTOMER = 0.04
IDLE_SHARE = 0.2

# `propose(plan, slack)` need not return a change that adds more than `slack` to the cost.
Propose = Callable[[Plan, float], Change | None]


@dataclass
class Move:
    """A move with a `margin` cannot be stopped, so it does not start that near the deadline."""

    propose: Propose
    share: float
    margin: float = 0.0
    credit: float = 0.0
    paying: bool = True


def play_round(
    moves: Sequence[Move], attempt: Callable[[Propose], bool], seconds: float, deadline: float
) -> None:
    """Give each move its share of `seconds`, which is less if it gained nothing in its last turn.

    A move that overruns its share waits in later rounds. `attempt` says whether a try has paid.
    """
    shares = [move.share * (1 if move.paying else IDLE_SHARE) for move in moves]
    for move, share in zip(moves, shares, strict=True):
        move.credit += seconds * share / sum(shares)
        began = time.monotonic()
        stop = min(began + move.credit, deadline - move.margin)
        if began >= stop:
            continue
        move.paying = False
        while time.monotonic() < stop:
            move.paying |= attempt(move.propose)
        taken = time.monotonic() - began
        move.credit -= taken
        if move.margin:
            move.margin = max(move.margin, taken)


def cooling(plan: Plan, seconds: float) -> Callable[[float], float]:
    """The temperature, in units of cost, when a given share of `seconds` has passed."""
    network = plan.network
    arcs = [network.out[a][b] for route in plan.routes for a, b in pairwise(route.nodes[1:])]
    typical = statistics.fmean(arcs or [0]) or network.longest_arc / 10
    leisure = min(seconds / (SECONDS_PER_CUSTOMER * len(network.customers)), 1)
    first = max(FIRST_TEMPERATURE * math.sqrt(leisure), LAST_TEMPERATURE)
    return lambda progress: typical * first * (LAST_TEMPERATURE / first) ** progress
