"""What a proposer is, and what the engine gives it.

A proposer is one function, `propose(engine)`. It asks for replies and submits code in a plain loop.
The engine records, pays and judges, and ends the loop by raising `Finished` once a mask is accepted
or the budget is spent. A proposer that runs out of ideas returns.

A proposer must be deterministic given its replies: it draws only from `engine.rng` and reads no
clock. Resuming and replaying are then the same thing: run it again, and serve recorded replies.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from masksynth.synthesis.outcomes import Author

if TYPE_CHECKING:
    from masksynth.judge import Judge, Verdict
    from masksynth.sandbox import Sandbox
    from masksynth.specs import Spec
    from masksynth.synthesis.prompts import Prompts
    from masksynth.synthesis.settings import Method


@dataclass(frozen=True)
class Prompt:
    text: str
    operator: str  # a short label for reports, such as "m1" or "rule 3"
    parents: tuple[int, ...] = ()  # numbers of the candidates that it shows


@dataclass(frozen=True)
class Answer:
    query: int  # counts from 1
    prompt: Prompt
    text: str  # without the model's <think> drafts
    finish_reason: str | None  # "length" if cut off, "refusal" if the model declined


@dataclass(frozen=True)
class Candidate:
    number: int  # counts from 1
    code: str
    idea: str
    found_by: Author
    verdict: Verdict
    query: int | None = None  # of the answer that it came from


class Engine(Protocol):
    spec: Spec
    judge: Judge
    sandbox: Sandbox
    method: Method  # .repair, .feedback, .population, .operators, .concurrency
    prompts: Prompts  # .render("name", **values) fills templates/prompts/name.j2
    rng: random.Random

    def ask(self, prompt: Prompt) -> Answer:
        """Pay for one reply, or take it from the record."""

    def ask_all(self, prompts: Sequence[Prompt]) -> Iterator[Answer]:
        """Send `prompts` at once, and give the answers as they arrive."""

    def submit(
        self,
        code: str,
        *,
        found_by: Author,
        operator: str,
        idea: str = "",
        parents: Sequence[int] = (),
        answer: Answer | None = None,
        verdict: Verdict | None = None,
    ) -> Candidate:
        """Judge and record a whole mask module; raise `Finished` if that ends the run.

        Code seen before is not judged again: the earlier candidate comes back. Pass `verdict` if
        `engine.judge` has already given one for this code.
        """

    def remark(self, answer: Answer, outcome: str, detail: str = "") -> None:
        """Record what became of an answer that led to no candidate.

        `outcome` is a word that comparisons count, such as "no_code" or "rule_kept".
        """
