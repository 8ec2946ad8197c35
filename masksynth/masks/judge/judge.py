"""The judge: four stages, cheapest first, and the first failure gives the verdict."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from masksynth._util.devices import chosen_device
from masksynth.masks.judge import consistency, diagnosis, shrinking, wording
from masksynth.masks.judge.cases import Case
from masksynth.masks.judge.deep_labels import label_deeply
from masksynth.masks.judge.exhaustive import LabelMatch
from masksynth.masks.judge.grading import Grader
from masksynth.masks.judge.known_solutions import KnownSolutions
from masksynth.masks.judge.label_store import Kept, LabelStore
from masksynth.masks.judge.labels import LabelledMoves, label_tiny_draws, most_customers
from masksynth.masks.judge.rollouts import RolloutStage, Tally, default_policies, too_many
from masksynth.masks.judge.strictness import Completeness
from masksynth.masks.judge.units import free_units
from masksynth.masks.judge.verdict import GRADES, Verdict
from masksynth.masks.judge.walks import Answerer
from masksynth.sandbox import CandidateError, Sandbox
from masksynth.specs import Spec, load_spec
from urs_core.decoding.policy import Policy

_EXAMPLES = 12  # batches that Hypothesis draws
_UNSEEN_SHARE = 0.6
_LESSONS_KEPT = 48  # bounds the time and memory of a long run


class _Trial:
    """One candidate's verdict in the making, so that a crash keeps what was measured before it."""

    def __init__(self, mask: Answerer, examples: int) -> None:
        self.mask, self.examples = mask, examples
        self.all_died = False
        self.dead_end: Case | None = None  # of a sound mask
        self.comparison: LabelMatch | None = None  # with the labels that proposers may see
        self.so_far = Verdict(verdict="error", stage="static")

    def note(self, **findings: Any) -> None:
        self.so_far = self.so_far.model_copy(update=findings)

    def measured(self, completeness: Completeness) -> Case | None:
        """The verdict's figure is the least that any stage has found."""
        self.note(completeness=min(self.so_far.completeness or 0.0, completeness.share))
        return completeness.case

    def passed(self, evidence: str) -> None:
        self.note(evidence=[*self.so_far.evidence, evidence])

    def closed(self, best_effort: bool) -> Verdict:
        if self.so_far.behaviour:  # alike on tiny instances, two masks may still fail differently
            traits = f"{self.so_far.behaviour} {self.so_far.verdict}"
            if best_effort:
                traits += f" {self.so_far.random_dead_end_rate}"
            self.note(behaviour=hashlib.sha256(traits.encode()).hexdigest()[:16])
        self.note(best_effort=best_effort)
        return self.so_far


