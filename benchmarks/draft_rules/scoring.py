"""Whether a run's drafts agree with the hidden checker. They run as `masksynth check` runs them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from benchmarks.draft_rules.hidden import Instance, Rule, Verdict
from benchmarks.draft_rules.plans import SPEED, Plan
from masksynth import InputError
from masksynth.drafts import replies
from masksynth.drafts.drafting import INDEPENDENT_DRAFTS
from masksynth.drafts.like import Like
from masksynth.drafts.setting import Setting
from masksynth.evolution.log import RunRecord
from masksynth.evolution.replies import fingerprint, without_drafts
from masksynth.formats.instances import instance_from_data
from masksynth.formats.json_planning import VEHICLE_KEYS
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.sandbox.checker_code import compile_checker
from masksynth.specs import Spec
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import PLANNING_KEYS

Verdicts = list[Verdict | None]  # None where a draft fails, or its spec can't read the instance


def differences(ours: Sequence[Verdict | None], theirs: Sequence[Verdict | None]) -> int:
    return sum(
        not (a and b and a.allowed == b.allowed and math.isclose(a.price, b.price, abs_tol=1e-6))
        for a, b in zip(ours, theirs, strict=True)
    )


class Scorer:
    """One run's drafts on one rule's plans. `spec` is the one that the run wrote, if any."""

    def __init__(self, rule: Rule, plans: list[Plan], run: RunRecord, spec: Spec | None) -> None:
        self._rule, self._plans, self._run, self._written = rule, plans, run, spec
        self._verdicts: dict[str, Verdicts] = {}

    def mistakes(self, code: str) -> int:
        """On how many plans a draft differs from the hidden checker."""
        return differences(self._verdicts_of(code), [plan.verdict for plan in self._plans])

    @cached_property
    def drafts(self) -> list[str]:
        """All that ran in the confined worker, the other readings that replies offered included."""
        ran = (c for c in self._run.candidates if c.verdict["verdict"] in ("runs", "accepted"))
        return list(dict.fromkeys(candidate.code for candidate in ran))

    @cached_property
    def first_drafts(self) -> list[str]:
        """Each reply's own, before any answer was shown. The log has equal code only once."""
        ran = {fingerprint(code): code for code in self.drafts}
        found = []
        for reply in sorted(self._run.replies, key=lambda reply: reply.query):
            main, _ = replies.readings(without_drafts(reply.reply))
            if main and reply.operator != "counterexample" and fingerprint(main.code) in ran:
                found.append(ran[fingerprint(main.code)])
        return found[:INDEPENDENT_DRAFTS]

    def majority(self) -> str:
        """The first draft with which most of the first drafts agree on every plan."""
        verdicts = {code: self._verdicts_of(code) for code in self.first_drafts}
        return max(
            self.first_drafts,
            key=lambda a: sum(not differences(verdicts[a], verdicts[b]) for b in self.first_drafts),
        )

    def _verdicts_of(self, code: str) -> Verdicts:
        if code not in self._verdicts:
            compile_checker(code)  # the allow-list, since it is about to run unconfined
            defined = {f: UserCode("draft.py", code, f) for f in replies.functions_in(code)}
            spec = replace(self._spec, checker=defined.get("check"), cost=defined.get("cost"))
            pairs = zip(self._instances, self._plans, strict=True)
            self._verdicts[code] = [_verdict(spec, instance, plan) for instance, plan in pairs]
        return self._verdicts[code]

    @cached_property
    def _spec(self) -> Spec:
        """For its attributes. Without a written one, they are in the last reply before a draft."""
        spec = self._written
        if spec is None:
            reply = self._run.replies[self._run.candidates[0].queries_used - 1].reply
            orders, fleet = self._rule.sheets
            like = Like(orders, Companions(fleet, SPEED)) if self._rule.like else None
            block = replies.yaml_block(without_drafts(reply))
            spec = Spec(
                "draft", Setting.of(block, like.base if like else self._rule.base, like).problem
            )
        is_timed = "duration_matrix" in self._plans[0].instance
        return spec.with_constraints("durations") if is_timed else spec

    @cached_property
    def _instances(self) -> list[Instance | None]:
        distinct = {id(plan.instance): plan.instance for plan in self._plans}
        read = {key: self._as_read(instance) for key, instance in distinct.items()}
        return [read[id(plan.instance)] for plan in self._plans]

    def _as_read(self, instance: Instance) -> Instance | None:
        """As from a sheet: with the spec's defaults, and without the columns it passes over."""
        problem = self._spec.problem
        known = {*problem.fields, *PLANNING_KEYS, *VEHICLE_KEYS, "depots", "service_time"}
        data = {key: value for key, value in instance.items() if key in known}
        if kinds := data.get("vehicles"):
            data["vehicles"] = [{k: v for k, v in kind.items() if k in known} for kind in kinds]
        try:
            return instance_from_data(data, problem).instance
        except InputError:
            return None


def _verdict(spec: Spec, instance: Instance | None, plan: Plan) -> Verdict | None:
    if instance is None:
        return None
    try:
        check, cost = spec.own_check_for(dict(instance)), spec.own_cost_for(dict(instance))
        if check and check(list(plan.routes)):
            return Verdict(False)
        return Verdict(True, sum(map(cost, plan.routes)) if cost else 0)
    except InputError:
        return None
