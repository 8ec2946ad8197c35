"""A run in figures, `summary.json`. It is computed from the log alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue

from masksynth.evolution.log import FORMAT_VERSION, Author, Judged, Reply, RunRecord, Stop
from masksynth.evolution.settings import RunSettings
from masksynth.llm.names import FUNCTION, RANDOM, REPLAY, SEARCH, provider_of
from masksynth.llm.prices import CostSource

Number = TypeVar("Number", int, float)


class Summary(BaseModel):
    """The figures of one run. A count of tokens or a cost is None if any reply's is unknown.

    A task's subclass may add fields. One that is named as in its verdicts gets the best's value.
    """

    model_config = ConfigDict(frozen=True)

    version: int = FORMAT_VERSION
    llm: str
    spec: str
    seed: int
    strategy: str
    prompt: str = "guided"
    effort: str | None = None
    extra_body: dict[str, JsonValue] = {}
    suite_version: int | None = None  # this and the next three are given for a task of the suite
    suite_seed: int | None = None
    level: int | None = None
    family: str | None = None
    accepted: bool = False
    found_by: Author | None = None
    stop: Stop
    error: str | None = None
    queries: int = 0
    attempts: int = 0  # requests that gave no reply
    charged_attempts: int = 0  # those of them that reached the model
    attempt_tokens: int = 0  # charged for those; they are not in the counts of replies below
    attempt_cost_usd: float | None = 0.0  # charged for those; it is part of `cost_usd`
    cut_off: int = 0  # replies that ended at their limit or unfinished, with code or without
    refused: int = 0  # queries that the server or the model declined
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cached_tokens: int | None = 0
    reasoning_tokens: int | None = 0
    estimated_tokens: int | None = None  # input plus output, only where those are unknown
    cost_usd: float | None = 0.0
    cost_sources: list[CostSource] = []  # where the replies' costs come from
    replayed: bool = False  # if so, the tokens and cost are those of the stored run
    seconds: float = 0.0
    first_accepted_queries: int | None = None  # up to the first accepted one, whoever wrote it
    outcomes: dict[str, int] = {}  # verdicts, and why replies had none
    served_models: list[str] = []
    verdict: str | None = None  # this and the rest are of the best candidate
    counterexample: str | None = None

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        start, end, replies = record.start, record.end, record.replies
        own = [judged for judged in record.candidates if judged.found_by in ("llm", "search")]
        accepted = next((judged for judged in record.candidates if judged.verdict.accepted), None)
        priced = [reply for reply in replies if reply.cost_usd is not None and not reply.refused]
        charged = [attempt for attempt in record.attempts if attempt.charged]
        attempt_cost = total(attempt.cost_usd for attempt in charged)
        cost = total([*(reply.cost_usd for reply in replies), attempt_cost])
        sources: set[CostSource] = {reply.cost_source or "unrecorded" for reply in priced}
        if attempt_cost:
            sources.add("worst_case")
        return cls(
            llm=start.label,
            spec=start.spec,
            seed=start.seed,
            **how_asked(start.settings),
            stop=end.stop if end else "interrupted",
            error=end.error if end else None,
            queries=len(replies),
            attempts=len(record.attempts),
            charged_attempts=len(charged),
            attempt_tokens=sum(attempt.charged.total for attempt in charged if attempt.charged),
            attempt_cost_usd=attempt_cost,
            cut_off=sum(reply.finish_reason == "length" for reply in replies),
            refused=sum(reply.finish_reason == "refusal" for reply in replies),
            input_tokens=counted_tokens(replies, "input_tokens"),
            output_tokens=counted_tokens(replies, "output_tokens"),
            cached_tokens=counted_tokens(replies, "cached_tokens"),
            reasoning_tokens=counted_tokens(replies, "reasoning_tokens"),
            estimated_tokens=estimated_tokens(replies),
            cost_usd=None if cost is None else round(cost, 12),
            cost_sources=sorted(sources),
            replayed=provider_of(start.settings.llm) == REPLAY,
            seconds=round(end.seconds if end else sum(reply.seconds for reply in replies), 3),
            first_accepted_queries=accepted.queries_used if accepted else None,
            outcomes=Counter(
                [j.verdict.verdict for j in own] + [r.outcome for r in record.remarks]
            ),
            served_models=sorted({reply.served_model for reply in replies if reply.served_model}),
            **cls._about_best(record.best),
        )

    @classmethod
    def _about_best(cls, best: Judged | None) -> dict[str, Any]:
        if best is None:
            return {}
        added = cls.model_fields.keys() - Summary.model_fields.keys()
        return best.verdict.model_dump(include={"verdict", "counterexample", *added}) | {
            "accepted": best.verdict.accepted,
            "found_by": best.found_by if best.verdict.accepted else None,
        }

    @property
    def tokens(self) -> int | None:
        return total([self.input_tokens, self.output_tokens])


def total(amounts: Iterable[Number | None]) -> Number | None:
    """The sum, or None if any amount is unknown."""
    known = []
    for amount in amounts:
        if amount is None:
            return None
        known.append(amount)
    return sum(known)


def how_asked(settings: RunSettings) -> dict[str, Any]:
    """The settings that a summary shows. Those of a request hold only where one is sent."""
    provider = provider_of(settings.llm)
    sent = set() if provider in (SEARCH, RANDOM, FUNCTION) else {"effort", "extra_body"}
    strategy = SEARCH if provider == SEARCH else settings.strategy
    return {"strategy": strategy, **settings.model_dump(include={"prompt", *sent})}


def counted_tokens(replies: Sequence[Reply], kind: str) -> int | None:
    return total(getattr(reply.usage, kind) if reply.usage else None for reply in replies)


def estimated_tokens(replies: Sequence[Reply]) -> int | None:
    if all(reply.usage for reply in replies):
        return None
    return sum(reply.estimated_usage.total for reply in replies)
