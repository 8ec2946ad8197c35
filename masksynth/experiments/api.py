"""The entry points of a comparison."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from masksynth._util import folders
from masksynth.experiments.coordinator import Coordinator, Execute
from masksynth.experiments.experiment import Experiment, make_plan, read_experiment
from masksynth.experiments.plan import PLAN_FILE, Plan, Slot, read_plan
from masksynth.experiments.report import write_comparison_report
from masksynth.experiments.results import Comparison, read_comparison
from masksynth.judge import Judge
from masksynth.llm.providers import connect, parse_model
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec
from masksynth.synthesis.loop import synthesise
from masksynth.synthesis.records.summary import Summary

DEFAULT_JOBS = 4


def compare_models(
    llms: Sequence[str | Mapping[str, Any]] = (),
    specs: Sequence[str | Path | Spec] = (),
    *,
    experiment: str | Path | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    on_plan: Callable[[Plan, Path], None] = lambda plan, folder: None,
    on_run: Callable[[Summary], None] = lambda summary: None,
    **options: Any,
) -> Comparison:
    """Run every model on every spec and seed, and write the tables and the report.

    A model is its name, or a mapping like an entry of an experiment file. `options` are the
    command's by name: `seeds`, `max_total_cost`, and the settings of `run`. A provider's failure
    stops that model alone, and shows in the `stop` and `error` of its runs.
    """
    asked = _gather(llms, specs, experiment, options)
    with folders.claim(out, "compare", resume, PLAN_FILE) as folder:
        plan = make_plan(asked, read_plan(folder))
        # Those that were just read know their folders, where a checker may open other files.
        read = {spec.name: spec for spec in asked.specs}
        named = {s.name: read.get(s.name) or Spec.from_data(s.data) for s in plan.specs}
        coordinator = Coordinator(plan, named, folder)
        _diagnose({named[slot.spec.name]: None for slot in coordinator.pending}, device)
        with _workers(scheduler, device, coordinator.pending) as (execute, usual_jobs):
            plan.save(folder)
            on_plan(plan, folder)
            try:
                coordinator.run(execute, jobs or usual_jobs, on_run)
            finally:
                comparison = read_comparison(plan, folder)
                write_comparison_report(comparison)
    return comparison


def plan_comparison(
    llms: Sequence[str | Mapping[str, Any]] = (),
    specs: Sequence[str | Path | Spec] = (),
    *,
    experiment: str | Path | None = None,
    resumed: Path | None = None,
    **options: Any,
) -> Plan:
    """What `compare_models` would run, given any folder to resume. Nothing is written."""
    asked = _gather(llms, specs, experiment, options)
    return make_plan(asked, read_plan(resumed) if resumed else None)


def _gather(
    llms: Sequence[str | Mapping[str, Any]],
    specs: Sequence[str | Path | Spec],
    experiment: str | Path | None,
    options: Mapping[str, Any],
) -> Experiment:
    asked = read_experiment(Path(experiment)) if experiment else Experiment()
    asked.extend(llms, specs, options)
    return asked


@contextmanager
def _workers(
    scheduler: str | None, device: str, slots: Sequence[Slot]
) -> Iterator[tuple[Execute, int]]:
    """What carries out a run, and how many runs it takes at once."""
    if scheduler:
        from masksynth.experiments.cluster import Cluster

        with closing(Cluster(scheduler, device)) as cluster:
            yield cluster.execute, max(cluster.threads, DEFAULT_JOBS)
    else:
        _check_keys(slots)
        yield (lambda job, ledger, cancel: synthesise(job, ledger, device, cancel)), DEFAULT_JOBS


def _check_keys(slots: Sequence[Slot]) -> None:
    for settings in {slot.contender.label: slot.contender.settings for slot in slots}.values():
        if parse_model(settings.llm).is_paid:
            connect(settings).close()


def _diagnose(specs: Iterable[Spec], device: str) -> None:
    """A fault in a user's spec is named before any query for any other spec is paid for."""
    for spec in specs:
        if spec.checker or spec.generator or spec.instances or spec.problem.parameters:
            with Sandbox() as sandbox:
                Judge(spec, sandbox, device=device).diagnose()
