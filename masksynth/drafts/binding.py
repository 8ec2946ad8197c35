"""Ranges under which `run` can judge masks. The checker runs in a worker for this too."""

import math
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from masksynth.drafts.replies import functions_in
from masksynth.drafts.setting import Setting
from masksynth.errors import InputError
from masksynth.masks.judge.diagnosis import diagnose
from masksynth.masks.judge.labels import LabelledMoves, label, most_customers
from masksynth.sandbox import CandidateError
from masksynth.sandbox.checker_client import SandboxedChecker, packed
from masksynth.specs import Spec, spec_for
from masksynth.specs.user_code import UserCode
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance, Routes

_INSTANCES_BY_SIZE = {3: 20, 4: 10, 5: 5}
_ENOUGH = 2  # instances on which the rule binds
_SMALL_RANGES: dict[str, list[tuple[float, float]]] = {
    "distance": [(0.5, 2.5), (0.2, 0.8)],
    "load": [(6, 16)],
}
_ANY_SMALL: list[tuple[float, float]] = [(1, 3), (4, 12)]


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
    """`setting`, with all that `code` reads, and `small` ranges that bind. Raises Unbound."""
    setting, faults = setting.for_code(code), []
    if "check" not in functions_in(code):
        return setting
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
        labels, binding = LabelledMoves(), 0
        for one in _tiny_instances(spec):
            labelled = label(spec, one)
            labels, binding = labels + labelled, binding + bool(labelled.user_rejections)
            if labels.instances and binding >= _ENOUGH:
                break
        if labels.instances and binding < _ENOUGH:
            return "the checker rejects no plan of four or five customers within the `small` ranges"
        diagnose(spec, labels, 0)
    except InputError:
        return "within these ranges, most generated instances have no plan that the checker allows"
    return None


def _tiny_instances(spec: Spec) -> Iterator[Instances]:
    """Far fewer than `run` labels, so a rule that binds on these does so there."""
    for customers, count in _INSTANCES_BY_SIZE.items():
        size = spec.problem.whole_requests(customers)
        if size <= most_customers(spec.problem):
            batch = spec.draw(count, size, 0, tiny=True)
            yield from (batch.select([index]) for index in range(count))


def _with_other_small_ranges(setting: Setting) -> Iterator[Setting]:
    """Each limit alone, at sizes that a few generated customers reach."""
    for name, entry in setting.attributes.items():
        if entry["per"] in ("instance", "vehicle") and "values" not in entry:
            unit = entry.get("unit", "number")
            alike = (a for a in setting.problem.attributes if (a.per, a.unit) == ("customer", unit))
            sums = [(math.ceil(a.bounds[1]), math.ceil(2 * a.bounds[1])) for a in alike]
            for small in [*sums[:2], *_SMALL_RANGES.get(unit, _ANY_SMALL)]:
                changed = entry | {"small": list(small)}
                if small[0] % 1 and "integers" in changed:
                    changed["uniform"] = changed.pop("integers")
                yield replace(setting, attributes=setting.attributes | {name: changed})
