"""Getting drafts of one rule from the model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from masksynth.drafts import replies
from masksynth.drafts.answers import as_yaml
from masksynth.drafts.binding import Unbound, bound
from masksynth.drafts.facts import facts_for
from masksynth.drafts.like import Like
from masksynth.drafts.panel import Draft, try_out
from masksynth.drafts.results import DraftVerdict
from masksynth.drafts.setting import MissingColumn, Setting
from masksynth.errors import InputError
from masksynth.evolution.engine import Answer, Engine
from masksynth.evolution.queries import Prompt
from masksynth.sandbox import CandidateError

INDEPENDENT_DRAFTS = 3
_STANCES = ("plain", "strict", "lenient")
_MOST_OBJECTIONS = 2
_MOST_IN_VAIN = 5  # replies in a row without a draft that runs
_MOST_WITHOUT_CODE = 3
_TRIES_AT_RANGES = 2


class Impossible(InputError):
    """The rule cannot be put in a checker."""


class GaveUp(Exception):
    """No draft is to be had. The message says why."""


def verdict_of(setting: Setting, code: str) -> DraftVerdict:
    try:
        try_out(setting, code)
    except CandidateError as error:
        return DraftVerdict(verdict=error.verdict, counterexample=error.message)
    return DraftVerdict(verdict="runs")


class Drafting:
    """No prompt shows another reply's working code, so drafts are independent."""

    def __init__(
        self, engine: Engine, description: str, base: str | None, like: Like | None
    ) -> None:
        self._engine, self._description = engine, description
        self._base, self._like = base, like
        self.setting: Setting | None = None
        self.drafts: list[Draft] = []
        self.objections: list[str] = []
        self.bound: dict[str, Setting] = {}  # by the code that it was fitted to
        self._waiting: list[Answer] = []  # for a setting
        self._unbound: list[Setting] = []
        self._faults: list[tuple[str, str]] = []  # code, and what is wrong; each is shown once
        self._reported: set[Draft] = set()
        self._last_fault = "it was cut off"
        self._asked = self._in_vain = self._without_code = 0

    @property
    def working(self) -> list[Draft]:
        return [draft for draft in self.drafts if draft.fault is None]

    def fill(self) -> bool:
        """Ask until enough drafts run. Says whether it had to."""
        asked = self._asked
        while (lacking := INDEPENDENT_DRAFTS - sum(draft.votes for draft in self.working)) > 0:
            self.ask(lacking if self.setting else 1)
        return self._asked > asked

    def ask(self, count: int, examples: Sequence[Mapping[str, object]] = ()) -> None:
        for draft in self.drafts:
            if draft.fault and draft.votes and draft not in self._reported:
                self._reported.add(draft)
                self._faults.append((draft.code, draft.fault))
        at_once = self._engine.method.concurrency
        prompts = [self._prompt(examples) for _ in range(count)]
        for first in range(0, count, at_once):
            answers = self._engine.ask_all(prompts[first : first + at_once])
            for answer in sorted(answers, key=lambda answer: answer.query):
                self._take(answer)

    def close(self) -> None:
        for draft in self.drafts:
            if draft.worker:
                draft.worker.close()

    def _prompt(self, examples: Sequence[Mapping[str, object]]) -> Prompt:
        setting, stance = self.setting, _STANCES[self._asked % len(_STANCES)]
        stance = "plain" if setting is None or examples else stance
        self._asked += 1
        code, fault = self._faults.pop(0) if self._faults else ("", "")
        self._last_fault = fault or self._last_fault
        text = self._engine.prompts.render(
            "task",
            **facts_for(setting.base if setting else self._base, self._like, self._description),
            attributes=as_yaml({"attributes": setting.stated}).strip() if setting else None,
            stance=stance,
            examples=examples,
            failed_code=code,
            fault=fault,
        )
        return Prompt(text, "counterexample" if examples else "mend" if fault else stance)

    def _take(self, answer: Answer) -> None:
        self._in_vain += 1
        main, _ = replies.readings(answer.text)
        self._without_code = 0 if main else self._without_code + 1
        if objection := _objection(answer.text):
            self._object(answer, objection)
        elif main is None or answer.finish_reason in ("length", "too_long"):
            self._engine.remark(answer, "no_code", "the reply has no whole check or cost")
        else:
            self._waiting.append(answer)
            self.setting = self.setting or self._setting(answer, main.code)
            while self.setting and self._waiting:
                self._admit(self._waiting.pop(0), self.setting)
        if self._without_code >= _MOST_WITHOUT_CODE:
            raise GaveUp(
                "the model wrote no checker, so perhaps none can express this rule. "
                f"It said: {' '.join(answer.text.split())[:400]!r}"
            )
        if self._in_vain >= _MOST_IN_VAIN:
            last = self._faults[-1][1] if self._faults else self._last_fault
            raise GaveUp(
                f"{self._in_vain} replies in a row gave no checker that runs. The last: {last}"
            )

    def _setting(self, answer: Answer, code: str) -> Setting | None:
        """The reply's, if it is usable. One whose ranges never bind is the last resort."""
        try:
            setting = Setting.of(replies.yaml_block(answer.text), self._base, self._like)
            try_out(setting, code)
            self._unbound.append(setting)
            setting = self.bound[code] = bound(setting, code)
        except MissingColumn as error:
            self._waiting.pop()
            self._object(answer, str(error))
        except (InputError, CandidateError) as error:
            self._waiting.pop()
            self._engine.remark(answer, getattr(error, "verdict", "bad_attributes"), str(error))
            self._faults.append((code, str(error)))
        except Unbound as error:
            if len(self._unbound) >= _TRIES_AT_RANGES:
                return self._unbound[0]
            self._engine.remark(answer, "does_not_bind", str(error))
            self._faults.append(("", f"{error}. Make each figure an attribute, with ranges"))
        else:
            return setting
        return None

    def _admit(self, answer: Answer, setting: Setting) -> None:
        main, others = replies.readings(answer.text)
        for reading in filter(None, (main, *others)):
            draft = next((each for each in self.drafts if each.code == reading.code), None)
            if draft is None:
                verdict = verdict_of(setting, reading.code)
                candidate = self._engine.submit(
                    reading.code,
                    found_by="llm",
                    operator=answer.prompt.operator if reading is main else "other reading",
                    idea=reading.words,
                    answer=answer,
                    verdict=verdict,
                )
                same = (each for each in self.drafts if each.candidate is candidate)
                if (draft := next(same, None)) is None:
                    self.drafts.append(draft := Draft(candidate, answer, 0, verdict.counterexample))
            if reading is main:
                draft.votes += 1
                self._reported.discard(draft)
                self._in_vain *= draft.fault is not None

    def _object(self, answer: Answer, reason: str) -> None:
        """The next prompt is not told, so that the model is not pressed to approximate."""
        self._engine.remark(answer, "impossible", reason)
        self.objections.append(reason)
        if len(self.objections) >= _MOST_OBJECTIONS:
            raise Impossible(f"this rule cannot be put in a checker: {self.objections[0]}")


def _objection(reply: str) -> str | None:
    with suppress(InputError):
        if reason := replies.yaml_block(reply).get("impossible"):
            return " ".join(str(reason).split())[:500]
    return None
