"""Hypervolume on test sets of two objectives, beside the published figures."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.bench.cases import read_set
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile, instance_from_data
from masksynth.solving.pareto.archive import Point
from masksynth.solving.pareto.front import hypervolume
from masksynth.solving.pareto.solver import FrontSolver


@dataclass(frozen=True)
class _Published:
    reference: Point
    pmsa: float
    pmoco: float
    pmsa_augmented: float | None = None
    weighted_sum_lkh: float | None = None


# By whether the set has two costs, and its size. Bi-TSP is from the PMSA poster, and Bi-CVRP from
# notes on the full paper.
_PUBLISHED = {
    (True, 20): _Published((20, 20), 0.6272, 0.6259, 0.6270, 0.6270),
    (True, 50): _Published((35, 35), 0.6412, 0.6351, 0.6415, 0.6415),
    (True, 100): _Published((65, 65), 0.7070, 0.6957, 0.7083, 0.7090),
    (False, 20): _Published((30, 4), 0.4293, 0.4267),
    (False, 50): _Published((45, 4), 0.4100, 0.4036),
    (False, 100): _Published((80, 4), 0.4079, 0.3913),
}


@dataclass(frozen=True)
class SetScore:
    """Means over a set's instances. The three hypervolumes are as in `front_table`'s note."""

    name: str
    two_costs: bool
    size: int
    instances: int
    best_per_weight: float
    constructed: float
    construction_seconds: float
    improved: float


def score_set(
    path: Path, count: int, solver: FrontSolver, report: Callable[[str], None]
) -> SetScore:
    """Score the first `count` instances of an `.npz` set. `report` is told which one is next."""
    files = [instance_from_data(data, source=str(path)) for data in read_set(path, count)]
    if not files or _kind(files[0]) not in _PUBLISHED:
        raise InputError(f"{path}: reference points exist only for 20, 50 and 100 customers")
    kind = _kind(files[0])
    reference, rows = _PUBLISHED[kind].reference, []
    solver.prepare(files[0])
    for number, file in enumerate(files, start=1):
        report(f"Measuring {path.stem} ({number} of {len(files)})")
        began = time.perf_counter()
        draft = solver.construct(file)
        seconds = time.perf_counter() - began
        constructed = [member.objectives for member in draft.archive.members]
        front = solver.improve(draft)
        if front.interrupted:
            raise KeyboardInterrupt
        scores = [hypervolume(points, reference) for points in (draft.best_per_weight, constructed)]
        rows.append([*scores, seconds, front.hypervolume(reference)])
    return SetScore(path.stem, *kind, len(files), *map(fmean, zip(*rows, strict=True)))


def front_table(scores: Sequence[SetScore], time_limit: float, augment: bool) -> Table:
    improved = time_limit > 0
    header = ["Set", "Instances", "Best per weight", "All rollouts", "Seconds"]
    header += [f"Improved for {time_limit:g} s"] * improved
    header += [f"Published {name}" for name in ("PMSA", "PMSA, augmented", "PMOCO", "WS-LKH")]
    rows = []
    for score in scores:
        known = _PUBLISHED[score.two_costs, score.size]
        ours = [f"{score.best_per_weight:.4f}", f"{score.constructed:.4f}"]
        ours += [f"{score.construction_seconds:.2f}"] + [f"{score.improved:.4f}"] * improved
        theirs = (known.pmsa, known.pmsa_augmented, known.pmoco, known.weighted_sum_lkh)
        published = [NO_FIGURE if figure is None else f"{figure:.4f}" for figure in theirs]
        rows.append([score.name, str(score.instances), *ours, *published])
    note = (
        f"Mean hypervolume at the published reference points, {'with' if augment else 'without'} "
        "augmentation. Best per weight is the published method; pareto keeps the non-dominated "
        "among all rollouts. Published figures are their authors' own, on all 200 instances of a "
        "set, and those for Bi-CVRP are second-hand."
    )
    return Table("Two objectives", header, rows, note)


def _kind(file: InstanceFile) -> tuple[bool, int]:
    return file.problem.two_costs, file.customers
