"""Which plan to ask about."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from masksynth.drafts.panel import Draft, Panel
from masksynth.drafts.plans import Plan
from masksynth.drafts.search import Trial, Verdicts

_EASILY_READ = 5  # nodes; a larger plan must split the drafts better to be worth it
_SHRUNK = 4  # of the smallest plans with a split

Split = tuple[int, ...]  # for each draft, the first that says the same
_LAST_ALONE = (0, 0, 2)


def split_of(verdicts: Verdicts, places: Sequence[int], on_price: bool) -> Split:
    said = [verdicts[place].cost if on_price else verdicts[place].allowed for place in places]
    return tuple(map(said.index, said))


def dividing(
    panel: Panel,
    drafts: Sequence[Draft],
    on_price: bool = False,
    is_new: Callable[[Plan], bool] = lambda plan: True,
    unanswerable: Collection[Verdicts] = (),
    only: Split | None = None,
) -> Trial | None:
    """The smallest plan that splits `drafts` most evenly. None if they agree on all that are known.

    A split is passed over once two plans with it are `unanswerable`.
    """
    places = [panel.drafts.index(draft) for draft in drafts]
    tried = Counter(split_of(verdicts, places, on_price) for verdicts in unanswerable)
    groups: dict[Split, list[Trial]] = {}
    for trials in panel.search.by_pattern.values():
        split = split_of(trials[0].verdicts, places, on_price)
        if any(split) and tried[split] < 2 and only in (None, split):
            groups.setdefault(split, []).extend(trials)

    def worth(split: Split) -> tuple[float, int]:
        sides = Counter[int]()
        for side, draft in zip(split, drafts, strict=True):
            sides[side] += draft.weight
        nodes = min(trial.plan.size[0] for trial in groups[split])
        return (sides.total() - max(sides.values())) / max(nodes, _EASILY_READ), -nodes

    for split in sorted(groups, key=worth, reverse=True):

        def is_wanted(trial: Trial, split: Split = split) -> bool:
            return split_of(trial.verdicts, places, on_price) == split and is_new(trial.plan)

        small = list(filter(is_wanted, sorted(groups[split], key=_size)[: 3 * _SHRUNK]))[:_SHRUNK]
        if small:
            return min((panel.search.smallest(trial, is_wanted) for trial in small), key=_size)
    return None


def all_dividing(panel: Panel, drafts: Sequence[Draft], on_price: bool) -> Iterator[Trial]:
    """Enough plans to tell any two of `drafts` apart, for a user who answers them all at once."""
    groups = [list(drafts)]
    while groups:
        group = groups.pop(0)
        if trial := dividing(panel, group, on_price):
            yield trial
            groups = [
                part for each in (group, *groups) for part in _parts(panel, each, trial, on_price)
            ]


def unasked_doubt(
    panel: Panel, winner: Draft, heard: Sequence[Verdicts], is_new: Callable[[Plan], bool]
) -> Trial | None:
    """A plan for a reading that fell to an answer about something else.

    Two readings may each differ from the first draft in a way of their own. If the user means
    both, the answer that favours one rules the other out, and its own point is never raised.
    """
    working = [draft for draft in panel.drafts if draft.fault is None]
    first = max(working, key=lambda draft: draft.votes)
    for other in working:
        three = [first, winner, other]
        places = [panel.drafts.index(draft) for draft in three]
        if all(split_of(verdicts, places, False) != _LAST_ALONE for verdicts in heard) and (
            trial := dividing(panel, three, is_new=is_new, only=_LAST_ALONE)
        ):
            return trial
    return None


def _parts(panel: Panel, drafts: list[Draft], trial: Trial, on_price: bool) -> list[list[Draft]]:
    split = split_of(trial.verdicts, [panel.drafts.index(draft) for draft in drafts], on_price)
    return [
        [draft for draft, own in zip(drafts, split, strict=True) if own == side]
        for side in dict.fromkeys(split)
    ]


def _size(trial: Trial) -> tuple[int, int, bool]:
    return trial.plan.size
