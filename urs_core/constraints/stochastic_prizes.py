"""Prizes that are revealed only on a visit. No argument or feature shows them sooner."""

from collections.abc import Iterator
from typing import ClassVar

from urs_core.constraints.base import Constraint
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field


class StochasticPrizes(Constraint):
    """The realised prize counts, and not the expected one."""

    checked_on = None
    traits: ClassVar = {"counted_prize": "realised_prize"}

    def setting(self) -> Iterator[str]:
        yield "The prize that counts is revealed only on a visit."

    def fields(self) -> Iterator[Field]:
        yield Field("realised_prize", "node", "prize", "What a visit turns out to earn.")

    def draw(self, draft: BatchDraft) -> None:
        realised = draft.tensors["prize"] * draft.uniform(draft.nodes, high=2)
        draft.tensors["realised_prize"] = draft.snap_up(realised) if draft.tiny else realised
