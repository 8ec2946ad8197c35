"""Test the judge: mutate accepted masks, and see that each mutant is refused or behaves the same.

    python benchmarks/judge_mutants.py [--show] [SPEC ...]

Exits with 1 if the judge accepts a mutant that answers differently from its original.
"""

import argparse
import ast
import difflib
from collections import Counter
from collections.abc import Iterator

import torch

from masksynth.judge import Judge, LabelledMoves
from masksynth.judge.labels import label_tiny_draws
from masksynth.judge.walks import Answerer, roll_out, walk
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec, load_spec
from masksynth.synthesis.accepted import mask_for
from masksynth.synthesis.proposers.edits import edited
from urs_core.policies.simple import BrimPolicy
from urs_core.problem.problem import Problem

# Between them, every built-in constraint. A "+" adds those that only instance files bring.
SPECS = ["tsp", "pdtsp", "aop", "spctsp", "apdcvrp", "cvrptw", "ocvrpbl", "amdcvrpbpltw"]
SPECS += ["cvrp+durations+duration_limit"]
COLUMNS = ["mutants", "refused", "same", "missed", "valid", "valid, wrong"]
_OTHER_SEEDS = range(1000, 1004)


def mutants(code: str, problem: Problem) -> list[str]:
    """Every single change of a comparison, an operator, a term, a constant or an argument."""
    tree = ast.parse(code)
    original = ast.unparse(tree)
    changed = [*edited(tree), *_other_constants(tree), *_other_arguments(tree, problem)]
    return [source for source in dict.fromkeys(changed) if source != original]


def _other_constants(tree: ast.Module) -> Iterator[str]:
    """Off by one, by a hundredth or by a careless tolerance; or the tolerance the wrong way."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            value: float = node.value  # type: ignore[assignment]
            fractions = [value + 0.01, value + 1e-4, -value] if type(value) is float else []
            for node.value in [value + 1, value - 1, *fractions]:
                yield ast.unparse(tree)
            node.value = value


def _other_arguments(tree: ast.Module, problem: Problem) -> Iterator[str]:
    """One use of an argument gives way to another of its kind, such as a transposed distance."""
    function = next(node for node in tree.body if isinstance(node, ast.FunctionDef))
    declared, offered = function.args.args, problem.listed_arguments.copy()
    if "distance_home" in offered:
        offered["distance_from_depot"] = problem.arguments["distance_from_depot"]
    for node in list(ast.walk(function)):
        if not (isinstance(node, ast.Name) and node.id in problem.arguments):
            continue
        used = problem.arguments[node.id]
        for other in offered.values():
            if (other.shape, other.dtype, other.unit) == (used.shape, used.dtype, used.unit):
                added = [] if other.name in [a.arg for a in declared] else [ast.arg(other.name)]
                node.id, function.args.args = other.name, declared + added
                yield ast.unparse(tree)
        node.id, function.args.args = used.name, declared


def behaves_the_same(spec: Spec, labels: LabelledMoves, first: Answerer, second: Answerer) -> bool:
    """On moves that the judge did not use: labelled ones, and every answer along real tours."""
    for group in labels:
        one, other = (
            mask.at_prefixes(group.instances, group.owner, group.prefixes)
            for mask in (first, second)
        )
        if ((one != other) & (group.allow | group.forbid)).any():
            return False
    for customers in 20, 100:
        instances = spec.draw(8, customers, _OTHER_SEEDS[0])
        walks = roll_out(BrimPolicy(), spec.problem, first, instances, 4, 0, torch.device("cpu"))
        again = walk(spec.problem, second, instances, walks.owner, walks.tours)
        if (walks.answers != again.answers)[:, :-1][walks.padded[:, 1:] >= 0].any():
            return False
    return True


def trial(spec: Spec, sandbox: Sandbox, show: bool) -> Counter[str]:
    code, judge = mask_for(spec), Judge(spec, sandbox, seed=1)
    labels = sum((label_tiny_draws(spec, seed) for seed in _OTHER_SEEDS), LabelledMoves())
    counts: Counter[str] = Counter()
    for mutant in mutants(code, spec.problem):
        verdict = judge.judge(mutant)
        outcome = "refused"
        if verdict.accepted:
            with sandbox.load(code, spec.problem) as a, sandbox.load(mutant, spec.problem) as b:
                outcome = "same" if behaves_the_same(spec, labels, a, b) else "missed"
            if show or outcome == "missed":
                print(f"  {outcome}: {_change(code, mutant)}")
        counts.update(["mutants", outcome])
        counts["valid"] += verdict.validity_rate == 1
        counts["valid, wrong"] += verdict.validity_rate == 1 and outcome == "refused"
    return counts


def _change(code: str, mutant: str) -> str:
    lines = difflib.ndiff(ast.unparse(ast.parse(code)).splitlines(), mutant.splitlines())
    return [line[2:].strip() for line in lines if line.startswith("+")][-1]


def _row(label: str, cells: list) -> str:
    return f"{label:30}" + "".join(f"{cell:>13}" for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=SPECS)
    parser.add_argument("--show", action="store_true", help="print each accepted mutant's change")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    print(_row("spec", COLUMNS))
    with Sandbox() as sandbox:
        for name in options.specs:
            base, *added = name.split("+")
            counts = trial(load_spec(base).with_constraints(*added), sandbox, options.show)
            total.update(counts)
            print(_row(name, [counts[column] for column in COLUMNS]), flush=True)
    print(_row("all", [total[column] for column in COLUMNS]))
    raise SystemExit(bool(total["missed"]))


if __name__ == "__main__":
    main()
