"""Rule by rule: one short condition for each sentence of the description.

A small model that cannot write a whole mask can often write one of its rules, or a wrong rule with
a right one inside. So every part of every reply is tried on the labelled moves, the harmless ones
are kept, and further queries go to the sentences that seem still to be missing.
"""

import re
from dataclasses import dataclass, field

from masksynth.evolution.engine import Answer, Engine
from masksynth.evolution.queries import Prompt
from masksynth.evolution.task import Candidate
from masksynth.masks.judge import Judge
from masksynth.masks.rules.conditions import read_conditions, with_subconditions
from masksynth.masks.rules.lifting import Unreadable, usable
from masksynth.masks.rules.relevance import most_relevant, relevance
from masksynth.masks.rules.rulebook import Condition, Rulebook
from masksynth.sandbox.analysis import names_in
from masksynth.sandbox.functions import FUNCTION_NAME
from masksynth.specs import Spec
from urs_core.tours.arguments import Argument

# Variables to show in each try besides those that a sentence names, for each further one misleads
# a small model. None is the long prompt: every variable, and what was wrong with the last reply.
_EXTRA_VARIABLES = (0, 0, 0, 2, None)
_URGENCY = 6  # how many times as often a missing or a blamed sentence is asked about
_MAX_PARTS = 40  # of one reply


@dataclass
class _Sentence:
    number: int
    text: str
    tries: int = 0
    parts: list[Condition] = field(default_factory=list)
    fault: dict[str, str] | None = None  # what was wrong with the last reply


class RuleByRule:
    def __init__(self, engine: Engine, spec: Spec, judge: Judge) -> None:
        self._engine, self._spec, self._judge = engine, spec, judge
        self._book = Rulebook(spec.problem, judge.labelled())
        self._sentences = [_Sentence(*numbered) for numbered in enumerate(spec.rules)]
        self._latest: Candidate | None = None

    def step(self) -> None:
        asked = []
        for _ in range(self._engine.method.concurrency):
            sentence = self._most_wanted()
            asked.append((self._prompt(sentence), sentence))
            sentence.tries += 1
        for answer in self._engine.ask_all([prompt for prompt, _ in asked], self._holds_condition):
            if f"def {FUNCTION_NAME}" in answer.text:  # not asked for, but it may be right
                self._engine.evaluate(answer)
            self._read(answer, dict(asked)[answer.prompt])
            self._submit(answer)

    def _holds_condition(self, reply: str) -> bool:
        arguments = self._spec.problem.arguments
        conditions = read_conditions(reply, arguments)
        return "condition =" in reply or any(names_in(each) & set(arguments) for each in conditions)

    def _most_wanted(self) -> _Sentence:
        covered = {rule.sentence for rule in self._book.cover()}
        blamed = self._blamed()

        def turn(sentence: _Sentence) -> float:
            reasons = (sentence.number not in covered) + (sentence is blamed)
            return sentence.tries / (1 + _URGENCY * reasons)

        return min(self._sentences, key=turn)

    def _blamed(self) -> _Sentence | None:
        """The sentence that sounds most like the checker's objection to the latest mask."""
        counterexample = self._latest.verdict.counterexample if self._latest else None
        objection = (counterexample or "").rpartition("checker says:")[2]
        scores = relevance(objection, [sentence.text for sentence in self._sentences])
        return self._sentences[scores.index(max(scores))] if any(scores) else None

    def _prompt(self, sentence: _Sentence) -> Prompt:
        engine = self._engine
        is_users = sentence.number >= len(self._spec.problem.rules)
        extra = None if is_users else _EXTRA_VARIABLES[sentence.tries % len(_EXTRA_VARIABLES)]
        text = engine.prompts.render(
            "rule",
            breach=breach(sentence.text),
            variables=self._variables(sentence, extra),
            users_words=self._spec.own_words if is_users else "",
            fault=sentence.fault if engine.method.feedback and extra is None else None,
        )
        return Prompt(text, f"rule {sentence.number + 1}")

    def _variables(self, sentence: _Sentence, extra: int | None) -> list[Argument]:
        listed = list(usable(self._spec.problem.listed_arguments).values())
        if extra is None:
            return listed
        texts = [f"{a.name} {a.name} {a.meaning}" for a in listed]
        shown = [listed[place] for place in sorted(most_relevant(sentence.text, texts, extra))]
        if sentence.tries:  # another order draws another answer, even at temperature 0
            self._engine.rng.shuffle(shown)
        return shown or listed

    def _read(self, answer: Answer, sentence: _Sentence) -> None:
        book = self._book
        before, sentence.fault = book.cover(), None
        if not (parts := self._add_parts(answer, sentence)):
            return
        sentence.parts += parts
        whole = max(parts, key=lambda rule: len(rule.condition))
        fault = "misses some cases" if book.is_harmless(whole) else "is True for legal moves too"
        sentence.fault = {"condition": whole.condition, "reason": fault}
        if self._engine.method.repair:
            for rule in parts:
                book.add_edits(rule)
            book.add_crossings(sentence.parts)
        self._report(answer, whole, [rule for rule in book.cover() if rule not in before])

    def _add_parts(self, answer: Answer, sentence: _Sentence) -> list[Condition]:
        conditions = read_conditions(answer.text, self._spec.problem.arguments)
        parts, complaint = [], "the reply holds no condition"
        for part in [part for each in conditions for part in with_subconditions(each)][:_MAX_PARTS]:
            try:
                parts.append(self._book.add(part, sentence.number))
            except Unreadable as error:
                complaint = str(error)
        if not parts:
            self._engine.remark(answer, "no_code", complaint)
        return parts

    def _report(self, answer: Answer, whole: Condition, new: list[Condition]) -> None:
        if new:
            outcome = "rule_repaired" if all(rule.repaired for rule in new) else "rule_kept"
            self._engine.remark(answer, outcome, "; ".join(rule.condition for rule in new))
        else:
            outcome = "rule_needless" if self._book.is_harmless(whole) else "rule_too_strict"
            self._engine.remark(answer, outcome, whole.condition)

    def _submit(self, answer: Answer) -> None:
        """Have the judge see each new mask. What it teaches may change the mask once more."""
        engine = self._engine
        while rules := self._book.cover():
            candidate = engine.submit(
                self._book.render(rules, self._spec.rules),
                found_by="repair" if any(rule.repaired for rule in rules) else "llm",
                operator=answer.prompt.operator,
                parents=[self._latest.number] if self._latest else [],
            )
            if candidate is self._latest:
                return
            self._latest = candidate
            self._book.learn(self._judge.labelled())


def rule_by_rule(engine: Engine, spec: Spec, judge: Judge) -> None:
    strategy = RuleByRule(engine, spec, judge)
    while True:
        strategy.step()


def breach(sentence: str) -> str:
    """What a rule forbids, as a statement. Asked for its opposite, small models lose the sign."""
    parts = re.split(r"\b(?:may|must) not (\w+)", sentence)
    if len(parts) != 3 or " unless " in sentence:
        return f"This rule is broken: {sentence}"
    before, verb, after = parts
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch|x|o)$", r"\1e", verb))
    return before + {"be": "is", "have": "has"}.get(verb, f"{stem}s") + after
