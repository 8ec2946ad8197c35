"""Judging an rl4co environment's masks against a spec's checkers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from rl4co.envs import RL4COEnvBase
from torch import Tensor

from masksynth.errors import InputError
from masksynth.masks.judge import LabelledMoves, MoveGroup, Verdict, shrinking, wording
from masksynth.masks.judge.cases import Case, FailureKind, first_failure, valid_rows
from masksynth.masks.judge.exhaustive import LabelMatch
from masksynth.masks.judge.labels import label, most_customers
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.strictness import completeness
from masksynth.masks.judge.walks import roll_out
from masksynth.rl4co_env import counterexamples
from masksynth.rl4co_env.conversions import Convert, conversion_for, expressible, other_rule
from masksynth.rl4co_env.env_mask import EnvMask
from masksynth.specs import Spec, load_spec
from urs_core.instances.batch import Instances
from urs_core.policies.simple import BrimPolicy, RandomPolicy

_TINY_BY_SIZE = {1: 64, 2: 192, 3: 160, 4: 64, 5: 12, 6: 4}
_LARGER_BY_SIZE = {20: 24, 50: 8, 100: 4}
_STARTS = 4
_EASED = 2**-12  # less than any step of a tiny instance's exact numbers
_IN_GENERAL, _NO_DEMAND = "in general", "for a customer without demand"
# Each limit that may be met exactly: its field, the part of that, and the way that eases it.
_LIMITS: dict[str, tuple[str, Any, int]] = {
    "on arriving exactly at a window's close": ("time_windows", (..., slice(1, None), 1), 1),
    "on coming home exactly at the depot's close": ("time_windows", (..., 0, 1), 1),
    "on filling the capacity exactly": ("capacity", ..., 1),
    "on meeting the distance limit exactly": ("distance_limit", ..., 1),
    "on collecting exactly the minimum prize": ("min_prize", ..., -1),
}
_Moves = dict[MoveGroup, Tensor]  # each bool [rows, nodes]


@dataclass(frozen=True)
class Finding:
    """One way in which an environment differs from a spec.

    It is a `fault` if the environment strands a row, or its mask contradicts its own validity
    check. Otherwise it keeps a different rule, or has no check to tell by (None).
    """

    verdict: FailureKind
    where: str
    fault: bool | None
    reason: str
    counterexample: str
    script: str  # shows it in rl4co alone

    def __str__(self) -> str:
        kind = {True: "A fault", False: "A different rule", None: "A difference"}[self.fault]
        parts = f"{self.verdict}, {self.where}. {kind}: {self.reason}.", self.counterexample
        return "\n".join([*parts, "In rl4co alone:", "```python", f"{self.script}```"])


class EnvMismatch(AssertionError):
    """An environment does not allow exactly what a spec does. It has a list of `findings`."""

    def __init__(self, heading: str, findings: list[Finding]) -> None:
        super().__init__(heading, findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join([self.args[0], *map(str, self.findings)])


def check_env(
    env: RL4COEnvBase, spec: str | Path | Spec, *, seed: int = 0, convert: Convert | None = None
) -> Verdict:
    """Judge an environment's action masks, through its own `reset` and `step`.

    Args:
        env: One of rl4co's routing environments, a subclass of one, or any with `convert`.
        spec: A YAML spec or a variant name, with one depot or none.
        seed: Decides the instances.
        convert: Gets the spec's fields, each float64 [batch, ...] with the depot first, and
            returns the tensors that `reset` takes. The environment must keep the nodes' numbers.

    Raises:
        EnvMismatch: An AssertionError, with a counterexample for each difference.
        InputError: The environment cannot take the spec's instances.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    if not isinstance(env, RL4COEnvBase):
        raise InputError("check_env takes an rl4co environment and then a spec")
    loaded = load_spec(spec)
    problem = loaded.problem
    shown = ["coordinates"] if problem.has_windows or problem.limits_distance else []
    shown = [name for name in shown if name in problem.arguments]
    mask = EnvMask(env, conversion_for(env, loaded, convert), shown)
    labels = _reached(mask, _tiny_labels(loaded, seed))
    cases = dict(_tiny_failures(loaded, mask, labels))
    if not cases and (case := _larger_failure(loaded, mask, seed)):
        cases = {"on larger instances": case}
    if cases:
        findings = [_finding(loaded, mask, where, case) for where, case in cases.items()]
        heading = f"{findings[0].verdict} on {loaded.name}: {type(env).__name__} differs from it."
        raise EnvMismatch(heading, findings)
    evidence = [
        f"Exhaustive: {labels.moves:,} moves, labelled by checking every solution of "
        f"{labels.instances:,} instances of up to {labels.most_customers} customers.",
        f"Rollouts: random and brim-filling, at up to {max(_LARGER_BY_SIZE)} customers.",
    ]
    share = LabelMatch(loaded, mask, labels).completeness
    return Verdict(
        verdict="accepted", completeness=share, evidence=evidence, best_effort=loaded.best_effort
    )


