"""A run's outcome in words, the same in the terminal and in reports."""

from collections.abc import Iterable

from masksynth._util.text import counted, percent
from masksynth.judge import Verdict
from masksynth.llm.prices import CostSource, dollars
from masksynth.synthesis.outcomes import Stop
from masksynth.synthesis.records.summary import Summary

STOP_IN_WORDS: dict[Stop, str] = {
    "accepted": "a mask was accepted",
    "max_queries": "the budget of queries is spent",
    "max_tokens": "the budget of tokens cannot cover another query",
    "max_cost": "the budget of dollars cannot cover another query",
    "total_budget": "the comparison's budget cannot cover another query",
    "exhausted": "nothing was left to try",
    "refused": "the server refused one query after another",
    "provider_failed": "the provider failed",
    "interrupted": "the run was interrupted",
    "not_started": "the run was not started",
}
_COST_SOURCES: dict[CostSource, str] = {
    "stated": "the cost that the server stated in its replies",
    "given": "the price given with --price",
    "list": "the list price in genai-prices",
    "namesake": "the list price in genai-prices of the hosted model of the same name, which this "
    "server may not charge (--price sets another)",
    "free": "no price, since no model is asked",
    "unrecorded": "a price whose source was not recorded",
    "worst_case": "for an attempt that timed out or broke off, its reported tokens or worst case",
}


def cost_sources_in_words(sources: Iterable[CostSource]) -> str:
    return "; ".join(_COST_SOURCES[source] for source in sorted(set(sources)))


def spend_in_words(run: Summary) -> str:
    tokens = "tokens unknown"
    if run.tokens is not None:
        tokens = f"{run.input_tokens:,} input and {run.output_tokens:,} output tokens"
    elif run.estimated_tokens is not None:
        tokens += f" (an estimated {run.estimated_tokens:,})"
    if run.charged_attempts:
        attempts = counted(run.charged_attempts, "attempt")
        tokens += f", {run.attempt_tokens:,} charged for {attempts} without a reply"
    cost = "cost unknown" if run.cost_usd is None else dollars(run.cost_usd)
    return f"{counted(run.queries, 'query', 'queries')}, {tokens}, {cost}, {run.seconds:.1f} s"


def verdict_in_words(verdict: Verdict) -> str:
    """The verdict, with the stage at which the mask failed, if it did."""
    return f"{verdict.verdict} at the {verdict.stage} stage" if verdict.stage else verdict.verdict


def rates_were_earlier(verdict: Verdict) -> bool:
    """Whether the mask failed after its rates were measured, so that they may well be 100%."""
    return verdict.stage not in (None, "static", "exhaustive")


def grade_in_words(verdict: Verdict) -> str:
    """The figures of a sound best-effort mask."""
    urs = verdict.urs_validity_rate
    return (
        f"sound, completeness {percent(verdict.completeness)}, "
        f"random dead-end rate {verdict.random_dead_end_rate:.1%}, "
        + ("" if urs is None else f"URS validity {percent(urs)}, ")
        + f"{verdict.microseconds_per_row_step:g} microseconds a row and step"
    )


def scores_in_words(verdict: Verdict) -> str:
    """The verdict with its validity and completeness."""
    if verdict.random_dead_end_rate is not None:
        return f"{verdict_in_words(verdict)}, {grade_in_words(verdict)}"
    rates = {"validity": verdict.validity_rate, "completeness": verdict.completeness}
    shown = [f"{name} {percent(rate)}" for name, rate in rates.items() if rate is not None]
    if shown and rates_were_earlier(verdict):
        return f"{verdict_in_words(verdict)} (before it: {', '.join(shown)})"
    return ", ".join([verdict_in_words(verdict), *shown])
