"""Getting replies: from the log, from a stored run, or from a provider, with retries."""

import queue
import threading
import time
from collections.abc import Iterator, Sequence

from masksynth.errors import ProviderError
from masksynth.llm.budget import Grant, tokens_to_reserve
from masksynth.llm.prices import CostSource
from masksynth.llm.providers.base import (
    Completion,
    Provider,
    Question,
    RequestChanged,
    RequestFailure,
)
from masksynth.llm.providers.function import FunctionProvider
from masksynth.llm.settings import Connection
from masksynth.masks.source import without_drafts
from masksynth.synthesis.outcomes import Finished
from masksynth.synthesis.proposers.base import Prompt
from masksynth.synthesis.records.events import Attempt, Reply
from masksynth.synthesis.records.ledger import Ledger

MAX_REPLY_CHARACTERS = 500_000
FIRST_PAUSE = 0.5  # seconds before a retry; it doubles each time
LONGEST_PAUSE = 120.0
GRACE = 2.0  # seconds for which a finished run waits for replies already on their way
MOST_CUT_OFF_THOUGHTS = 3  # replies in a row that ran out of tokens before any answer
_POLL = 0.05

_Arrival = Reply | BaseException


class Queries:
    """Numbers a run's requests. A number with a recorded reply is never sent again.

    Requests go from threads, which record a reply the moment it comes, whatever is being judged.
    """

    def __init__(
        self,
        source: Provider | Sequence[Reply],
        connection: Connection,
        ledger: Ledger,
        cancel: threading.Event,
    ) -> None:
        self._source = source
        self._connection = connection
        self._ledger = ledger
        self._cancel = cancel
        self._recorded = {reply.query: reply for reply in ledger.open()}
        self._in_flight: set[int] = set()
        self._settling = threading.Condition()
        self._cut_off_thoughts = 0
        self.asked = 0
        self.seconds_saved = 0.0  # what the replies that were not waited for once took

    def ask_all(self, prompts: Sequence[Prompt]) -> Iterator[tuple[Prompt, Reply]]:
        """Each prompt with its reply, in the order of arrival, which the log keeps."""
        for prompt, reply in self._from_log_or_source(prompts):
            in_vain = self._is_cut_off_thought(reply)
            self._cut_off_thoughts = self._cut_off_thoughts + 1 if in_vain else 0
            yield prompt, reply

    def _is_cut_off_thought(self, reply: Reply) -> bool:
        """Whether reasoning used up a reply limit that has not been raised since."""
        return (
            reply.finish_reason == "length"
            and reply.reply_limit >= self._connection.reply_tokens
            and not without_drafts(reply.reply).strip()
        )

    def _from_log_or_source(self, prompts: Sequence[Prompt]) -> Iterator[tuple[Prompt, Reply]]:
        wanted = dict(enumerate(prompts, self.asked + 1))
        self.asked += len(prompts)
        for number in [number for number in self._recorded if number in wanted]:
            self.seconds_saved += self._recorded[number].seconds / len(prompts)
            yield wanted.pop(number), self._recorded.pop(number)
        if isinstance(self._source, Sequence):
            yield from self._replay(self._source, wanted)
        else:
            yield from self._send_all(self._source, wanted)

    def close(self) -> None:
        """Wait a moment for requests in flight, and record the rest as abandoned."""
        with self._settling:
            try:
                grace = 0 if self._cancel.is_set() else GRACE
                self._settling.wait_for(lambda: not self._in_flight, grace)
            finally:
                for number in sorted(self._in_flight):
                    self._settle(Attempt(query=number, error="the run ended", then="abandoned"))

    def _replay(
        self, stored: Sequence[Reply], wanted: dict[int, Prompt]
    ) -> Iterator[tuple[Prompt, Reply]]:
        for reply in [reply for reply in stored if reply.query in wanted]:
            self._reserve(reply.query, reply.prompt_estimate, reply.reply_limit)
            self._ledger.record(reply)
            yield wanted.pop(reply.query), reply
        if wanted and max(wanted) >= max((reply.query for reply in stored), default=0):
            self._reserve(min(wanted), 0, 0)  # a spent budget is the truer reason to stop
            raise Finished("exhausted")

    def _send_all(
        self, provider: Provider, wanted: dict[int, Prompt]
    ) -> Iterator[tuple[Prompt, Reply]]:
        if wanted and self._cut_off_thoughts >= MOST_CUT_OFF_THOUGHTS:
            limit = self._connection.reply_tokens
            raise ProviderError(
                f"{self._cut_off_thoughts} replies in a row were cut off while the model was still "
                f"reasoning; raise --reply-tokens from {limit}, say to {4 * limit}"
            )
        arrivals: queue.SimpleQueue[_Arrival] = queue.SimpleQueue()
        sent = 0
        ending: BaseException | None = None
        try:
            for number, prompt in wanted.items():
                self._launch(provider, number, prompt, arrivals)
                sent += 1
        except Finished as refusal:
            arrivals.put(refusal)
            sent += 1
        for _ in range(sent):  # whatever ends the run, replies that are paid for come first
            arrival = self._next(arrivals)
            if isinstance(arrival, Reply):
                yield wanted[arrival.query], arrival
            else:
                ending = arrival
        if ending:
            raise ending

    def _next(self, arrivals: queue.SimpleQueue[_Arrival]) -> _Arrival:
        while not self._cancel.is_set():
            try:
                return arrivals.get(timeout=_POLL)
            except queue.Empty:
                continue
        raise Finished("interrupted")

    def _reserve(self, number: int, prompt_tokens: int, reply_tokens: int) -> Grant:
        while not self._cancel.is_set():
            grant = self._ledger.reserve(number, prompt_tokens, reply_tokens)
            if grant.refusal:
                raise Finished(grant.refusal)
            if grant.reply_tokens is not None:
                return grant
            time.sleep(_POLL)
        raise Finished("interrupted")

    def _launch(
        self,
        provider: Provider,
        number: int,
        prompt: Prompt,
        arrivals: queue.SimpleQueue[_Arrival],
    ) -> None:
        estimate = tokens_to_reserve(prompt.text)
        grant = self._reserve(number, estimate, self._connection.reply_tokens)
        limit = grant.reply_tokens
        assert limit is not None
        question = Question(prompt.text, limit, grant.limit_was_ignored, number)

        def fetch() -> None:
            try:
                started = time.monotonic()
                completion = self._with_retries(provider, number, question)
                seconds = time.monotonic() - started
                reply = self._as_reply(number, prompt, estimate, limit, completion, seconds)
                with self._settling:  # so that arrivals are in the order of the log
                    self._settle(reply)
                    arrivals.put(reply)
            except BaseException as failure:  # raised again on the run's own thread
                arrivals.put(failure)

        with self._settling:
            self._in_flight.add(number)
        threading.Thread(target=fetch, daemon=True).start()

    def _with_retries(self, provider: Provider, number: int, question: Question) -> Completion:
        retries = 0
        while number in self._in_flight:
            try:
                return provider.send(question)
            except RequestChanged as failure:
                self._settle(Attempt(query=number, error=str(failure), then="retried"))
            except RequestFailure as failure:
                if reason := self._reason_to_give_up(failure, retries):
                    self._settle(Attempt(query=number, error=str(failure), then="gave_up"))
                    raise ProviderError(reason) from None
                self._settle(Attempt(query=number, error=str(failure), then="retried"))
                pause = min(FIRST_PAUSE * 2**retries, LONGEST_PAUSE)
                time.sleep(max(pause, failure.retry_after or 0))
                retries += 1
        raise Finished("interrupted")

    def _reason_to_give_up(self, failure: RequestFailure, retries: int) -> str | None:
        if failure.retry_after is None:
            return str(failure)
        if failure.retry_after > LONGEST_PAUSE:
            return f"{failure} (the server asks for a wait of {failure.retry_after:,.0f} s)"
        if retries >= self._connection.retries:
            return f"{failure} (attempt {retries + 1} of {retries + 1})"
        return None

    def _settle(self, event: Reply | Attempt) -> None:
        with self._settling:
            if event.query not in self._in_flight:
                return  # abandoned, and the log is closed
            self._ledger.record(event)
            if isinstance(event, Reply) or event.then != "retried":
                self._in_flight.remove(event.query)
                self._settling.notify_all()

    def _as_reply(
        self,
        number: int,
        prompt: Prompt,
        estimate: int,
        limit: int,
        completion: Completion,
        seconds: float,
    ) -> Reply:
        cost, cost_source = self._cost(completion)
        too_long = len(completion.text) > MAX_REPLY_CHARACTERS
        return Reply(
            query=number,
            operator=prompt.operator,
            prompt=prompt.text,
            prompt_estimate=estimate,
            reply_limit=limit,
            reply=completion.text[:MAX_REPLY_CHARACTERS],
            finish_reason="too_long" if too_long else completion.finish_reason,
            usage=completion.usage,
            by_function=isinstance(self._source, FunctionProvider),
            cost_usd=cost,
            cost_source=cost_source,
            served_model=completion.served_model,
            seconds=seconds,
        )

    def _cost(self, completion: Completion) -> tuple[float | None, CostSource | None]:
        """A reply's dollars, and where that figure comes from."""
        if completion.stated_cost is not None:
            return completion.stated_cost, "stated"
        price = self._connection.price
        if price and completion.usage:
            return price.of(completion.usage), price.source
        return None, None
