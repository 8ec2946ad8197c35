"""Test the judge: mutate accepted masks, and see that each mutant is refused or behaves the same.

    python benchmarks/judge_mutants.py [--show] [--most N] [SPEC ...]

Whether a mutant differs is decided without the judge's labels or the checkers: by comparing its
answers with the original's, along tours of other instances. Exits with 1 if the judge accepts a
mutant that differs.
"""

import argparse
import ast
import difflib
from collections import Counter
from collections.abc import Iterator

import torch

from masksynth.masks.accepted import mask_for
from masksynth.masks.edits import edited
from masksynth.masks.judge import Judge
from masksynth.masks.judge.walks import Answerer, Walks, roll_out, walk
from masksynth.sandbox import CandidateError, Sandbox
from masksynth.specs import Spec, load_spec
from masksynth.specs.unusual_instances import clear_of_ties
from urs_core.policies.simple import BrimPolicy, RandomPolicy
from urs_core.problem.problem import Problem

# Between them, every built-in constraint. A "+" adds those that only instance files bring.
SPECS = ["tsp", "pdtsp", "aop", "spctsp", "apdcvrp", "cvrptw", "ocvrpbl"]
SPECS += ["cvrp+durations+duration_limit", "amdcvrpbpltw"]
COLUMNS = ["mutants", "refused", "unconfirmed", "same", "missed", "valid", "valid, wrong"]
_OTHER_SEED = 1000
# Instances, customers and whether tiny.
_DRAWS = [(400, 2, True), (400, 4, True), (400, 6, True), (16, 20, False), (4, 100, False)]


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


def tours_under(spec: Spec, mask: Answerer) -> list[Walks]:
    """Random tours on instances that the judge did not draw, with the mask's every answer."""
    found = []
    for count, customers, tiny in _DRAWS:
        instances = clear_of_ties(spec, spec.draw(count, customers, _OTHER_SEED, tiny))
        policy = RandomPolicy() if customers < 6 else BrimPolicy()
        found.append(roll_out(policy, spec.problem, mask, instances, 2, 0, torch.device("cpu")))
    return found


def differs(spec: Spec, sandbox: Sandbox, mutant: str, tours: list[Walks]) -> bool:
    """Whether it fails, or gives another answer, anywhere along the original's tours."""
    try:
        with sandbox.load(mutant, spec.problem) as mask:
            for walks in tours:
                again = walk(spec.problem, mask, walks.instances, walks.owner, walks.tours)
                if (walks.answers != again.answers)[:, :-1][walks.padded[:, 1:] >= 0].any():
                    return True
    except CandidateError:
        return True
    return False


def trial(spec: Spec, sandbox: Sandbox, show: bool, most: int | None) -> Counter[str]:
    code, judge = mask_for(spec), Judge(spec, sandbox, seed=1)
    with sandbox.load(code, spec.problem) as original:
        tours = tours_under(spec, original)
    counts: Counter[str] = Counter()
    for mutant in mutants(code, spec.problem)[:most]:
        verdict, different = judge.judge(mutant), differs(spec, sandbox, mutant, tours)
        if verdict.accepted:
            outcome = "missed" if different else "same"
        else:
            outcome = "refused" if different else "unconfirmed"
        if outcome in ("missed", "unconfirmed") or (show and outcome == "same"):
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
    parser.add_argument("--most", type=int, help="try only this many mutants of each mask")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    print(_row("spec", COLUMNS))
    with Sandbox() as sandbox:
        for name in options.specs:
            base, *added = name.split("+")
            counts = trial(
                load_spec(base).with_constraints(*added), sandbox, options.show, options.most
            )
            total.update(counts)
            print(_row(name, [counts[column] for column in COLUMNS]), flush=True)
    print(_row("all", [total[column] for column in COLUMNS]))
    raise SystemExit(bool(total["missed"]))


if __name__ == "__main__":
    main()
