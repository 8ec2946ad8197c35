"""How often `masksynth.draft` ends with the rule that a planner meant.

python -m benchmarks.draft_accuracy held_out --llm anthropic:NAME --out runs/drafts
python -m benchmarks.draft_accuracy tuning --answers-in replies --only light_routes
python -m benchmarks.draft_accuracy held_out --llm replay:runs/drafts --jobs 1

Each rule of draft_rules/ has a hidden checker, which answers the questions. A draft is right if it
agrees with that on every one of 2,000 fresh plans, half of them at the rule's edge. Two controls
come from the same replies: the first draft that runs, and the majority of the first three.

Seconds to find a question are wall time since the last reply or answer. Rules that run at once slow
each other, so take them from a replay with `--jobs 1`.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from pathlib import Path
from statistics import median
from typing import Any

import masksynth
from benchmarks.answers_by_file import AnswersByFile
from benchmarks.draft_rules.hidden import FOLDER, NotGiven, Rule, Verdict, read_rules
from benchmarks.draft_rules.plans import SPEED, draw_plans
from benchmarks.draft_rules.scoring import Scorer
from masksynth.drafts.answers import Question
from masksynth.evolution.log import Event, Reply, read_run
from masksynth.specs import load_spec


@dataclass
class Outcome:
    """What became of one rule."""

    rule: Rule
    folder: Path
    spec: Path | None = None
    code: str | None = None
    failure: str | None = None  # why it is not settled
    seconds: list[float] = field(default_factory=list)  # to find each question
    unanswered: int = 0  # questions that lacked a value which the rule reads
    queries: int = 0
    free_share: float = 0.0  # of the random plans: allowed, and at no price
    mistakes: int | None = None  # plans on which the spec is wrong
    first_is_right: bool = False
    majority_is_right: bool = False
    some_draft_is_right: bool = False

    @property
    def is_right(self) -> bool:
        return self.mistakes == 0

    @property
    def lost_the_right_draft(self) -> bool:
        return bool(self.mistakes) and self.some_draft_is_right


class HiddenUser:
    """Answers by the hidden checker, and times the wait for each question."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._since = outcome, time.perf_counter()

    def on_event(self, event: Event) -> None:
        if isinstance(event, Reply):
            self._since = time.perf_counter()

    def answer(self, question: Question) -> bool | None:
        verdict = self._verdict(question)
        return verdict.allowed if verdict else None

    def charge(self, question: Question) -> float | None:
        verdict = self._verdict(question)
        return verdict.price if verdict and verdict.allowed else None

    def _verdict(self, question: Question) -> Verdict | None:
        self._outcome.seconds.append(time.perf_counter() - self._since)
        self._since = time.perf_counter()
        try:
            return self._outcome.rule.verdict(question.instance, question.routes)
        except NotGiven:
            self._outcome.unanswered += 1
            return None


def run_draft(rule: Rule, llm: Any, folder: Path) -> Outcome:
    outcome, given = Outcome(rule, folder), dict[str, Any](base=rule.base)
    if rule.like:
        given = {"like": rule.sheets[0], "vehicles": rule.sheets[1], "speed": SPEED}
    user = HiddenUser(outcome)
    given |= {"answer": user.answer, "charge": user.charge, "on_event": user.on_event}
    try:
        result = masksynth.draft(rule.says, llm=llm, out=folder, **given)
    except Exception as error:  # a failure of this rule, which must not cost the others' replies
        outcome.failure = f"{type(error).__name__}: {error}"
    else:
        outcome.spec, outcome.code, outcome.failure = result.spec, result.code, result.reason
    return outcome


def score(outcome: Outcome, plans: int, seed: int) -> None:
    anywhere, at_edge = draw_plans(outcome.rule, plans, seed)
    outcome.free_share = sum(plan.verdict == Verdict(True) for plan in anywhere) / len(anywhere)
    if (run := read_run(outcome.folder)) is None:
        return
    outcome.queries = len(run.replies)
    spec = load_spec(outcome.spec) if outcome.spec else None
    scorer = Scorer(outcome.rule, anywhere + at_edge, run, spec)
    if outcome.code:
        outcome.mistakes = scorer.mistakes(outcome.code)
    if scorer.first_drafts:
        outcome.first_is_right = not scorer.mistakes(scorer.first_drafts[0])
        outcome.majority_is_right = not scorer.mistakes(scorer.majority())
    outcome.some_draft_is_right = outcome.is_right or 0 in map(scorer.mistakes, scorer.drafts)


