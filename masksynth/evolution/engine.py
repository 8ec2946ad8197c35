"""What a strategy works with. The engine asks, pays, evaluates and records.

A strategy is a function `strategy(engine)` that asks for replies and submits code in a plain loop.
The engine ends the loop by raising `Finished`, once a candidate is accepted or the budget is spent.
A strategy that runs out of ideas returns.

A strategy must be deterministic given its replies: it draws only from `engine.rng` and reads no
clock. Resuming and replaying are then the same thing: run it again, and serve recorded replies.
"""

import random
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from masksynth.evolution import replies
from masksynth.evolution.ledger import Ledger
from masksynth.evolution.log import Author, Judged, Remark
from masksynth.evolution.queries import Finished, Prompt, Queries
from masksynth.evolution.settings import Method
from masksynth.evolution.task import Candidate, Evaluation, NoCode, Task

# By a reply's finish reason: the outcome and the words, if it holds no code.
_UNFINISHED = {
    "length": ("cut_off", "the reply was cut off at its limit; --reply-tokens raises it"),
    "too_long": ("too_long", "the reply is over the size limit"),
    "refusal": ("refusal", "the model or its server refused to answer"),
}


@dataclass(frozen=True)
class Answer:
    query: int  # counts from 1
    prompt: Prompt
    text: str  # without the model's <think> drafts
    finish_reason: str | None  # "length" if cut off, "refusal" if the model declined


class Engine:
    """One run of a task."""

    def __init__(
        self,
        task: Task,
        method: Method,
        seed: int,
        queries: Queries,
        ledger: Ledger,
        cancel: threading.Event,
    ) -> None:
        self.method = method
        self.prompts = task.prompts(method)
        self.rng = random.Random(seed)
        self._task = task
        self._queries = queries
        self._ledger = ledger
        self._record: Callable[[Judged], None] = ledger.record
        self._cancel = cancel
        self._answers = 0
        self._seen: dict[str, Candidate] = {}

    @property
    def has_accepted(self) -> bool:
        return any(candidate.verdict.accepted for candidate in self._seen.values())

    def ask(self, prompt: Prompt) -> Answer:
        """Pay for one reply, or take it from the record."""
        for answer in self.ask_all([prompt]):
            return answer
        raise Finished("exhausted")  # a stored run has no reply of this number

    def ask_all(
        self, prompts: Sequence[Prompt], is_usable: Callable[[str], bool] = lambda text: False
    ) -> Iterator[Answer]:
        """Send `prompts` at once, and give the answers as they arrive.

        A run stops if reply after reply is cut off, unless they hold a candidate or are usable.
        """

        def holds_code(reply: str) -> bool:
            text = replies.without_drafts(reply)
            return is_usable(text) or self._holds_candidate(text)

        for prompt, reply in self._queries.ask_all(prompts, holds_code):
            self._answers += 1
            text = replies.without_drafts(reply.reply)
            yield Answer(reply.query, prompt, text, reply.finish_reason)

    def evaluate(self, answer: Answer, others: Sequence[Candidate] = ()) -> list[Candidate]:
        """The candidate in `answer`, if any, and then what the task made of it and `others`."""
        if answer.finish_reason in _UNFINISHED and not self._holds_candidate(answer.text):
            self.remark(answer, *_UNFINISHED[answer.finish_reason])
            return []
        if not answer.text.strip():
            self.remark(answer, "empty", "the reply is empty")
            return []
        try:
            code = self._task.read(answer.text)
        except NoCode as lack:
            self.remark(answer, "no_code", str(lack))
            return []
        candidate = self.submit(
            code,
            found_by="llm",
            operator=answer.prompt.operator,
            idea=replies.extract_idea(answer.text),
            parents=answer.prompt.parents,
            answer=answer,
        )
        is_new = candidate.query == answer.query
        if is_new and (variation := self._task.improve(candidate, others)):
            return [candidate, self.submit(**vars(variation))]
        return [candidate]

    def submit(
        self,
        code: str,
        *,
        found_by: Author,
        operator: str,
        idea: str = "",
        parents: Sequence[int] = (),
        answer: Answer | None = None,
        verdict: Evaluation | None = None,
    ) -> Candidate:
        """Evaluate and record code, unless its `verdict` is known. Raises `Finished` at the end.

        Code that was seen before is not evaluated again: the earlier candidate comes back.
        """
        key = replies.fingerprint(code)
        if earlier := self._seen.get(key):
            if answer:
                self.remark(answer, "duplicate", f"the same code as candidate {earlier.number}")
            return earlier
        if self._cancel.is_set():
            raise Finished("interrupted")
        verdict = verdict or self._task.evaluate(code)
        query = answer.query if answer else None
        parent = next((c for c in self._seen.values() if c.number in parents[:1]), None)
        candidate = Candidate(len(self._seen) + 1, code, idea, found_by, verdict, query, parent)
        self._seen[key] = candidate
        self._record(
            Judged(
                **vars(candidate),
                queries_used=self._answers,
                operator=operator,
                parents=tuple(parents),
            )
        )
        goes_on = self.method.evolve or self._task.open_ended
        if verdict.accepted and (verdict.flawless or not goes_on):
            raise Finished("accepted")
        return candidate

    def reconsider(self, candidate: Candidate, verdict: Evaluation) -> None:
        """Record it again, as its own child, with a verdict that has come from elsewhere."""
        self._seen[f"before {len(self._seen)}"] = self._seen.pop(
            replies.fingerprint(candidate.code)
        )
        self.submit(
            candidate.code,
            found_by=candidate.found_by,
            operator="reconsidered",
            idea=candidate.idea,
            parents=[candidate.number],
            verdict=verdict,
        )

    def obtain(self, task: Task, method: Method, strategy: Callable[["Engine"], None]) -> Candidate:
        """The accepted candidate of another, started task, on this run's budget.

        The log holds its candidates as remarks, such as "mask_accepted", with their code.
        Raises `Finished` if none is accepted.
        """
        kind, seed = task.results.kind, self.rng.getrandbits(32)
        inner = Engine(task, method, seed, self._queries, self._ledger, self._cancel)

        def remark(judged: Judged) -> None:
            outcome = f"{kind}_{judged.verdict.verdict}"
            query = judged.query or judged.queries_used
            self._ledger.record(Remark(query=query, outcome=outcome, detail=judged.code))

        inner._record = remark
        try:
            strategy(inner)
        except Finished:
            if not inner.has_accepted:
                raise
        self._answers += inner._answers
        if not inner.has_accepted:
            raise Finished("exhausted")
        return max(inner._seen.values(), key=lambda candidate: candidate.verdict.rank)

    def remark(self, answer: Answer, outcome: str, detail: str = "") -> None:
        """Record what became of an answer that led to no candidate.

        `outcome` is a word that comparisons count, such as "no_code" or "rule_kept".
        """
        if outcome == "no_code" and answer.finish_reason in ("length", "refusal"):
            outcome, _ = _UNFINISHED[answer.finish_reason]  # the reason for the lack tells more
        self._ledger.record(Remark(query=answer.query, outcome=outcome, detail=detail))

    def _holds_candidate(self, text: str) -> bool:
        try:
            return replies.parsed(self._task.read(text)) is not None
        except NoCode:
            return False
