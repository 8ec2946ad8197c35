"""The strategy: get drafts, ask the user where they differ, and accept the one that is left."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path

import numpy as np

from masksynth.drafts import choosing
from masksynth.drafts.answers import QUESTIONS_FILE, Entry, Question, write_entries
from masksynth.drafts.binding import Unbound, bound
from masksynth.drafts.drafting import Drafting, GaveUp
from masksynth.drafts.made_up import relabelled
from masksynth.drafts.panel import Draft, Panel
from masksynth.drafts.plans import Plan, axes_of
from masksynth.drafts.search import Trial, Verdict, Verdicts
from masksynth.drafts.setting import Setting
from masksynth.errors import InputError
from masksynth.evolution.engine import Engine
from masksynth.formats.text import quoted

AnswerFunction = Callable[[Question], bool | str | None]
PriceFunction = Callable[[Question], float | str | None]

YES_OR_NO = {"y": True, "yes": True, "n": False, "no": False}
_MOST_QUESTIONS = 25
_FEW = 3  # questions, up to which it is worth showing a further edge
_MOST_REDRAFTS = 3
_DRAFTS_A_COUNTEREXAMPLE = 2
_CENT = 0.00501  # a price is given to two decimals


@dataclass
class User:
    """Who answers, and what they have said before. `entries` are written as they change."""

    answer: AnswerFunction | None
    charge: PriceFunction | None
    entries: list[Entry]
    folder: Path
    questions: list[Question] = field(default_factory=list)
    read: int = 0  # how many of the entries the dialogue has had

    def save(self) -> None:
        if self.entries:
            write_entries(self.folder, self.entries)


@dataclass(frozen=True)
class Heard:
    plan: Plan
    entry: Entry

    def agrees_with(self, verdict: Verdict) -> bool:
        if self.entry.cost is not None:
            return verdict.allowed and math.isclose(verdict.cost, self.entry.cost, abs_tol=_CENT)
        return self.entry.allowed in (None, verdict.allowed)


@dataclass(frozen=True)
class Settled:
    description: str
    setting: Setting
    code: str
    examples: list[Heard]
    notes: list[str]


class SentenceAdded(Exception):
    """The rule has changed, so drafting starts again."""


class Dialogue:
    """About one description. `earlier` are answers from before a sentence was added to it."""

    def __init__(
        self, engine: Engine, drafting: Drafting, description: str, user: User, earlier: list[Entry]
    ) -> None:
        self._engine, self._drafting, self._user = engine, drafting, user
        self._description, self._earlier = description, earlier
        self.heard: list[Heard] = []
        self._verdicts: list[Verdicts] = []  # of the panel, on each plan that was heard of
        self._notes: list[str] = []
        self._redrafts = self._asked_at_redraft = 0

    def settle(self) -> tuple[Settled, Draft]:
        """Raises GaveUp or SentenceAdded."""
        self._drafting.fill()
        self._convene()
        self._recall()
        searched_again = False
        while True:
            if self._drafting.fill():  # a draft has failed on a later plan
                self._convene()
            elif not (left := self._left()):
                self._redraft()
                searched_again = False
            elif self._user.read < len(self._user.entries):
                self._hear_stored()
            elif len(self.heard) >= _MOST_QUESTIONS:
                raise GaveUp(f"{len(self.heard)} questions have not settled it; reword the rule")
            elif question := self._next(left):
                self._ask(*question)
            elif not searched_again and (len(left) > 1 or self._is_idle(left[0])):
                self._panel.search.explore_further()  # nothing later would tell of a miss
                searched_again = True
            elif all(draft.fault is None for draft in left):
                return self._conclude(left)

    @property
    def _setting(self) -> Setting:
        assert self._drafting.setting is not None
        return self._drafting.setting

    def _convene(self) -> None:
        self._panel = Panel(
            self._setting, self._drafting.working, self._description, self._engine.rng
        )
        self._panel.search.explore()
        self._verdicts = self._panel.judge([each.plan for each in self.heard])

    def _recall(self) -> None:
        """Keep the answers from before an added sentence, as far as they hold under it."""
        problem = self._setting.of_plans
        for entry in self._earlier:
            keys = [key for key in entry.instance if key in {*axes_of(problem), "vehicles"}]
            known = entry.model_copy(update={"instance": {k: entry.instance[k] for k in keys}})
            try:
                heard = Heard(known.plan(problem), known)
            except InputError:
                heard = None
            if heard and self._still_holds(heard):
                self.heard.append(heard)
                self._verdicts += self._panel.judge([heard.plan])
            else:
                self._notes.append("An answer from before the added sentence no longer applies.")

    def _still_holds(self, heard: Heard) -> bool:
        """A plan that was allowed may break the new sentence, in a column that was not shown."""
        (verdicts,), left = self._panel.judge([heard.plan]), self._left()
        agreeing = [draft for draft in left if heard.agrees_with(verdicts[self._place(draft)])]
        if heard.entry.allowed is False or agreeing == left:
            return bool(agreeing)
        is_as_shown = heard.entry.text == self._question(heard.plan, heard.entry.on_price).text
        return is_as_shown and any(draft.votes for draft in agreeing)

    def _place(self, draft: Draft) -> int:
        return self._panel.drafts.index(draft)

    def _left(self) -> list[Draft]:
        for place, draft in enumerate(self._panel.drafts):
            said = zip(self.heard, self._verdicts, strict=True)
            wrong = (n for n, (heard, v) in enumerate(said, 1) if not heard.agrees_with(v[place]))
            if not (draft.is_ruled_out or draft.fault) and (number := next(wrong, None)):
                draft.is_ruled_out = True
                detail = f"candidate {draft.candidate.number}, by answer {number}"
                self._engine.remark(draft.answer, "ruled_out", detail)
        return [draft for draft in self._panel.drafts if not (draft.is_ruled_out or draft.fault)]

    def _is_idle(self, draft: Draft) -> bool:
        place, groups = self._place(draft), self._panel.search.by_pattern.values()
        return all(trials[0].verdicts[place] == (True, 0) for trials in groups)

    def _redraft(self) -> None:
        self._redrafts += 1
        if self._redrafts > _MOST_REDRAFTS:
            raise GaveUp(
                "no draft agrees with all of the answers; reword the rule, or mend an answer in "
                f"{self._user.folder / QUESTIONS_FILE}"
            )
        examples = [
            {
                "plan": self._setting.for_model(each.plan, self._panel.mentions, self._description),
                "allowed": each.entry.allowed,
                "cost": each.entry.cost,
            }
            for each in self.heard
            if each.entry.is_answered
        ]
        self._drafting.ask(_DRAFTS_A_COUNTEREXAMPLE, examples)
        self._asked_at_redraft = len(self.heard)
        self._convene()

    def _next(self, left: list[Draft]) -> tuple[Trial, bool] | None:
        """A plan to ask about, and whether to ask for its price."""
        panel, user = self._panel, self._user
        said = zip(self.heard, self._verdicts, strict=True)
        unknown = [verdicts for heard, verdicts in said if not heard.entry.is_answered]
        if user.answer:
            if trial := choosing.dividing(panel, left, False, self._is_new, unknown):
                return trial, False
            if not choosing.dividing(panel, left) and (trial := self._to_confirm(left[0])):
                return trial, False
        if user.charge and not choosing.dividing(panel, left):
            trial = choosing.dividing(panel, left, True, self._is_new, unknown)
            return (trial, True) if trial else None
        return None

    def _to_confirm(self, draft: Draft) -> Trial | None:
        """Drafts that agree may share a mistake, so the user also sees both sides of the edge."""
        if trial := choosing.unasked_doubt(self._panel, draft, self._verdicts, self._is_new):
            return trial
        place = self._place(draft)
        shown = [verdicts[place].allowed for verdicts in self._verdicts]
        sides = {True, False} - set(shown)
        if len(shown) == self._asked_at_redraft and not sides:
            sides = {not shown[-1]}
        pairs = self._panel.search.edges_of(place) if sides or len(shown) < _FEW else []
        if not sides:  # an edge that needs more stops is likely to be of another part of the rule
            seen = max(each.plan.size[0] for each in self.heard)
            sides, pairs = {False}, [pair for pair in pairs if pair[1].plan.size[0] > seen]
        for trial in (trial for pair in pairs for trial in pair):
            if trial.verdicts[place].allowed in sides and self._is_new(trial.plan):
                return trial
        return None

    def _is_new(self, plan: Plan) -> bool:
        words = self._setting.wording(self._panel.mentions).text
        heard = {words(each.plan) for each in self.heard}
        return not heard or words(self._labelled(plan)) not in heard

    def _labelled(self, plan: Plan) -> Plan:
        """With the ids of the user's likest rows, unless a draft minds."""
        if (file := self._setting.file) is None:
            return plan
        labelled = relabelled(plan, file, self._panel.mentions.words)
        before, after = self._panel.judge([plan, labelled])
        return labelled if before == after else plan

    def _question(self, plan: Plan, on_price: bool) -> Question:
        asked = "What does your rule add to the cost of this plan?"
        asked = asked if on_price else "Does your rule allow this plan?"
        text = f"{asked}\n{self._setting.wording(self._panel.mentions).text(plan)}"
        return Question(*copy.deepcopy(self._panel.as_checked(plan)), text, on_price)

    def _ask(self, trial: Trial, on_price: bool) -> None:
        plan = self._labelled(trial.plan)
        question, user = self._question(plan, on_price), self._user
        entry = Entry.of(plan, question.text, on_price)
        user.entries.append(entry)
        user.save()
        function = user.charge if on_price else user.answer
        assert function is not None
        said = function(question)
        if isinstance(said, str) and not on_price:
            said = YES_OR_NO.get(said.strip().lower(), said)
        if isinstance(said, str):
            user.entries[-1] = Entry(sentence=said.strip()) if said.strip() else entry
        elif on_price and isinstance(said, Real) and math.isfinite(said):
            entry.cost = float(said)
        elif not on_price and isinstance(said, int | np.bool_) and said in (0, 1):
            entry.allowed = bool(said)
        elif said is not None:
            wanted = "charge must return a number" if on_price else "answer must return a bool"
            raise InputError(f"{wanted}, None or a sentence, but returned {quoted(said)}")
        user.save()
        self._hear_stored(plan)

    def _hear_stored(self, plan: Plan | None = None) -> None:
        user = self._user
        entry = user.entries[user.read]
        user.read += 1
        if entry.sentence:
            raise SentenceAdded(entry.sentence)
        try:
            plan = plan or entry.plan(self._setting.of_plans)
        except InputError as error:
            raise InputError(f"answer {user.read} is about another problem: {error}") from None
        question = self._question(plan, entry.on_price)
        question.allowed, question.cost = entry.allowed, entry.cost
        user.questions.append(question)
        self.heard.append(Heard(plan, entry))
        self._verdicts += self._panel.judge([plan])

    def _conclude(self, left: list[Draft]) -> tuple[Settled, Draft]:
        panel, user = self._panel, self._user
        own = [draft for draft in left if draft.votes]
        on_price = not choosing.dividing(panel, left)
        cannot_ask = on_price and user.answer and not user.charge
        if cannot_ask and own and not choosing.dividing(panel, own, True):
            if choosing.dividing(panel, left, True):
                self._notes.append("The price has other readings, which nobody was asked about.")
            left = own
        if not on_price or choosing.dividing(panel, left, True):
            self._save_open(left, on_price)
            raise GaveUp(
                f"the drafts differ. Answer the questions in {user.folder / QUESTIONS_FILE}, and "
                "run the same command with --answers and that file"
            )
        if self._is_idle(left[0]):
            raise GaveUp(
                "the drafts forbid nothing and charge nothing on any plan that was tried. A "
                "checker can forbid plans or price them, but cannot allow what the base forbids"
            )
        self._notes += [f"One reply objected: {each}" for each in self._drafting.objections]
        draft, setting = self._best(left)
        examples = [each for each in self.heard if each.entry.allowed is not None]
        notes = list(dict.fromkeys(self._notes))
        return Settled(self._description, setting, draft.code, examples, notes), draft

    def _save_open(self, left: list[Draft], on_price: bool) -> None:
        user = self._user
        for trial in choosing.all_dividing(self._panel, left, on_price):
            if self._is_new(trial.plan):
                plan = self._labelled(trial.plan)
                user.questions.append(question := self._question(plan, on_price))
                user.entries.append(Entry.of(plan, question.text, on_price))
        user.save()

    def _best(self, left: list[Draft]) -> tuple[Draft, Setting]:
        """They all agree, so take one that `run` can judge masks by."""
        fitted = self._drafting.bound
        ranked = sorted(left, key=lambda draft: (draft.code not in fitted, -draft.votes))
        fault = None
        for draft in ranked[:3]:
            try:
                return draft, fitted.get(draft.code) or bound(self._setting, draft.code)
            except Unbound as error:
                fault = fault or error
        self._notes.append(f"`solve` and `check` take this spec, but `run` will not: {fault}.")
        return ranked[0], self._setting.for_code(ranked[0].code)
