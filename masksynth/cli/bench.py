"""`masksynth bench`."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masksynth._util.folders import write_file
from masksynth._util.text import counted
from masksynth.cli import output
from masksynth.cli.options import (
    AugmentOption,
    Device,
    DeviceOption,
    GuideOption,
    JsonOption,
    ModelOption,
    SeedOption,
    SpecOption,
    StartOption,
    ThreadsOption,
    TimeLimitOption,
    WeightsOption,
    WorkOption,
    finite,
)
from masksynth.cli.output import Status
from masksynth.errors import InputError
from masksynth.solving import DEFAULT_WORK, NO_GUIDE, StartChoice

if TYPE_CHECKING:
    from masksynth._util.tables import Table
    from masksynth.bench.cases import BenchCase
    from masksynth.bench.measurements import BenchSettings, Measurement

_SHEET_OPTION = re.compile(
    r"--(vehicles|speed|distance-matrix|duration-matrix|column|carry|round)\b"
)


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...",
            help="Variant names, all (the default), seen, unseen; the URS paper's table15 "
            "or table19; YAML specs, instance files, .npz sets, or folders of them.",
        ),
    ] = None,
    spec: SpecOption = None,
    mask: Annotated[
        Path | None,
        typer.Option(metavar="MASK.py", help="Judge this mask, then construct with URS under it."),
    ] = None,
    guide: GuideOption = None,
    work: WorkOption = DEFAULT_WORK,
    instances: Annotated[
        int, typer.Option(min=1, metavar="N", help="Instances of each variant, spec or set.")
    ] = 2,
    customers: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=2000,
            metavar="N",
            help="The size of generated instances. [default: 100; 1000 for table19]",
        ),
    ] = None,
    time_limit: TimeLimitOption = 5,
    threads: ThreadsOption = None,
    start: StartOption = None,
    reference_seconds: Annotated[
        float | None,
        typer.Option(
            min=0,
            callback=finite,
            metavar="SECONDS",
            help="The time for each reference. [default: for PyVRP as long as we take, or 5 with "
            "--time-limit 0; for the search twice the time limit, and at least 5]",
        ),
    ] = None,
    pyvrp: Annotated[
        bool, typer.Option("--pyvrp", help="On every instance, run PyVRP for as long as we take.")
    ] = False,
    by_family: Annotated[
        bool, typer.Option("--by-family", help="A row per family of variants or folder of files.")
    ] = False,
    references: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep reference solutions here, and not in the cache."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For results.jsonl and tables.md. [default: under runs/]"),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results that --out already holds.")
    ] = False,
    augment: AugmentOption = False,
    model: ModelOption = None,
    weights: WeightsOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    json: JsonOption = False,
) -> None:
    """Measure gap and time, with and without improvement.

    Gaps are to the costs in a best_known.json beside or above the files, to an .npz set's
    `reference`, or else to PyVRP, given equal time. Where PyVRP cannot model the rules,
    the compiled search is the reference. Sets of two objectives, such as bitsp50.npz,
    are scored by hypervolume, and --augment and --model apply to them.

    Examples:
      masksynth bench cvrp cvrptw --instances 5
      masksynth bench all --out runs/variants --resume --by-family
      masksynth bench table15 table19 --time-limit 0
      masksynth bench data/solomon --pyvrp --threads 1
      masksynth bench pallets.yaml --mask mask.py --instances 10
      masksynth bench days/ --spec pallets.yaml
      masksynth bench data/uniform/cvrp100.npz --instances 100
      masksynth bench data/biobjective --instances 50 --time-limit 0
    """
    from masksynth._util.code import digest
    from masksynth._util.folders import cache_folder
    from masksynth._util.output_files import require_writable
    from masksynth.bench.cases import select
    from masksynth.bench.measure import (
        measure_each,
        reference_seconds_for,
        specs_of,
        weights_digest,
    )
    from masksynth.bench.measurements import BenchSettings, ResultsFile
    from masksynth.bench.paper_tables import PAPER_TABLES
    from masksynth.formats.text import read_text
    from masksynth.masks.accepted import require_accepted
    from masksynth.solving.efforts import effort_of
    from masksynth.solving.solver import Solver
    from masksynth.specs import Spec, load_spec
    from urs_core.improve import SEARCH_VERSION

    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the results to go on from")
    out = out or Path("runs", time.strftime("bench-%Y%m%d-%H%M%S"))
    if spec is not None and not targets:
        targets, spec = [spec], None
    selection = select(targets or ["all"], instances, customers)
    loaded = None if spec is None else load_spec(spec)
    drawn = any(case.suite not in ("files", "sets") for case in selection.cases)
    if loaded and (drawn or selection.two_objective_sets):
        raise InputError("--spec goes with instance files and sets of one objective; name those")
    of_paper = any(case.suite in PAPER_TABLES for case in selection.cases)
    own = "--mask" if mask else "--guide" if guide not in (None, NO_GUIDE) else None
    if own and (of_paper or selection.two_objective_sets):
        raise InputError(f"{own} goes with neither the paper's tables nor sets of two objectives")
    if mask and start == StartChoice.INSERTION:
        raise InputError("insertion uses no mask, so leave out --mask or --start insertion")
    if of_paper:
        if start == StartChoice.INSERTION:
            raise InputError("the paper's tables measure URS, so leave out --start insertion")
        start, guide = StartChoice.URS, NO_GUIDE
    effort = effort_of(time_limit, threads=threads, seed=seed)

    def solver_for(drawn_from: Spec | None) -> Solver:
        return Solver(
            effort,
            drawn_from or loaded,
            start=start,
            mask=mask,
            guide=guide,
            work=work,
            weights=weights,
            device=device,
            report=output.note,
        )

    code = None if mask is None else read_text(mask)
    with solver_for(None) as solver:
        settings = BenchSettings(
            time_limit=time_limit,
            reference_seconds=reference_seconds,
            against_pyvrp=pyvrp,
            weights=weights_digest(weights or "urs"),
            seed=seed,
            device=solver.device.type,
            search_version=SEARCH_VERSION,
            threads=effort.threads,
            start=solver.start.value,
            spec=loaded.priced_fingerprint if loaded else None,
            mask=None if code is None else digest(code)[:16],
            guide=solver.guides.name if solver.start is StartChoice.URS else None,
        )
    results = ResultsFile(out, resume)
    if reference_seconds is None:
        seconds = reference_seconds_for(settings, results.read())
        settings = settings.model_copy(update={"reference_seconds": seconds})
    if references:
        require_writable(references)
    references = references or cache_folder() / "references"
    if code is not None:
        for each in specs_of(selection.cases, loaded):
            with output.progress(f"Judging {mask} against {each.name}"):
                require_accepted(each, code, str(mask))
    outcomes = measure_each(
        selection.cases, solver_for, settings, results, references, weights or "urs"
    )
    with closing(outcomes):
        measurements = _collect(selection.cases, outcomes, json)
    found = _tables(measurements, by_family)
    if sets := selection.two_objective_sets:
        found.append(_front_table(sets, instances, settings, augment, model, json))
    failed = len(selection.cases) - len(measurements)
    if found:
        _show(found, out / "tables.md", json, failed)
    if failed:
        raise typer.Exit(Status.BAD_INPUT)
    if any(measurement.improved is None for measurement in measurements):
        raise typer.Exit(Status.NEGATIVE)


def _collect(
    cases: Sequence[BenchCase], outcomes: Iterator[Measurement | InputError], json: bool
) -> list[Measurement]:
    measurements = []
    for number, case in enumerate(cases, start=1):
        place = f"{case.row} ({number} of {len(cases)})"
        with output.progress(f"Measuring {place}"):
            outcome = next(outcomes)
        if isinstance(outcome, InputError):
            output.error(f"{case.row}: {outcome}")
            if option := _SHEET_OPTION.search(str(outcome)):
                output.note(f"{option[0]} is an option of `masksynth solve`, and not of `bench`")
            continue
        measurements.append(outcome)
        for note in outcome.notes:
            output.note(f"{case.row}: {note}", style="yellow")
        gap = outcome.gap(outcome.improved)
        if json:
            gaps = {"construction_gap": outcome.gap(outcome.constructed), "gap": gap}
            output.json_line(outcome.model_dump() | gaps)
        else:
            found = "no solution" if outcome.improved is None else f"{outcome.improved:.8g}"
            output.note(f"{place}: {f'{found}, no gap' if gap is None else f'{gap:z.2f}%'}")
    return measurements


def _tables(measurements: Sequence[Measurement], by_family: bool) -> list[Table]:
    from masksynth.bench import head_to_head
    from masksynth.bench.tables import family_table, tables, with_guides_noted

    found = [family_table(measurements)] if by_family and measurements else tables(measurements)
    found = [with_guides_noted(table, measurements) for table in found]
    against_pyvrp = head_to_head.table(measurements)
    return [*found, against_pyvrp] if against_pyvrp else found


def _front_table(
    sets: Sequence[Path],
    instances: int,
    settings: BenchSettings,
    augment: bool,
    model: Path | None,
    json: bool,
) -> Table:
    from masksynth.bench.fronts import front_table, score_set
    from masksynth.solving.efforts import effort_of
    from masksynth.solving.pareto.solver import FrontSolver

    scores = []
    effort = effort_of(settings.time_limit, threads=settings.threads, seed=settings.seed)
    solver = FrontSolver(
        effort, augment=augment, model=model, device=settings.device, report=output.note
    )
    with solver:
        for path in sets:
            with output.progress(f"Measuring {path.stem}") as update:
                scores.append(score_set(path, instances, solver, update))
            if json:
                output.json_line(asdict(scores[-1]))
            else:
                output.note(f"{path.stem}: hypervolume {scores[-1].improved:.4f}")
    return front_table(scores, settings.time_limit, augment)


def _show(tables: Sequence[Table], path: Path, json: bool, failed: int) -> None:
    write_file(path, "\n".join(table.markdown() for table in tables))
    for table in [] if json else tables:
        output.titled(table)
    if failed:
        output.note(f"{counted(failed, 'instance')} failed; the others are in {path.parent}")
    else:
        output.note(f"Results are in {path.parent}")