def report(outcomes: Sequence[Outcome]) -> str:
    lines = _table([_row_of_rule(outcome) for outcome in outcomes])
    parts = {
        "all": outcomes,
        "clear": [each for each in outcomes if not each.rule.ambiguous],
        "ambiguous": [each for each in outcomes if each.rule.ambiguous],
    }
    lines += ["", *_table([_row_of_total(name, part) for name, part in parts.items() if part]), ""]
    for each in outcomes:
        if each.failure:
            lines.append(f"{each.rule.name} is not settled: {each.failure!r}")
        if each.unanswered:
            lines.append(f"{each.rule.name}: {each.unanswered} questions lacked one of its values")
    return "\n".join(lines).rstrip()


def _row_of_rule(outcome: Outcome) -> dict[str, object]:
    ambiguous = outcome.rule.ambiguous
    return {
        "rule": outcome.rule.name,
        "meant": ("obvious" if ambiguous["obvious"] else "less obvious") if ambiguous else "clear",
        "plans free": f"{outcome.free_share:.0%}",
        "right": outcome.is_right,
        "settled": outcome.spec is not None,
        "plans wrong": "-" if outcome.mistakes is None else outcome.mistakes,
        "some draft right": outcome.some_draft_is_right,
        "first draft": outcome.first_is_right,
        "majority": outcome.majority_is_right,
        "questions": len(outcome.seconds),
        "queries": outcome.queries,
        "most seconds": f"{max(outcome.seconds):.1f}" if outcome.seconds else "-",
    }


def _row_of_total(name: str, outcomes: Sequence[Outcome]) -> dict[str, object]:
    seconds = [each for outcome in outcomes for each in outcome.seconds]
    return {
        "rules": name,
        "count": len(outcomes),
        "right": sum(each.is_right for each in outcomes),
        "settled": sum(each.spec is not None for each in outcomes),
        "settled wrong, though a draft was right": sum(o.lost_the_right_draft for o in outcomes),
        "first draft": sum(each.first_is_right for each in outcomes),
        "majority": sum(each.majority_is_right for each in outcomes),
        "median questions": f"{median(len(each.seconds) for each in outcomes):g}",
        "median queries": f"{median(each.queries for each in outcomes):g}",
        "median seconds": f"{median(seconds):.1f}" if seconds else "-",
        "most seconds": f"{max(seconds):.1f}" if seconds else "-",
    }


def _table(rows: list[dict[str, object]]) -> list[str]:
    def text(value: object) -> str:
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)

    cells = [list(rows[0]), ["--"] * len(rows[0]), *(map(text, row.values()) for row in rows)]
    return [f"| {' | '.join(row)} |" for row in cells]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("half", choices=["tuning", "held_out"])
    model = parser.add_mutually_exclusive_group(required=True)
    model.add_argument("--llm", help="a model, or replay:FOLDER with an earlier --out")
    model.add_argument("--answers-in", type=Path, help="a folder for prompts and their replies")
    parser.add_argument("--only", nargs="+", metavar="RULE")
    parser.add_argument("--out", type=Path, help="a new folder for the runs [a temporary one]")
    parser.add_argument("--jobs", type=int, help="rules at once [all]")
    parser.add_argument("--plans", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="of the plans")
    options = parser.parse_args()
    rules = read_rules(FOLDER / f"{options.half}.yaml")
    if unknown := sorted(set(options.only or ()) - set(rules)):
        parser.error(f"--only: {options.half} has no rule {unknown[0]}")
    if options.plans < 4:
        parser.error("--plans: give 4 or more")
    out = options.out or Path(tempfile.mkdtemp(prefix="drafts-"))
    if out.is_dir() and any(out.iterdir()):
        parser.error(f"--out: {out} is not empty; choose another")

    def run_one(name: str) -> Outcome:
        llm = options.llm or AnswersByFile(options.answers_in)
        if str(options.llm).startswith("replay:"):
            llm = f"{options.llm}/{name}"
        outcome = run_draft(rules[name], llm, out / name)
        print(f"{outcome.folder} is done", file=sys.stderr, flush=True)
        return outcome

    names = list(dict.fromkeys(options.only or rules))
    with ThreadPool(options.jobs or len(names)) as pool:
        outcomes = pool.map(run_one, names, chunksize=1)
    for outcome in outcomes:  # only now, so that it slows no search for a question
        score(outcome, options.plans, options.seed)
    print(report(outcomes))


if __name__ == "__main__":
    main()
