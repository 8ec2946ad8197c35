"""Mending a near miss without a query: small edits, and crossings with other candidates.

Variations are screened on the judge's labelled moves. Only one that is right on all of them is
submitted, so a repair that fails leaves the run as it was.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import torch
from torch import Tensor

from masksynth._util.code import parse_module
from masksynth.evolution.task import Candidate, Variation
from masksynth.masks.edits import edited
from masksynth.masks.judge import Judge
from masksynth.sandbox import CandidateError, Sandbox
from masksynth.sandbox.compiler import compile_mask
from masksynth.sandbox.functions import FUNCTION_NAME
from urs_core.problem.problem import Problem

MAX_EDITS = 3  # one after another
MAX_VARIATIONS = 120  # of one mask
MAX_CODE_CHARACTERS = 8000

_ROWS, _ROWS_WITH_LOOPS = 30_000, 150  # labelled states to screen on
_WORTH_ANOTHER_EDIT = 0.8  # the share of errors that an edit may leave


@dataclass(frozen=True)
class _Trial:
    code: str
    allowed: Tensor  # bool [moves]
    blocked_wrongly: int
    allowed_wrongly: int

    @property
    def errors(self) -> int:
        return self.blocked_wrongly + self.allowed_wrongly


def repair(
    candidate: Candidate,
    others: Sequence[Candidate],
    problem: Problem,
    judge: Judge,
    sandbox: Sandbox,
) -> Variation | None:
    """A mended `candidate`, if one is found."""
    if not _can_be_edited(candidate):
        return None
    mates = [other for other in others if other is not candidate and _can_be_edited(other)]
    screen = _Screen(candidate, mates, problem, judge, sandbox)
    first, *others_trials = screen.run([each.code for each in (candidate, *mates)])
    if first is None or not first.errors:  # its fault is one that these moves do not show
        return None
    partners = {
        mate.number: trial
        for mate, trial in zip(mates, others_trials, strict=True)
        if trial and not trial.blocked_wrongly and screen.can_cross(candidate.code, mate.code)
    }
    for trials in _generations(screen, first):
        if exact := next((trial for trial in trials if not trial.errors), None):
            return Variation(exact.code, "repair", "edit", (candidate.number,))
        for trial, (number, partner) in product(trials, partners.items()):
            if screen.is_exact(trial.allowed & partner.allowed):
                code = _crossed(trial.code, partner.code, problem.arguments)
                return Variation(code, "repair", "crossing", (candidate.number, number))
    return None


def _generations(screen: "_Screen", best: _Trial) -> Iterator[list[_Trial]]:
    """The mask itself, then every edit of the best so far, while edits clearly help."""
    yield [best]
    for _ in range(MAX_EDITS):
        variations = islice(edited(parse_module(best.code)), MAX_VARIATIONS)
        trials = [*filter(None, screen.run([f"{code}\n" for code in variations]))]
        yield trials
        better = min(trials, key=lambda trial: trial.errors, default=best)
        if better.errors > _WORTH_ANOTHER_EDIT * best.errors:
            return
        best = better


def _can_be_edited(candidate: Candidate) -> bool:
    ran = candidate.verdict.verdict in ("invalid", "dead_end", "too_strict")
    return ran and not candidate.verdict.sound and len(candidate.code) <= MAX_CODE_CHARACTERS


class _Screen:
    """The labelled moves, or an even sample of them, and a quick way to run many masks on it."""

    def __init__(
        self,
        candidate: Candidate,
        mates: Sequence[Candidate],
        problem: Problem,
        judge: Judge,
        sandbox: Sandbox,
    ) -> None:
        self._host, self._problem, self._sandbox = candidate.code, problem, sandbox
        offered = problem.arguments
        quick = all(compile_mask(each.code, offered).loop_free for each in (candidate, *mates))
        groups = list(judge.labelled())
        stride = sum(len(g.owner) for g in groups) // (_ROWS if quick else _ROWS_WITH_LOOPS) + 1
        self._groups = [(g.instances, g.owner[::stride], g.prefixes[::stride]) for g in groups]
        self._allow = torch.cat([g.allow[::stride].flatten() for g in groups]).cpu()
        self._forbid = torch.cat([g.forbid[::stride].flatten() for g in groups]).cpu()

    def run(self, codes: Sequence[str]) -> list[_Trial | None]:
        """A trial for each of `codes` that runs."""
        if not codes:
            return []
        try:
            mask = self._sandbox.load(self._host, self._problem)
            answers = mask.screen(codes, self._groups)
        except CandidateError:  # an edit made a loop endless, which ends the worker for them all
            return [None] * len(codes)
        return [
            None if allowed is None else self._score(code, allowed)
            for code, allowed in zip(codes, answers, strict=True)
        ]

    def can_cross(self, *codes: str) -> bool:
        offered = self._problem.arguments
        return not any(compile_mask(code, offered).program.stateful for code in codes)

    def is_exact(self, allowed: Tensor) -> bool:
        return not torch.where(allowed, self._forbid, self._allow).any()

    def _score(self, code: str, allowed: Tensor) -> _Trial:
        blocked_wrongly = int((self._allow & ~allowed).count_nonzero())
        return _Trial(code, allowed, blocked_wrongly, int((self._forbid & allowed).count_nonzero()))


def _crossed(first: str, second: str, offered: Collection[str]) -> str:
    """A mask that allows what both do. They must compile; their own names get a suffix each."""
    imports: dict[str, None] = {}
    definitions, calls = [], []
    names: dict[str, None] = {}
    for code, suffix in ((first, "_a"), (second, "_b")):
        for statement in _renamed(parse_module(code), suffix).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                imports[ast.unparse(statement)] = None
            else:
                definitions.append(ast.unparse(statement))
        arguments = compile_mask(code, offered).arguments
        names |= dict.fromkeys(arguments)
        calls.append(f"{FUNCTION_NAME}{suffix}({', '.join(f'{a}={a}' for a in arguments)})")
    both = f"def {FUNCTION_NAME}({', '.join(names)}):\n    return {' & '.join(calls)}\n"
    lines = sorted(imports, key=lambda line: "__future__" not in line)
    return "\n\n\n".join(["\n".join(lines), *definitions, both]).lstrip()


def _renamed(tree: ast.Module, suffix: str) -> ast.Module:
    own = set()
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name=name):
                statement.name += suffix
                own.add(name)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                own.add(name)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in own:
            node.id += suffix
    return tree
