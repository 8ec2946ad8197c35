"""Getting replies: from the log, from a stored run, or from a provider, with retries."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from masksynth.errors import ProviderError
from masksynth.evolution.ledger import Ledger
from masksynth.evolution.log import Attempt, Reply, Stop
from masksynth.llm import charges
from masksynth.llm.budget import Grant, tokens_to_reserve
from masksynth.llm.providers.base import (
    Completion,
    Provider,
    Question,
    RequestChanged,
    RequestFailure,
)
from masksynth.llm.providers.function import FunctionProvider
from masksynth.llm.reply_limit import ReplyLimit, shorter_limit
from masksynth.llm.settings import Connection

MAX_REPLY_CHARACTERS = 500_000
FIRST_PAUSE = 0.5  # seconds before a retry; it doubles each time
LONGEST_PAUSE = 120.0
GRACE = 2.0  # seconds for which a finished run waits for replies already on their way
MOST_CUT_OFF = 3  # replies in a row that ended before any code
MOST_REFUSED = 5  # queries in a row that the server would not take
_POLL = 0.05

_Arrival = Reply | BaseException


@dataclass(frozen=True)
class Prompt:
    text: str
    operator: str  # a short label for reports, such as "m1" or "rule 3"
    parents: tuple[int, ...] = ()  # numbers of the candidates that it shows


class Finished(Exception):
    """Raised when the run is over. Strategies must not catch it."""

    def __init__(self, stop: Stop, error: str | None = None) -> None:
        super().__init__(stop)
        self.stop, self.error = stop, error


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
        self._limit = ReplyLimit(connection.reply_tokens)  # or a lower one that the server has set
        self._has_answered = False
        self._cut_off: list[Reply] = []  # the latest in a row, here and below
        self._refused: list[Reply] = []
        self.asked = 0
        self.seconds_saved = 0.0  # what the replies that were not waited for once took

    def ask_all(
        self, prompts: Sequence[Prompt], holds_code: Callable[[str], bool]
    ) -> Iterator[tuple[Prompt, Reply]]:
        """Each prompt with its reply, in the order of arrival, which the log keeps."""
        recorded = set(self._recorded)
        for prompt, reply in self._from_log_or_source(prompts):
            # Resuming goes on past refusals, and past replies whose limit has been raised since.
            is_new = reply.query not in recorded
            in_vain = (
                reply.finish_reason == "length"
                and (is_new or reply.reply_limit >= self._connection.reply_tokens)
                and not holds_code(reply.reply)
            )
            self._cut_off = [*self._cut_off, reply] if in_vain else []
            self._refused = [*self._refused, reply] if is_new and reply.refused else []
            yield prompt, reply

    def _stop_if_in_vain(self) -> None:
        if len(self._refused) >= MOST_REFUSED:
            why = f"{len(self._refused)} queries in a row were refused: {self._refused[-1].refused}"
            raise Finished("refused", why)
        if len(self._cut_off) >= MOST_CUT_OFF:
            limit = self._connection.reply_tokens
            mend = f"raise --reply-tokens from {limit}, say to {4 * limit}"
            if self._limit != ReplyLimit(limit):
                allowed = self._cut_off[-1].reply_limit
                mend = f"the server allows only {allowed} of the {limit} --reply-tokens; raise that"
            raise ProviderError(
                f"{len(self._cut_off)} replies in a row were cut off before any code; "
                f"{mend}, or ask for less --effort in a new run"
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
        if wanted:
            self._stop_if_in_vain()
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

    def _reserve(
        self, number: int, prompt_tokens: int, reply_tokens: int, again: bool = False
    ) -> Grant:
        """Wait for room in the budgets. To go `again`, the same reply must still be affordable."""
        while not self._cancel.is_set():
            with self._settling:  # so that nothing is held for a request that was abandoned
                if again and number not in self._in_flight:
                    break
                grant = self._ledger.reserve(number, prompt_tokens, reply_tokens, not again)
                if grant.refusal:
                    self._in_flight.discard(number)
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
        allowed = min(self._connection.reply_tokens, self._limit.for_prompt(estimate))
        grant = self._reserve(number, estimate, allowed)
        assert grant.reply_tokens is not None
        question = Question(
            prompt.text,
            grant.reply_tokens,
            grant.limit_was_ignored,
            number,
            grant.stream_lacks_usage,
        )

        def fetch() -> None:
            try:
                started = time.monotonic()
                answered, outcome = self._with_retries(provider, question, estimate)
                seconds = time.monotonic() - started
                reply = self._as_reply(prompt, answered, estimate, outcome, seconds)
                with self._settling:  # so that arrivals are in the order of the log
                    self._settle(reply)
                    arrivals.put(reply)
            except BaseException as failure:  # raised again on the run's own thread
                arrivals.put(failure)

        with self._settling:
            self._in_flight.add(number)
        threading.Thread(target=fetch, daemon=True).start()

    def _with_retries(
        self, provider: Provider, question: Question, estimate: int
    ) -> tuple[Question, Completion | RequestFailure]:
        """The question as it was last put, with its reply or with the server's refusal of it."""
        number, retries, limit = question.number, 0, None
        while number in self._in_flight:
            try:
                completion = provider.send(question)
            except RequestFailure as raised:
                failure = raised
            else:
                self._has_answered, self._limit = True, limit or self._limit
                return question, completion
            attempt = self._as_attempt(question, estimate, failure)
            if failure.fault == "length" and (
                limit := shorter_limit(failure.server_words, estimate, question.reply_tokens)
            ):
                question = replace(question, reply_tokens=limit.for_prompt(estimate))
                self._settle(attempt)
            elif isinstance(failure, RequestChanged):
                self._settle(attempt)
            elif failure.fault or (self._has_answered and failure.status in (400, 413, 422)):
                return question, failure  # the settings have worked, so it is this prompt
            elif reason := self._reason_to_give_up(failure, retries):
                self._settle(attempt.model_copy(update={"then": "gave_up"}))
                raise ProviderError(reason)
            else:
                self._settle(attempt)
                pause = min(FIRST_PAUSE * 2**retries, LONGEST_PAUSE)
                time.sleep(max(pause, failure.retry_after or 0))
                retries += 1
            if attempt.charged:
                self._reserve(number, estimate, question.reply_tokens, again=True)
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

    def _as_attempt(self, question: Question, estimate: int, failure: RequestFailure) -> Attempt:
        usage = cost = None
        if failure.billed:
            usage = failure.usage or charges.worst_case(estimate, question.reply_tokens)
            cost, _ = charges.cost_of(self._connection, usage)
        error = str(failure)
        return Attempt(
            query=question.number, error=error, then="retried", charged=usage, cost_usd=cost
        )

    def _as_reply(
        self,
        prompt: Prompt,
        question: Question,
        estimate: int,
        outcome: Completion | RequestFailure,
        seconds: float,
    ) -> Reply:
        connection, limit = self._connection, question.reply_tokens
        by_function = isinstance(self._source, FunctionProvider)
        refused = charged = None
        if isinstance(outcome, RequestFailure):
            completion, refused = charges.as_refusal(outcome), str(outcome)
        else:
            completion = outcome
        if completion.usage is None and not by_function:
            charged = charges.without_usage(connection, completion, estimate, limit)
        cost, cost_source = charges.cost_of(connection, completion.usage, completion.stated_cost)
        too_long = len(completion.text) > MAX_REPLY_CHARACTERS
        return Reply(
            query=question.number,
            operator=prompt.operator,
            prompt=prompt.text,
            prompt_estimate=estimate,
            reply_limit=limit,
            reply=completion.text[:MAX_REPLY_CHARACTERS],
            finish_reason="too_long" if too_long else completion.finish_reason,
            usage=completion.usage,
            charged=charged,
            refused=refused,
            by_function=by_function,
            cost_usd=cost,
            cost_source=cost_source,
            served_model=completion.served_model,
            seconds=seconds,
        )
