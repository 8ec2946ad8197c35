"""Ranges under which `run` can judge masks. The checker runs in a worker for this too."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from masksynth.drafts.setting import Setting
from masksynth.errors import InputError
from masksynth.masks.judge.diagnosis import diagnose
from masksynth.masks.judge.labels import label_tiny_draws
from masksynth.sandbox import CandidateError
from masksynth.sandbox.checker_client import SandboxedChecker, packed
from masksynth.specs import Spec, spec_for
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance, Routes

_SHARE = 0.15  # of the instances that `run` labels; what binds on these binds on all
_SMALL_RANGES = {"distance": [(0.5, 2.5), (0.2, 0.8)], "load": [(6, 16)]}
_ANY_SMALL = [(1, 3), (4, 12)]


class Unbound(Exception):
    """Why `run` would refuse a spec, in words for a model."""


@dataclass(frozen=True, eq=False)
class ConfinedSpec(Spec):
    """Its checker's source is only read, for the keys that it needs. `worker` runs it."""

    worker: SandboxedChecker | None = None

    def own_check_for(self, instance: Instance) -> Any:
        worker, view = self.worker, pickle.dumps(self.checker_view(instance))
        assert worker is not None

        def check(routes: Routes) -> list[str]:
            (allowed,), _ = worker.judge([packed(view, self.as_checker_gets(instance, routes)[1])])
            return [] if allowed else ["the rule is broken"]

        return check


def bound(setting: Setting, code: str) -> Setting:
    """`setting`, with other `small` ranges if its own do not bind. Raises Unbound."""
    faults = []
    try:
        with SandboxedChecker(code) as worker:
            for each in (setting, *_with_other_small_ranges(setting)):
                if not (fault := _fault(each, code, worker)):
                    return each
                faults.append(fault)
    except CandidateError as error:
        raise Unbound(f"on a generated instance: {error}") from None
    raise Unbound(faults[0])


def _fault(setting: Setting, code: str, worker: SandboxedChecker) -> str | None:
    problem = setting.problem
    spec = ConfinedSpec(
        "draft",
        problem,
        checker=UserCode("checker.py", code, "check"),
        generator=None if problem.attributes else spec_for(problem).generator,
        max_dead_end_rate=float(problem.strands_goods),
        worker=worker,
    )
    try:
        labels = label_tiny_draws(spec, 0, _SHARE)
        if labels.instances and not labels.user_rejections:
            return "the checker rejects no plan of four or five customers within the `small` ranges"
        diagnose(spec, labels, 0)
    except InputError:
        return "within these ranges, most generated instances have no plan that the checker allows"
    return None


def _with_other_small_ranges(setting: Setting) -> Iterator[Setting]:
    """Each limit alone, at sizes that a few generated customers reach."""
    for name, entry in setting.attributes.items():
        if entry["per"] in ("instance", "vehicle") and "values" not in entry:
            for small in _SMALL_RANGES.get(entry.get("unit", ""), _ANY_SMALL):
                changed = entry | {"small": list(small)}
                if small[0] % 1 and "integers" in changed:
                    changed["uniform"] = changed.pop("integers")
                yield replace(setting, attributes=setting.attributes | {name: changed})