class Judge:
    """Judges masks for one spec. The same seed and candidates give the same verdicts.

    `policies` drive the rollouts, by name; the last one also gives the validity rate. With
    `urs_score`, its validity is also measured on the batch that grades best-effort masks. Judges
    of one spec that share a `store` label each instance once.
    """

    def __init__(
        self,
        spec: Spec,
        sandbox: Sandbox | None = None,
        seed: int = 0,
        device: torch.device | str = "cpu",
        policies: Mapping[str, Policy] | None = None,
        urs_score: bool = False,
        store: LabelStore | None = None,
    ) -> None:
        if policies is not None and not policies:
            raise ValueError("the judge needs at least one policy")
        self._device = chosen_device(str(device))
        self.spec = spec
        self._sandbox, self._seed, self._given_policies = sandbox, seed, policies
        self._lessons: deque[LabelledMoves] = deque(maxlen=_LESSONS_KEPT)
        self._round = 0  # moves on whenever a counterexample gives unseen instances away
        self._unseen: LabelledMoves | None = None
        self._unseen_deep: LabelledMoves | None = None
        self._urs_score, self._diagnosed = urs_score, False
        self._store = store

    def diagnose(self) -> None:
        """Raise InputError if the spec cannot give a verdict that means anything."""
        if not self._diagnosed:
            labels, seed = self._first_labels, self._seed_for("diagnosis")
            self._shared(lambda: diagnosis.diagnose(self.spec, labels, seed), "diagnosis", seed)
            _ = self._known, self._free_units  # so that a generator's fault shows before any query
            self._diagnosed = True

    def labelled(self) -> LabelledMoves:
        """The moves that proposers may learn from. Later counterexamples add to them."""
        return sum(self._lessons, self._first_labels)

    def judge(self, code: str, examples: int = _EXAMPLES) -> Verdict:
        """The verdict on a mask's source, which runs in the sandbox."""
        self.diagnose()
        try:
            with (self._sandbox or Sandbox()).load(code, self.spec.problem) as mask:
                return self.judge_loaded(mask, examples)
        except CandidateError as error:
            return Verdict(verdict=error.verdict, stage="static", counterexample=error.message)

    def judge_loaded(self, mask: Answerer, examples: int = _EXAMPLES) -> Verdict:
        """The verdict on a mask that can already be asked. `examples` is for Hypothesis."""
        self.diagnose()
        trial = _Trial(mask, examples)
        try:
            if case := self._on_labelled(trial) or self._on_unseen(trial):
                consistency.check_case(self.spec.problem, mask, case)
                starved = trial.all_died and case.kind == "too_strict"
                trial.note(
                    verdict="dead_end" if starved else case.kind,
                    counterexample=wording.describe(self.spec, mask, case),
                    witness=wording.witness(self.spec, case),
                )
                if trial.so_far.verdict == "dead_end":
                    self._grade_despite_dead_ends(trial)
            else:
                trial.note(verdict="accepted", stage=None)
        except CandidateError as error:
            trial.note(verdict=error.verdict, counterexample=error.message)
        return trial.closed(self.spec.best_effort)

    def _on_labelled(self, trial: _Trial) -> Case | None:
        rate, all_died = self._rollouts.validity(trial.mask)
        trial.all_died = all_died and self.spec.max_dead_end_rate < 1
        trial.note(validity_rate=rate, stage="exhaustive")
        comparison = self._score(trial)
        trial.note(behaviour=comparison.digest(self._first_labels))
        case = comparison.failure()
        if case and case.instance.customers > most_customers(self.spec.problem):
            case, _ = shrinking.explain(self.spec, trial.mask, case)  # shrunk for another mask
        if case and case.kind == "too_strict" and trial.all_died:
            return replace(case, remark="Every rollout dies, because needed moves are blocked.")
        return case

    def _on_unseen(self, trial: _Trial) -> Case | None:
        seed = self._seed_for(f"round {self._round}")
        unseen = self._unseen = self._unseen or self._tiny_labels(seed, _UNSEEN_SHARE)
        if case := LabelMatch(self.spec, trial.mask, unseen).failure():
            lesson, self._unseen = unseen, None
        elif case := LabelMatch(self.spec, trial.mask, deep := self._deeper(seed)).failure():
            lesson, self._unseen_deep = deep, None
            case, _ = shrinking.explain(self.spec, trial.mask, case)
        else:
            trial.passed(self._exhaustive_evidence(unseen + deep))
            case = self._on_larger(trial, seed)
            if case is None:
                return self._over_random_bound(trial)
            case, lesson = shrinking.explain(self.spec, trial.mask, case)
        self._lessons.append(lesson)
        self._round += 1
        at_real_sizes = Completeness(trial.so_far.completeness or 0.0)
        self._score(trial)
        trial.measured(at_real_sizes)
        return case

    def _deeper(self, seed: int) -> LabelledMoves:
        if self._deep_at_once or not self.spec.problem.custom:
            return LabelledMoves()
        self._unseen_deep = self._unseen_deep or self._deep_labels(seed)
        return self._unseen_deep

    def _on_larger(self, trial: _Trial, seed: int) -> Case | None:
        """Too many dead ends come last, so that a mask with no other fault gets its grade."""
        trial.note(stage="rollouts")
        if trial.so_far.validity_rate != 1 and (case := self._rollouts.fixed_failure(trial.mask)):
            return case
        if case := trial.measured(self._known.allowed_by(trial.mask)):
            return case
        tally = self._rollouts.run(trial.mask, seed, self._free_units)
        trial.note(dead_end_rate=tally.dead_end_rate)
        trial.measured(Completeness(tally.completeness))
        if tally.case:
            return tally.case
        trial.passed(self._rollout_evidence(tally))
        if case := self._properties(trial, seed):
            return case
        trial.note(stage="rollouts")
        return (self._grade(trial) if self.spec.best_effort else None) or tally.too_many_dead

    def _grade(self, trial: _Trial) -> Case | None:
        """Note how often a mask that seems sound dies. Its rollouts may yet show that it is not."""
        grade = self._grader.grade(trial.mask)
        if case := grade.invalid or trial.measured(grade.completeness):
            return case
        assert trial.comparison is not None
        # A mask that foresees every labelled dead end is not fooled by a shrunken one either.
        trial.dead_end = trial.comparison.foreseeable_dead_end() or grade.dead_end
        example = trial.dead_end and wording.describe(self.spec, trial.mask, trial.dead_end)
        if self._urs_score:
            *_, urs = self._policies.values()
            trial.note(urs_validity_rate=self._grader.validity(urs, trial.mask, self._device))
        trial.note(
            random_dead_end_rate=grade.dead_end_rate,
            microseconds_per_row_step=round(grade.microseconds, 1),
            dead_end_example=example,
        )
        return None

    def _over_random_bound(self, trial: _Trial) -> Case | None:
        rate, bound = trial.so_far.random_dead_end_rate, self.spec.max_random_dead_end_rate
        if rate is None or bound is None or rate <= bound or trial.dead_end is None:
            return None
        remark = too_many(rate, self._grader.customers, "random rollouts", bound)
        return replace(trial.dead_end, remark=remark)

    def _grade_despite_dead_ends(self, trial: _Trial) -> None:
        """Where a best-effort spec allows none, the first dead end stopped all other checks."""
        if self.spec.best_effort and not self.spec.max_dead_end_rate:
            graded = self._tolerant.judge_loaded(trial.mask, trial.examples)
            trial.note(**graded.model_dump(include=GRADES))

    def _rollout_evidence(self, tally: Tally) -> str:
        dead = f"up to {tally.dead_end_rate:.0%} died" if tally.dead_end_rate else "no dead end"
        whose = "the route search" if self._known.searched else "the generator"
        known = f" It was tried on {len(self._known):,} solutions from {whose}." * bool(self._known)
        return (
            f"Rollouts: {tally.rollouts:,} on fresh instances of {_listed(tally.sizes)} "
            f"customers, under the {_listed([*self._policies, 'habit'])} policies: "
            f"none invalid, {dead}.{known}"
        )

    def _properties(self, trial: _Trial, seed: int) -> Case | None:
        from masksynth.masks.judge import (
            properties,  # Hypothesis is slow to import, and few get this far
        )

        trial.note(stage="properties")
        case = properties.first_violation(
            self.spec, trial.mask, seed, trial.examples, self._free_units
        )
        if case is None:
            trial.passed(
                f"Properties: {trial.examples} batches drawn by Hypothesis: valid, terminating, "
                "rows independent, deterministic, and indifferent to customer numbering and units."
            )
        return case

    def _score(self, trial: _Trial) -> LabelMatch:
        comparison = trial.comparison = LabelMatch(self.spec, trial.mask, self.labelled())
        trial.note(completeness=comparison.completeness, right_moves=comparison.right_moves)
        return comparison

    def _exhaustive_evidence(self, unseen: LabelledMoves) -> str:
        labels = self.labelled() + unseen
        size = (self._first_labels + unseen).most_customers
        return (
            f"Exhaustive: {labels.moves:,} moves, labelled by checking every solution of "
            f"{labels.instances:,} instances of up to {size} "
            f"customers, {unseen.instances:,} of which no proposer has seen."
        )

    def _tiny_labels(self, seed: int, share: float) -> LabelledMoves:
        return self._shared(lambda: label_tiny_draws(self.spec, seed, share), "tiny", seed)

    def _deep_labels(self, seed: int) -> LabelledMoves:
        return self._shared(lambda: label_deeply(self.spec, seed), "deep", seed)

    def _shared(self, make: Callable[[], Kept], *key: object) -> Kept:
        if self._store is None:
            return make()
        return self._store.get((*key, self.spec.max_dead_end_rate), make)

    def _seed_for(self, purpose: str) -> int:
        return int(np.random.default_rng([self._seed % 2**63, *purpose.encode()]).integers(2**31))

    @cached_property
    def _first_labels(self) -> LabelledMoves:
        seed = self._seed_for("labels")
        labels = self._tiny_labels(seed, 1)
        return labels + self._deep_labels(seed) if self._deep_at_once else labels

    @cached_property
    def _deep_at_once(self) -> bool:
        """Whether the rule hardly shows among five customers. Else only near misses go deeper."""
        spec = self.spec
        needs_company = spec.problem.custom and not (
            spec.problem.one_route or spec.draws.serves_alone
        )
        return spec.looks_ahead or needs_company

    @cached_property
    def _known(self) -> KnownSolutions:
        seed = self._seed_for("known")
        return self._shared(
            lambda: KnownSolutions(self.spec, seed, self._free_units), "known", seed
        )

    @cached_property
    def _free_units(self) -> tuple[str, ...]:
        seed = self._seed_for("units")
        return self._shared(lambda: free_units(self.spec, seed), "units", seed)

    @cached_property
    def _grader(self) -> Grader:
        return Grader(self.spec, self._seed_for("grades"))

    @cached_property
    def _tolerant(self) -> "Judge":
        spec = replace(self.spec, max_dead_end_rate=1.0)
        options = self._device, self._policies, self._urs_score, self._store
        return Judge(spec, self._sandbox, self._seed, *options)

    @cached_property
    def _policies(self) -> Mapping[str, Policy]:
        return self._given_policies or default_policies(self._device)

    @cached_property
    def _rollouts(self) -> RolloutStage:
        return RolloutStage(self.spec, self._policies, self._device, self._seed_for("validity"))


def verify(
    spec: str | Path | Spec, code: str, *, seed: int = 0, device: torch.device | str = "cpu"
) -> Verdict:
    """Judge the source of a mask, in the sandbox, against a spec, its file or its name."""
    with Sandbox() as sandbox:
        return Judge(load_spec(spec), sandbox, seed, device).judge(code)


def _listed(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
