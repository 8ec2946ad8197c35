"""A guide's gap: the frozen URS routes with it, and the compiled search is the reference."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch

from masksynth._util.devices import chosen_device
from masksynth.errors import InputError
from masksynth.guides import samples
from masksynth.guides.samples import Purpose, Sample, draw_sample
from masksynth.masks.judge import LabelStore
from masksynth.masks.judge.label_store import Kept
from masksynth.sandbox import CandidateError, Limits, accepted_stepper
from masksynth.sandbox.guides import SandboxedGuide
from masksynth.sandbox.metered_guide import GuideCode
from masksynth.solving.guide_store import scales_for
from masksynth.specs import Spec
from urs_core.decoding.decode import decode
from urs_core.decoding.policy import Policy
from urs_core.decoding.rollouts import Rollouts
from urs_core.decoding.shortlist import Solution
from urs_core.decoding.stepper import Stepper
from urs_core.policies.simple import RandomPolicy
from urs_core.weights import load_policy

UNSOLVED_GAP = 100.0  # for an instance whose every rollout is dead, and the most that any counts
_NO_GUIDE = "def guide_nodes(logits):\n    return logits.new_zeros(logits.shape)\n"


@dataclass(frozen=True)
class Score:
    """For each instance of a sample, the best checked rollout and its gap in percent."""

    solutions: list[Solution | None]
    gaps: list[float]
    work: float
    operations: int

    @property
    def gap(self) -> float:
        return statistics.fmean(self.gaps)


class Scorer:
    """Scores guides of one spec under an accepted `mask`. `store` is shared by a seed's runs."""

    def __init__(
        self,
        spec: Spec,
        mask: str,
        work: int,
        seed: int = 0,
        device: str = "auto",
        store: LabelStore | None = None,
    ) -> None:
        self.spec, self.work = spec, work
        self.mask, self._seed, self._device = mask, seed, chosen_device(device)
        self._shared, self._own = store or LabelStore(), LabelStore()

    def sample(self, purpose: Purpose) -> Sample:
        return self._kept(lambda: draw_sample(self.spec, self._seed, purpose), "sample", purpose)

    def unguided(self, purpose: Purpose) -> Score:
        """By a guide that adds 0, so that rounding is the same with a guide and without."""
        return self._kept(lambda: self.score(_NO_GUIDE, purpose), "unguided", purpose, self.mask)

    def score(self, code: str | GuideCode, purpose: Purpose, network: bool = True) -> Score:
        """Raises CandidateError if the guide fails."""
        policy = self._network if network else RandomPolicy()
        return self._score(code, purpose, policy, samples.SIZES.starts, samples.SIZES.views)

    def rough_gap(self, code: str) -> float:
        """From a few rollouts of each instance for evolving, which is enough to tune by."""
        return self._score(code, "evolving", self._network, samples.SIZES.tuning_starts, 1).gap

    def packed(self, code: str) -> GuideCode:
        return GuideCode(code, self.work, self._scales)

    def _kept(self, make: Callable[[], Kept], *key: object) -> Kept:
        """The shared store may be full of a judge's labels."""
        return self._own.get(key, lambda: self._shared.get((*key, self._seed), make))

    @cached_property
    def _scales(self) -> dict[str, float]:
        return scales_for(self.spec)

    @cached_property
    def _network(self) -> Policy:
        return load_policy("urs", self._device)

    def _score(
        self, code: str | GuideCode, purpose: Purpose, policy: Policy, starts: int, views: int
    ) -> Score:
        sample, problem = self.sample(purpose), self.spec.problem
        packed = self.packed(code) if isinstance(code, str) else code
        with SandboxedGuide(packed, problem, Limits()) as guide, torch.no_grad():
            try:
                rollouts = decode(
                    policy,
                    problem,
                    sample.batch.to(self._device),
                    self._stepper,
                    starts=starts,
                    augmentations=views,
                    seed=self._seed,
                    guide=guide,
                )
            except CandidateError as failure:
                if guide.has_failed:
                    raise
                raise InputError(f"{self.spec.source}: its mask failed: {failure}") from None
        solutions = [self._best(rollouts, sample, index) for index in range(len(sample.batch))]
        sign = -1 if problem.maximises else 1
        gaps = [
            min(sign * 100 * (own.objective / best.objective - 1), UNSOLVED_GAP)
            if own
            else UNSOLVED_GAP
            for own, best in zip(solutions, sample.references, strict=True)
        ]
        return Score(solutions, gaps, guide.work, guide.operations)

    @cached_property
    def _stepper(self) -> Stepper:
        return accepted_stepper(self.mask, self.spec.problem)

    def _best(self, rollouts: Rollouts, sample: Sample, index: int) -> Solution | None:
        """The decoder's objective leaves out a user's cost, so with one every rollout is priced."""
        referee = self.spec.referee(sample.instances[index])
        sign = -1 if self.spec.problem.maximises else 1
        rows = (rollouts.complete & (rollouts.owner == index)).nonzero()[:, 0]
        rows = rows[(sign * rollouts.objective[rows]).argsort(stable=True)]
        routes = (referee.assigned(rollouts.routes(row)) for row in rows.tolist())
        valid = (Solution(r, referee.objective(r)) for r in routes if not referee.check(r))
        if self.spec.cost:
            return min(valid, key=lambda each: sign * each.objective, default=None)
        return next(valid, None)
