"""Measuring cases: construction, then improvement of that same construction."""

import hashlib
import importlib
import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Literal

from masksynth.bench.cases import BenchCase
from masksynth.bench.measurements import BenchSettings, Measurement, ResultsFile
from masksynth.bench.pyvrp_limits import what_pyvrp_lacks
from masksynth.errors import InputError, MissingExtraError
from masksynth.formats.instances import InstanceFile
from masksynth.solving.efforts import torch_within
from masksynth.solving.inputs import open_instance, open_weights, spec_of
from masksynth.solving.search_reference import search_reference
from masksynth.solving.solver import Solver
from masksynth.solving.training import task_for
from masksynth.specs import Spec
from urs_core.decoding.construct import construct
from urs_core.decoding.decode import all_starts
from urs_core.decoding.shortlist import Solution
from urs_core.weights import weights_path

FIXED_REFERENCE_SECONDS = 5.0


def weights_digest(weights: str | Path) -> str:
    return hashlib.sha256(weights_path(weights).read_bytes()).hexdigest()[:16]


def specs_of(cases: Sequence[BenchCase], spec: Spec | None) -> list[Spec]:
    """The distinct rules that the cases are solved under, given the spec that `--spec` names."""
    found = {}
    for case in cases:
        with suppress(InputError):  # which measuring reports
            own = case.spec or spec_of(open_instance(case.load(), spec), spec)
            found[own.priced_fingerprint] = own
    return list(found.values())


def measure_each(
    cases: Sequence[BenchCase],
    solver_for: Callable[[Spec | None], Solver],
    settings: BenchSettings,
    results: ResultsFile,
    references: Path,
    weights: str | Path = "urs",
) -> Generator[Measurement | InputError, None, None]:
    """One outcome per case. What `results` holds under the same settings is not measured again.

    `solver_for` makes a solver for the spec that some cases were drawn from, or for all others.
    """
    known = {m.name: m for m in results.read() if m.settings == settings}
    for spec, group in groupby(cases, key=lambda case: case.spec):
        with solver_for(spec) as solver:
            for case in group:
                if case.name not in known:
                    try:
                        known[case.name] = measure(case, solver, settings, references, weights)
                    except MissingExtraError:
                        raise  # no fault of this case, and the next would only repeat it
                    except InputError as error:
                        yield error
                        continue
                    results.add(known[case.name])
                yield known[case.name]


def reference_seconds_for(settings: BenchSettings, stored: Sequence[Measurement]) -> float | None:
    """PyVRP's time per reference where the user names none. None is as long as we take.

    Construction alone is measured against a fixed reference, and a resumed run that has used that
    reference keeps it.
    """
    used = {measurement.settings for measurement in stored}
    fixed = settings.model_copy(update={"reference_seconds": FIXED_REFERENCE_SECONDS})
    if settings.time_limit == 0 or (fixed in used and settings not in used):
        return FIXED_REFERENCE_SECONDS
    return None


def measure(
    case: BenchCase,
    solver: Solver,
    settings: BenchSettings,
    references: Path,
    weights: str | Path = "urs",
) -> Measurement:
    """Solve one case, and then find a reference, or run PyVRP, if that is needed or asked for.

    Reading the instance, loading the weights, finding the mask and compiling are not timed.
    """
    file = solver.open(case.load())
    spec, published = solver.spec_for(file), case.best_known
    if settings.spec and _is_another_problem(case, spec):
        published = None
    lack = _why_not_pyvrp(spec, file)
    if not lack and (published is None or settings.against_pyvrp):
        importlib.import_module("masksynth.bench.references")  # says now if PyVRP is missing
    solver.prepare(file)
    views = case.augmentations
    construct_first = _from_every_start(file, views, solver, weights) if views else None
    start, cpu_start = time.perf_counter(), time.process_time()
    first = construct_first() if construct_first else solver.construct([file])[0]
    middle = time.perf_counter()
    improved = solver.improve(file, first)
    end, cpu_end = time.perf_counter(), time.process_time()
    if improved.interrupted:
        raise KeyboardInterrupt  # a measurement that was cut short is not kept
    our_seconds = math.ceil(10 * (cpu_end - cpu_start)) / 10
    reference, pyvrp, pyvrp_seconds, search_seconds = published, None, None, None
    source: Literal["published", "pyvrp", "search"] = "published"
    fixed = settings.reference_seconds
    if published is None and lack:
        # At our own time the reference would be a second run of the same search, and no better.
        longer = max(2 * settings.time_limit, FIXED_REFERENCE_SECONDS)
        source, search_seconds = "search", longer if fixed is None else fixed
        effort = replace(solver.effort, seconds=search_seconds)
        searched = search_reference(file, spec, effort, references, improved.routes)
        reference = searched.objective if searched else None
    elif published is None:
        source, pyvrp_seconds = "pyvrp", our_seconds if fixed is None else fixed
        reference = pyvrp = _pyvrp(file, pyvrp_seconds, references)
    if not lack and settings.against_pyvrp and pyvrp_seconds != our_seconds:
        pyvrp, pyvrp_seconds = _pyvrp(file, our_seconds, references), our_seconds
    return Measurement(
        settings=settings,
        suite=case.suite,
        row=case.row,
        name=case.name,
        customers=file.customers,
        maximises=file.problem.maximises,
        asymmetric=file.problem.asymmetric,
        reference=reference,
        reference_from=source,
        search_seconds=search_seconds,
        why_not_pyvrp=lack,
        mask=improved.mask,
        guide=improved.guide,
        notes=improved.notes,
        pyvrp=pyvrp,
        pyvrp_seconds=pyvrp_seconds,
        constructed=first.objective if first and first.feasible else None,
        construction_seconds=middle - start,
        improved=improved.objective,
        improvement_seconds=end - middle,
        cpu_seconds=cpu_end - cpu_start,
    )


def _why_not_pyvrp(spec: Spec, file: InstanceFile) -> str | None:
    if spec.checker or spec.cost:
        return f"PyVRP cannot model a spec's own {'rule' if spec.checker else 'cost'}"
    return what_pyvrp_lacks(file.problem, file.instance)


def _is_another_problem(case: BenchCase, spec: Spec) -> bool:
    """Whether the file poses a problem of its own, to which its published cost belongs."""
    try:
        own = spec_of(open_instance(case.load(), None), None)
    except InputError:
        return False
    # How a spec draws instances, or grades masks, changes nothing about this one.
    posed = replace(own, problem=spec.problem, checker=spec.checker, cost=spec.cost)
    return own.priced_fingerprint != posed.priced_fingerprint


def _from_every_start(
    file: InstanceFile, views: int, solver: Solver, weights: str | Path
) -> Callable[[], Solution | None]:
    """Construction as the paper evaluates it, however long that takes. The loading is done now."""
    task, policy = task_for(spec_of(file, None)), open_weights(weights, solver.device)
    starts = all_starts(task.problem, task.problem.stack([file.instance]))

    def best() -> Solution | None:
        with torch_within(solver.effort.threads):
            [found] = construct(
                task,
                policy,
                [file.instance],
                seed=solver.effort.seed,
                device=solver.device,
                starts=starts,
                augmentations=views,
            )
        return found[0] if found else None

    return best


def _pyvrp(file: InstanceFile, seconds: float, folder: Path) -> float | None:
    from masksynth.bench.references import reference  # PyVRP is an extra

    found = reference(file.problem, file.instance, seconds, folder)
    return found.objective if found else None
