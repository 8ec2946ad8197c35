"""The one place where a run's money is granted and its events are written.

A run talks to a ledger only. On a cluster the run is on a worker and the ledger is not, so a
worker's death loses nothing that was recorded.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from masksynth.llm import budget
from masksynth.llm.budget import Budget, Forecast, Grant, Spend
from masksynth.llm.prices import Usage
from masksynth.synthesis.records import events
from masksynth.synthesis.records.events import Attempt, Event, Reply
from masksynth.synthesis.settings import RunSettings

_BUDGETS = threading.Lock()  # a comparison's ledgers share a budget and forecasts


class Ledger(Protocol):
    """What a run reserves its spend with, and writes its events to."""

    def open(self) -> list[Reply]:
        """The replies recorded so far, in order. Earlier reservations lapse."""

    def reserve(self, query: int, prompt_tokens: int, reply_tokens: int) -> Grant:
        """Ask leave to send a request. Recording its reply or its last attempt settles it."""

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
        events.drop_torn_line(folder)
        for reply in self.open():
            self._charge(reply)

    def open(self) -> list[Reply]:
        with _BUDGETS:
            for request in list(self._own.held):
                budget.forfeit(self._budgets, self._forecast, request)
        with self._writing:
            record = events.read_run(self.folder)
        return record.replies if record else []

    def reserve(self, query: int, prompt_tokens: int, reply_tokens: int) -> Grant:
        with _BUDGETS:
            request = self.folder, query
            return budget.reserve(
                self._budgets, self._forecast, request, prompt_tokens, reply_tokens
            )

    def record(self, event: Event) -> None:
        with self._writing:
            events.append(self.folder, event)
        if isinstance(event, Reply):
            self._charge(event)
        elif isinstance(event, Attempt) and event.then != "retried":
            settle = budget.forfeit if event.then == "abandoned" else budget.release
            with _BUDGETS:
                settle(self._budgets, self._forecast, (self.folder, event.query))
        if self._on_event:
            self._on_event(event)

    def _charge(self, reply: Reply) -> None:
        """Count a reply against every budget.

        A server's reply of unknown size may hide reasoning, so it is charged its worst case. A
        function never has a size, and is charged its estimate.
        """
        usage = reply.estimated_usage if reply.by_function else reply.usage
        worst = Usage(input_tokens=reply.prompt_estimate, output_tokens=reply.reply_limit)
        spend = Spend.of(usage or worst, self._forecast.price)
        stated = reply.cost_usd if reply.cost_source == "stated" else None
        if stated is not None:
            spend = replace(spend, cost=stated)
        with _BUDGETS:
            budget.release(self._budgets, self._forecast, (self.folder, reply.query))
            self._forecast.learn(reply.prompt_estimate, reply.reply_limit, usage, stated)
            for each in self._budgets:
                each.spent += spend
