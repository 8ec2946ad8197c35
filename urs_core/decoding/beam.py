"""A beam that rollouts guide: each round goes on from longer beginnings of the best so far."""

from collections.abc import Sequence

import torch
from torch import Tensor

from urs_core.decoding.decode import Decoding
from urs_core.decoding.shortlist import Shortlist
from urs_core.tours.padded import PADDING

WIDTH = 4
MOST_ROUNDS = 4
# Each round pays for its steps again, which is most of the time on a small instance.
CUSTOMERS_PER_ROUND = 20


def beam_rounds(customers: int) -> int:
    """How many rounds share the rollouts, the first one included."""
    return min(max(customers // CUSTOMERS_PER_ROUND, 1), MOST_ROUNDS)


def follow_the_best(
    decoding: Decoding, shortlists: Sequence[Shortlist], rounds: int, checks: int
) -> None:
    """Run the rounds after the first, which has filled `shortlists`, one for each instance."""
    for done in range(1, rounds):
        beams = [shortlist.tours[:WIDTH] for shortlist in shortlists]
        if not any(beams):
            return
        shortest = min(len(tour) for beam in beams for tour in beam)
        stops = max(shortest * done // rounds, 1)
        prefixes = [_dealt(beam, stops, decoding.rows_of_each) for beam in beams]
        rollouts = decoding.branch(torch.cat(prefixes), temperature=1)
        for owner, shortlist in enumerate(shortlists):
            shortlist.offer(rollouts, owner, checks)


def _dealt(beam: list[list[int]], stops: int, rows: int) -> Tensor:
    """The tours' beginnings in turn, so that every view gets each: long [rows, stops]."""
    prefixes = torch.tensor([tour[:stops] for tour in beam] or [[PADDING] * stops])
    return prefixes[torch.arange(rows) % len(prefixes)]
