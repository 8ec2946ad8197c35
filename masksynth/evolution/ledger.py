"""The one place where a run's money is granted and its events are written.

A run talks to a ledger only. On a cluster the run is on a worker and the ledger is not, so a
worker's death loses nothing that was recorded.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from masksynth.evolution import log
from masksynth.evolution.log import Attempt, Event, Reply
from masksynth.evolution.settings import RunSettings
from masksynth.llm import budget
from masksynth.llm.budget import Budget, Forecast, Grant, Spend
from masksynth.llm.prices import Usage

_BUDGETS = threading.Lock()  # a comparison's ledgers share a budget and forecasts


class Ledger(Protocol):
    """What a run reserves its spend with, and writes its events to."""

    def open(self) -> list[Reply]:
        """The replies recorded so far, in order. Earlier reservations lapse."""

    def reserve(
        self, query: int, prompt_tokens: int, reply_tokens: int, may_shorten: bool = True
    ) -> Grant:
        """Ask leave to send a request. Its reply, its last attempt or a charged one settles it."""

    def record(self, event: Event) -> None: ...


class FolderLedger:
    """A ledger that writes to a run folder. What the folder already holds counts as spent."""

    def __init__(
        self,
        folder: Path,
        settings: RunSettings,
        *,
        shared: Budget | None = None,
        forecast: Forecast | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> None:
        self.folder = folder
        self._own = Budget(settings)
        self._budgets = [self._own, shared] if shared else [self._own]
        self._forecast = forecast or Forecast(settings.price)
        self._on_event = on_event
        self._writing = threading.Lock()
        log.drop_torn_line(folder)
        if record := log.read_run(folder):
            for reply in record.replies:
                self._charge(reply)
            for attempt in record.attempts:
                self._charge_attempt(attempt)

    def open(self) -> list[Reply]:
        with _BUDGETS:
            for request in list(self._own.held):
                budget.forfeit(self._budgets, self._forecast, request)
        with self._writing:
            record = log.read_run(self.folder)
        return record.replies if record else []

    def reserve(
        self, query: int, prompt_tokens: int, reply_tokens: int, may_shorten: bool = True
    ) -> Grant:
        with _BUDGETS:
            request = self.folder, query
            return budget.reserve(
                self._budgets, self._forecast, request, prompt_tokens, reply_tokens, may_shorten
            )

    def record(self, event: Event) -> None:
        with self._writing:
            log.append(self.folder, event)
        if isinstance(event, Reply):
            self._charge(event)
        elif isinstance(event, Attempt):
            self._charge_attempt(event)
        if self._on_event:
            self._on_event(event)

    def _charge_attempt(self, attempt: Attempt) -> None:
        request = self.folder, attempt.query
        with _BUDGETS:
            if attempt.then == "abandoned":
                budget.forfeit(self._budgets, self._forecast, request)
            elif attempt.then == "gave_up" or attempt.charged:
                budget.release(self._budgets, self._forecast, request)
            if attempt.charged:
                for each in self._budgets:
                    each.spent += Spend(0, attempt.charged.total, attempt.cost_usd or 0.0)

    def _charge(self, reply: Reply) -> None:
        """Count a reply against every budget. A function never has a size, so it is estimated."""
        usage = reply.estimated_usage if reply.by_function else reply.usage
        worst = Usage(input_tokens=reply.prompt_estimate, output_tokens=reply.reply_limit)
        spend = Spend.of(usage or reply.charged or worst, self._forecast.price)
        stated = reply.cost_usd if reply.cost_source == "stated" else None
        if reply.cost_usd is not None and reply.cost_source in ("stated", "list"):
            spend = replace(spend, cost=reply.cost_usd)
        with _BUDGETS:
            budget.release(self._budgets, self._forecast, (self.folder, reply.query))
            if not reply.refused:
                self._forecast.learn(reply.prompt_estimate, reply.reply_limit, usage, stated)
            for each in self._budgets:
                each.spent += spend
