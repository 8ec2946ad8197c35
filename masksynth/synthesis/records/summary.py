"""A run in figures, `summary.json`. It is computed from the log alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic import BaseModel, ConfigDict

from masksynth._util.text import counted
from masksynth.llm.prices import dollars
from masksynth.llm.providers import REPLAY, SEARCH, parse_model
from masksynth.synthesis.outcomes import Author, Stop
from masksynth.synthesis.records.events import FORMAT_VERSION, Judged, Reply, RunRecord

Number = TypeVar("Number", int, float)

STOP_IN_WORDS: dict[Stop, str] = {
    "accepted": "a mask was accepted",
    "max_queries": "the budget of queries is spent",
    "max_tokens": "the budget of tokens cannot cover another query",
    "max_cost": "the budget of dollars cannot cover another query",
    "total_budget": "the comparison's budget cannot cover another query",
    "exhausted": "nothing was left to try",
    "provider_failed": "the provider failed",
    "interrupted": "the run was interrupted",
    "not_started": "the run was not started",
}


class Summary(BaseModel):
    """Tokens and cost are None where any reply's are unknown."""

    model_config = ConfigDict(frozen=True)

    version: int = FORMAT_VERSION
    llm: str
    spec: str
    seed: int
    strategy: str
    accepted: bool = False
    found_by: Author | None = None
    stop: Stop
    error: str | None = None
    queries: int = 0
    attempts: int = 0  # requests that gave no reply
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cached_tokens: int | None = 0
    reasoning_tokens: int | None = 0
    cost_usd: float | None = 0.0
    replayed: bool = False  # if so, the tokens and cost are those of the stored run
    seconds: float = 0.0
    first_valid_queries: int | None = None  # up to the model's first mask with 100% validity
    first_valid_tokens: int | None = None
    outcomes: dict[str, int] = {}  # verdicts, and why replies had none
    served_models: list[str] = []
    verdict: str | None = None  # this and the rest are of the best candidate
    validity_rate: float | None = None
    completeness: float | None = None
    counterexample: str | None = None
    best_effort: bool = False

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


def spend_in_words(run: Summary) -> str:
    tokens = (
        "tokens unknown"
        if run.tokens is None
        else f"{run.input_tokens:,} input and {run.output_tokens:,} output tokens"
    )
    cost = "cost unknown" if run.cost_usd is None else dollars(run.cost_usd)
    return f"{counted(run.queries, 'query', 'queries')}, {tokens}, {cost}, {run.seconds:.1f} s"


def summarise(record: RunRecord) -> Summary:
    start, end, replies = record.start, record.end, record.replies
    provider = parse_model(start.settings.llm).provider
    own = [judged for judged in record.candidates if judged.found_by != "repair"]
    valid = next((judged for judged in own if judged.verdict.validity_rate == 1), None)
    cost = total(reply.cost_usd for reply in replies)
    return Summary(
        llm=start.label,
        spec=start.spec,
        seed=start.seed,
        strategy=SEARCH if provider == SEARCH else start.settings.strategy,
        stop=end.stop if end else "interrupted",
        error=end.error if end else None,
        queries=len(replies),
        attempts=len(record.attempts),
        input_tokens=_tokens(replies, "input_tokens"),
        output_tokens=_tokens(replies, "output_tokens"),
        cached_tokens=_tokens(replies, "cached_tokens"),
        reasoning_tokens=_tokens(replies, "reasoning_tokens"),
        cost_usd=None if cost is None else round(cost, 12),
        replayed=provider == REPLAY,
        seconds=round(end.seconds if end else sum(reply.seconds for reply in replies), 3),
        first_valid_queries=valid.queries_used if valid else None,
        first_valid_tokens=_tokens(replies[: valid.queries_used], "total") if valid else None,
        outcomes=Counter([j.verdict.verdict for j in own] + [r.outcome for r in record.remarks]),
        served_models=sorted({reply.served_model for reply in replies if reply.served_model}),
    ).model_copy(update=_about_best(record.best))


def _tokens(replies: Sequence[Reply], kind: str) -> int | None:
    return total(getattr(reply.usage, kind) if reply.usage else None for reply in replies)


def _about_best(best: Judged | None) -> dict[str, object]:
    if best is None:
        return {}
    return {
        "accepted": best.verdict.accepted,
        "found_by": best.found_by if best.verdict.accepted else None,
        **best.verdict.model_dump(include=set(Summary.model_fields)),
    }