def _tiny_labels(spec: Spec, seed: int) -> LabelledMoves:
    problem = spec.problem
    least = 2 if problem.paired or not problem.depots else 1
    sizes = range(least, most_customers(problem) + 1, problem.request_size)
    drawn = [spec.draw(_TINY_BY_SIZE[n], n, seed, tiny=True) for n in sizes]
    if problem.has_windows and not problem.custom:
        drawn.append(_closing_on_arrival(drawn[0], problem.time_matrix))
    batches = map(expressible, drawn)
    labels = sum((label(spec, b, seed=seed) for b in batches if len(b)), LabelledMoves())
    if not labels.moves:
        raise InputError(f"{spec.source}: none of its tiny instances is at a scale for rl4co")
    return labels


def _closing_on_arrival(batch: Instances, times: str) -> Instances:
    """The first customer's window closes just as a vehicle can get there. Few draws do so."""
    windows = batch["time_windows"].clone()
    windows[:, 1, 0], windows[:, 1, 1] = 0, batch[times][:, 0, 1]
    return replace(batch, tensors={**batch.tensors, "time_windows": windows})


def _reached(mask: EnvMask, labels: LabelledMoves) -> LabelledMoves:
    """Without the labels of states that lie behind a move which the environment blocks."""
    groups = []
    for group in labels:
        kept = mask.reaches(group.instances, group.owner, group.prefixes)[:, None]
        groups.append(replace(group, allow=group.allow & kept, forbid=group.forbid & kept))
    return replace(labels, groups=tuple(groups))


def _tiny_failures(spec: Spec, mask: EnvMask, labels: LabelledMoves) -> Iterator[tuple[str, Case]]:
    """The smallest failure for each cause, so that an edge case hides no other."""
    blocked = {g: g.allow & ~mask.at_prefixes(g.instances, g.owner, g.prefixes) for g in labels}
    left, causes = dict(blocked), {}
    for cause, moves in _suspects(mask, blocked):
        causes[cause] = {group: left[group] & moves[group] for group in moves}
        left |= {group: left[group] & ~moves[group] for group in moves}
    for cause, moves in ({_IN_GENERAL: left} | causes).items():
        groups = []
        for group in moves:
            # Where it blocks a move it may fall back on the depot, which is no finding of its own.
            counts = ~blocked[group].any(1, keepdim=True) & (cause == _IN_GENERAL)
            allow = group.allow & ~blocked[group] | moves[group]
            groups.append(replace(group, allow=allow, forbid=group.forbid & counts))
        if groups and (case := LabelMatch(spec, mask, LabelledMoves(tuple(groups))).failure()):
            yield cause, case


def _suspects(mask: EnvMask, blocked: _Moves) -> Iterator[tuple[str, _Moves]]:
    """For each edge case, the moves that it would explain."""
    groups = [group for group, moves in blocked.items() if moves.any()]
    if groups and "demand" in groups[0].instances:
        idle = {g: g.instances["demand"][g.owner] == 0 for g in groups}
        yield (
            _NO_DEMAND,
            {g: flags.index_fill(1, torch.tensor(0), False) for g, flags in idle.items()},
        )
    limits = {
        k: limit for k, limit in _LIMITS.items() if groups and limit[0] in groups[0].instances
    }
    trials = {cause: [limit] for cause, limit in limits.items()}
    trials["on meeting several limits exactly"] = list(limits.values())
    for cause, eased in trials.items():
        yield (
            cause,
            {g: mask.at_prefixes(_eased(g.instances, eased), g.owner, g.prefixes) for g in groups},
        )


def _eased(batch: Instances, limits: list[tuple[str, Any, int]]) -> Instances:
    tensors = {name: tensor.clone() for name, tensor in batch.tensors.items()}
    for name, part, direction in limits:
        tensors[name][part] += direction * _EASED
    return replace(batch, tensors=tensors)


def _larger_failure(spec: Spec, mask: EnvMask, seed: int) -> Case | None:
    kinds: list[FailureKind] = ["invalid"] if spec.max_dead_end_rate else ["invalid", "dead_end"]
    for customers, count in _LARGER_BY_SIZE.items():
        if not len(batch := expressible(spec.draw(count, customers, seed))):
            raise InputError(f"{spec.source}: its instances are not at a scale for rl4co")
        oracle = Oracle(spec, batch)
        for policy in (RandomPolicy(), BrimPolicy()):
            walks = roll_out(policy, spec.problem, mask, batch, _STARTS, seed, batch.device)
            case = first_failure(oracle, mask, walks, *kinds)
            if case := case or completeness(oracle, walks, valid_rows(oracle, walks), seed).case:
                return shrinking.explain(spec, mask, case)[0]
    return None


def _finding(spec: Spec, mask: EnvMask, where: str, case: Case) -> Finding:
    passes = counterexamples.own_check_passes(spec.problem, mask, case)
    strict, verdict = case.kind == "too_strict", case.kind
    meant = where != _NO_DEMAND and other_rule(mask.env, spec.problem, where in _LIMITS)
    fault: bool | None
    if counterexamples.strands(mask, case):
        verdict, fault = "dead_end", True
        reason = "the instance has a solution, but this row ends with nothing allowed"
    elif strict and meant:
        fault, reason = False, meant
    elif passes is None:
        fault, reason = None, "it has no validity check that could tell a fault from another rule"
    else:
        fault = passes == strict
        reason = f"its own validity check {'contradicts' if fault else 'agrees with'} its mask"
    words, script = (
        wording.describe(spec, mask, case),
        counterexamples.script(spec.problem, mask, case),
    )
    return Finding(verdict, where, fault, reason, words, script)
