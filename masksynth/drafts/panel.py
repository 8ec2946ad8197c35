"""The drafts of one rule, each in a confined worker of its own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from masksynth.drafts.mentions import Mentions
from masksynth.drafts.plans import Plan
from masksynth.drafts.search import Search, Verdict, Verdicts
from masksynth.drafts.setting import Setting
from masksynth.evolution.engine import Answer
from masksynth.evolution.task import Candidate
from masksynth.sandbox import CandidateError
from masksynth.sandbox.checker_client import SandboxedChecker, packed
from masksynth.specs import Spec
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance, Route

_FIRST_PLANS = 120
_OF_A_FAILURE = Verdict(False, 0)


@dataclass(eq=False)
class Draft:
    candidate: Candidate
    answer: Answer  # the first that held it
    votes: int = 0  # replies that gave it as their own reading, and not as another
    fault: str | None = None
    is_ruled_out: bool = False
    worker: SandboxedChecker | None = None

    @property
    def code(self) -> str:
        return self.candidate.code

    @property
    def weight(self) -> int:
        """How likely it is, beside the others."""
        return 1 + 3 * self.votes


class Panel:
    """Judges plans by all drafts at once. One that fails gets a `fault`, and refuses all."""

    def __init__(
        self, setting: Setting, drafts: Sequence[Draft], description: str, rng: random.Random
    ) -> None:
        self.drafts = list(drafts)
        codes = [draft.code for draft in drafts]
        self.mentions = setting.mentions(codes, description)
        self._spec = _unrun(setting, codes)
        self.search = Search(setting.sampler(self.mentions, rng), self.judge, rng)

    def as_checked(self, plan: Plan) -> tuple[Instance, list[Route]]:
        return self._spec.as_checker_gets(plan.instance, list(plan.routes))

    def judge(self, plans: Sequence[Plan]) -> list[Verdicts]:
        sent = [packed(*self.as_checked(plan)) for plan in plans]
        columns = []
        for draft in self.drafts:
            column = [_OF_A_FAILURE] * len(plans)
            try:
                if draft.fault is None:
                    draft.worker = draft.worker or SandboxedChecker(draft.code)
                    column = _verdicts(*draft.worker.judge(sent))
            except CandidateError as error:
                draft.fault = error.message
            columns.append(column)
        return list(zip(*columns, strict=True))


def try_out(setting: Setting, code: str) -> None:
    """Run `code` on a few plans. Raises CandidateError."""
    spec, rng = _unrun(setting, [code]), random.Random(0)
    with SandboxedChecker(code) as worker:

        def judge(plans: Sequence[Plan]) -> list[Verdicts]:
            sent = [packed(*spec.as_checker_gets(p.instance, list(p.routes))) for p in plans]
            answers = worker.judge(sent)
            return [(verdict,) for verdict in _verdicts(*answers)]

        mentions = Mentions.of([code], setting.fixed.values())
        Search(setting.sampler(mentions, rng), judge, rng).sample(_FIRST_PLANS)


def _unrun(setting: Setting, codes: list[str]) -> Spec:
    """A spec that knows which keys the drafts read. It must never be asked to check."""
    return Spec("drafts", setting.of_plans, checker=UserCode("-", "\n".join(codes), "check"))


def _verdicts(allowed: list[bool], costs: list[float]) -> list[Verdict]:
    """A plan that is refused has no price, and the last digits of one are noise."""
    return [Verdict(a, float(f"{c:.7g}") if a else 0) for a, c in zip(allowed, costs, strict=True)]
