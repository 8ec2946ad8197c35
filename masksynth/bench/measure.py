"""Measuring cases: construction, then improvement of that same construction."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from masksynth.bench.cases import Case
from masksynth.bench.measurements import Measurement, Results, Settings
from masksynth.errors import InputError, MissingExtraError
from masksynth.formats.instances import InstanceFile
from masksynth.solving.solver import Solver
from urs_core.weights import weights_path


def weights_digest(weights: str | Path) -> str:
    return hashlib.sha256(weights_path(weights).read_bytes()).hexdigest()[:16]


def measure_each(
    cases: Sequence[Case], solver: Solver, settings: Settings, results: Results, references: Path
) -> Iterator[Measurement | InputError]:
    """One outcome per case. What `results` holds under the same settings is not measured again."""
    known = {m.name: m for m in results.read() if m.settings == settings}
    for case in cases:
        if case.name not in known:
            try:
                known[case.name] = measure(case, solver, settings, references)
            except MissingExtraError:
                raise  # no fault of this case, and the next would only repeat it
            except InputError as error:
                yield error
                continue
            results.add(known[case.name])
        yield known[case.name]


def measure(case: Case, solver: Solver, settings: Settings, references: Path) -> Measurement:
    """Reading the instance, loading the weights and finding the mask are not timed."""
    file = solver.open(case.load())
    reference, pyvrp = case.best_known, None
    if reference is None:
        reference = _pyvrp(file, settings.reference_seconds, references)
    elif settings.against_pyvrp:
        pyvrp = _pyvrp(file, settings.time_limit, references)
    solver.prepare(file)
    start, cpu_start = time.perf_counter(), time.process_time()
    (solutions,) = solver.construct([file])
    middle = time.perf_counter()
    improved = solver.improve(file, solutions, settings.time_limit)
    end, cpu_end = time.perf_counter(), time.process_time()
    if improved.interrupted:
        raise KeyboardInterrupt  # a measurement that was cut short is not kept
    return Measurement(
        settings=settings,
        suite=case.suite,
        row=case.row,
        name=case.name,
        customers=len(file.instance["distance_matrix"]) - file.instance["depots"],
        maximises=file.problem.maximises,
        reference=reference,
        reference_from="pyvrp" if case.best_known is None else "published",
        pyvrp=pyvrp,
        constructed=solver.improve(file, solutions, time_limit=0).objective,
        construction_seconds=middle - start,
        improved=improved.objective,
        improvement_seconds=end - middle,
        cpu_seconds=cpu_end - cpu_start,
    )


def _pyvrp(file: InstanceFile, seconds: float, folder: Path) -> float | None:
    from masksynth.bench.references import reference  # PyVRP is an extra

    found = reference(file.problem, file.instance, seconds, folder)
    return found.objective if found else None
