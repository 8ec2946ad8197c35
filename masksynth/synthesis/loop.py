"""The propose-and-judge loop: one spec, one seed, one proposer, until a mask or the budget."""

import functools
import platform
import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version

from masksynth.errors import ProviderError
from masksynth.judge import Judge, Verdict
from masksynth.llm.connecting import connect
from masksynth.llm.names import RANDOM, SEARCH, parse_model
from masksynth.llm.providers.base import Provider
from masksynth.llm.providers.function import AskFunction
from masksynth.masks import source
from masksynth.sandbox import Sandbox
from masksynth.sandbox.analysis import names_in
from masksynth.specs import Spec
from masksynth.synthesis import clock
from masksynth.synthesis.control import RandomControl
from masksynth.synthesis.outcomes import Author, Finished, Stop
from masksynth.synthesis.prompts import Prompts
from masksynth.synthesis.proposers.base import Answer, Candidate, Prompt
from masksynth.synthesis.proposers.conditions import read_conditions
from masksynth.synthesis.queries import Queries
from masksynth.synthesis.records.events import End, Judged, Remark, Reply, Start
from masksynth.synthesis.records.ledger import Ledger
from masksynth.synthesis.session import run_strategy
from masksynth.synthesis.settings import Method, RunSettings
from masksynth.synthesis.strategies import ENGINE_STRATEGIES, plugin_strategy, proposer

_RECORDED_VERSIONS = ("masksynth", "torch", "openai", "anthropic", "genai-prices", "hypothesis")
_UNFINISHED = {"length": "cut_off", "refusal": "refusal"}


@dataclass(frozen=True)
class Job:
    """All that one run needs. It holds no path or key, so it can go to another machine."""

    label: str
    spec: Spec
    seed: int
    settings: RunSettings
    replay: tuple[Reply, ...] = ()  # served in place of a provider's replies
    function: AskFunction | None = None  # the one that `settings.llm` names; it cannot travel
    labels: clock.SharedLabels | None = (
        None  # a comparison's, for this spec and seed; it stays here
    )


def synthesise(
    job: Job, ledger: Ledger, device: str = "auto", cancel: threading.Event | None = None
) -> None:
    """Carry out `job`. All that comes of it, a provider's failure included, goes to `ledger`."""
    started = clock.now()
    cancel = cancel or threading.Event()
    model = parse_model(job.settings.llm)
    with ExitStack() as stack:
        replies: Provider | Sequence[Reply] = job.replay
        if model.provider == RANDOM:
            replies = RandomControl(job.spec, job.seed)
        elif model.is_live:
            provider = connect(job.settings, job.function)
            replies = stack.enter_context(closing(provider))
        sandbox = stack.enter_context(Sandbox())
        urs_score = job.settings.score == "urs"
        judge = Judge(job.spec, sandbox, job.seed, device, urs_score=urs_score, store=job.labels)
        judge.diagnose()
        strategy = SEARCH if model.provider == SEARCH else job.settings.strategy
        if job.labels is not None:  # else the first model of a comparison would pay for all
            clock.warm_up(sandbox, device, strategy)
            started = clock.now()
        holds_code = functools.partial(_holds_code, job)
        queries = Queries(replies, job.settings, ledger, cancel, holds_code)
        engine = Synthesis(job, judge, sandbox, queries, ledger, cancel)
        ledger.record(_start(job))
        stop: Stop = "interrupted"
        error = None
        try:
            _propose(strategy, engine)
            stop = "accepted" if engine.has_accepted else "exhausted"
        except Finished as finished:
            stop, error = finished.stop, finished.error
        except ProviderError as failure:
            stop, error = "provider_failed", str(failure)
        finally:
            queries.close()
            seconds = clock.now() - started + queries.seconds_saved
            ledger.record(End(stop=stop, error=error, seconds=seconds))


class Synthesis:
    """The `Engine` that proposers work with."""

    def __init__(
        self,
        job: Job,
        judge: Judge,
        sandbox: Sandbox,
        queries: Queries,
        ledger: Ledger,
        cancel: threading.Event,
    ) -> None:
        self.spec = job.spec
        self.judge = judge
        self.sandbox = sandbox
        self.method: Method = job.settings
        self.prompts = Prompts(
            job.spec, self.method.templates, self.method.prompt, self.method.score
        )
        self.rng = random.Random(job.seed)
        self._queries = queries
        self._ledger = ledger
        self._cancel = cancel
        self._answers = 0
        self._seen: dict[str, Candidate] = {}

    @property
    def has_accepted(self) -> bool:
        return any(candidate.verdict.accepted for candidate in self._seen.values())

    def ask(self, prompt: Prompt) -> Answer:
        for answer in self.ask_all([prompt]):
            return answer
        raise Finished("exhausted")  # a stored run has no reply of this number

    def ask_all(self, prompts: Sequence[Prompt]) -> Iterator[Answer]:
        for prompt, reply in self._queries.ask_all(prompts):
            self._answers += 1
            text = source.without_drafts(reply.reply)
            yield Answer(reply.query, prompt, text, reply.finish_reason)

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
        key = source.fingerprint(code)
        if earlier := self._seen.get(key):
            if answer:
                self.remark(answer, "duplicate", f"the same code as candidate {earlier.number}")
            return earlier
        if self._cancel.is_set():
            raise Finished("interrupted")
        verdict = verdict or self.judge.judge(code)
        query = answer.query if answer else None
        candidate = Candidate(len(self._seen) + 1, code, idea, found_by, verdict, query)
        self._seen[key] = candidate
        self._ledger.record(
            Judged(
                **vars(candidate),
                queries_used=self._answers,
                operator=operator,
                parents=tuple(parents),
            )
        )
        if verdict.accepted and (verdict.flawless or not self.method.evolve):
            raise Finished("accepted")
        self.prompts.note_failures(len(self._seen))
        return candidate

    def remark(self, answer: Answer, outcome: str, detail: str = "") -> None:
        if outcome == "no_code":  # the reason that there is none tells more
            outcome = _UNFINISHED.get(answer.finish_reason or "", outcome)
        self._ledger.record(Remark(query=answer.query, outcome=outcome, detail=detail))


def _holds_code(job: Job, reply: str) -> bool:
    """Whether a reply holds what its strategy can try: a whole mask, or one rule's condition."""
    text, arguments = source.without_drafts(reply), job.spec.problem.arguments
    if job.settings.strategy == "rules":
        conditions = read_conditions(text, arguments)
        if "condition =" in text or any(names_in(each) & set(arguments) for each in conditions):
            return True
    code = source.extract_code(text, list(arguments))
    return code is not None and source.parses(code)


def _propose(strategy: str, engine: Synthesis) -> None:
    if strategy in (SEARCH, *ENGINE_STRATEGIES):
        proposer(strategy)(engine)
    else:
        run_strategy(strategy, plugin_strategy(strategy), engine)


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _RECORDED_VERSIONS}
    return {"python": platform.python_version(), **libraries}


def _start(job: Job) -> Start:
    return Start(
        label=job.label,
        spec=job.spec.name,
        spec_data=job.spec.to_data(),
        description=job.spec.description,
        seed=job.seed,
        settings=job.settings,
        versions=_versions(),
    )
