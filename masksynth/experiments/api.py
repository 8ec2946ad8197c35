"""The entry points of a comparison."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

from masksynth._util import folders
from masksynth.errors import InputError
from masksynth.evolution.keywords import (
    BudgetKeywords,
    MethodKeywords,
    ModelKeywords,
    with_keywords,
)
from masksynth.evolution.runs import carry_out
from masksynth.evolution.settings import validated
from masksynth.experiments.coordinator import Coordinator, Execute
from masksynth.experiments.experiment import (
    Execution,
    Experiment,
    ModelEntry,
    make_plan,
    read_experiment,
)
from masksynth.experiments.plan import PLAN_FILE, ComparisonPlan, read_plan
from masksynth.experiments.report import write_comparison_report
from masksynth.experiments.results import ComparisonResult, read_comparison
from masksynth.llm.connecting import connect
from masksynth.llm.keys import announce_keys
from masksynth.llm.names import FUNCTION, RANDOM, parse_model
from masksynth.masks.judge import Judge
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec

DEFAULT_JOBS = 4


class ExecutionKeywords(TypedDict, total=False):
    """Where and how a comparison is carried out."""

    out: str | Path | None
    resume: bool | None
    jobs: int | None
    scheduler: str | None
    device: str | None


class SuiteKeywords(TypedDict, total=False):
    """Which tasks of the suite are run."""

    suite: bool
    suite_seed: int | None
    level: int | Sequence[int] | None
    tasks: int | None


class PlanKeywords(TypedDict, total=False):
    """What each model writes for each spec, how often, and what all runs together may spend."""

    task: str | None
    strategy: str | Sequence[str]
    seeds: int | None
    max_total_queries: int | None
    max_total_tokens: int | None
    max_total_cost: float | None


class ComparisonKeywords(
    ExecutionKeywords, SuiteKeywords, PlanKeywords, ModelKeywords, MethodKeywords, BudgetKeywords
):
    """The last three groups are a run's own, and hold for every model."""


@with_keywords
def compare_models(
    llms: Sequence[ModelEntry] | ModelEntry = (),
    specs: Sequence[str | Path | Spec] = (),
    *,
    experiment: str | Path | None = None,
    on_plan: Callable[[ComparisonPlan, Path], None] = lambda plan, folder: None,
    on_run: Callable[[Any], None] = lambda summary: None,
    **options: Unpack[ComparisonKeywords],
) -> ComparisonResult[Any]:
    """Run every model on every spec and seed, and write the tables and the report.

    It also takes the settings of `masksynth.run`, which then hold for every model, except
    that `repair` is off by default, and that `strategy` may be a list, to run each model under
    each. A keyword that is left out keeps the value in the experiment file or in the comparison
    that is resumed. Otherwise it takes the default given in brackets.

    Args:
        llms: The models. Each is a name, a function `ask(prompt) -> reply`, or a mapping with
            `llm`, an optional `label` and settings of its own [$MASKSYNTH_LLM, else `search`].
        specs: Variants' names, or paths of specs [the 11 training problems].
        experiment: A YAML file of models, specs and settings, which the arguments add to.
        out: The comparison's folder [a new one in `runs/`].
        resume: Go on in `out`. Functions with runs still to do must be passed again [False].
        jobs: The number of runs at once [4; 1 with a function; on a cluster, its threads].
        scheduler: The address of a Dask scheduler to run on. It cannot take functions.
        device: Where the judge's network runs: `auto`, `cpu` or `cuda` [`auto`].
        on_plan: Called with the plan and the folder before the first run.
        on_run: Called with each run's summary as it ends.
        task: What the models write: a `mask`, or a `guide`, which takes the settings and the
            defaults of `masksynth.guide` [`mask`].
        seeds: The number of runs for each model and spec [5].
        suite: Run the benchmark suite's tasks, besides any `specs` [False].
        suite_seed: The seed that those tasks are drawn from [0].
        level: The level of the suite to run, or several [None: 1 to 4, and 1 to 3 for guides].
        tasks: The number of tasks of each level [None, all].
        max_total_queries: The budget of queries for all runs together [None, no limit].
        max_total_tokens: The same for tokens.
        max_total_cost: The same for dollars.
        llm: One model, in place of `llms`.

    Returns:
        The folder, and a summary for each run. A provider's failure stops that model alone, and
        shows in the `stop` and `error` of its runs.

    Raises:
        InputError: A spec, a keyword or the folder is wrong, or a key or function is missing.
        ProviderError: The Dask cluster was lost.
    """
    asked = _gather(llms, specs, experiment, options)
    how = validated(Execution, asked.execution)
    with folders.claim(how.out, "compare", how.resume, PLAN_FILE) as folder:
        plan = make_plan(asked, read_plan(folder))
        # Those that were just read know their folders, where a checker may open other files.
        read = {spec.name: spec for spec in asked.specs}
        named = {s.name: read.get(s.name) or s.spec for s in plan.specs}
        coordinator = Coordinator(plan, named, asked.functions, folder, how.device)
        _check_models(coordinator, how.scheduler)
        _diagnose(coordinator, named, how.device)
        with _workers(how.scheduler, how.device) as (execute, usual_jobs):
            plan.save(folder)
            announce_keys(each.settings for each in plan.contenders)
            on_plan(plan, folder)
            try:
                # A local model can rarely take calls from several threads at once.
                jobs = how.jobs or (1 if asked.functions else usual_jobs)
                coordinator.run(execute, jobs, on_run)
            finally:
                comparison = read_comparison(plan, folder)
                write_comparison_report(comparison)
    return comparison


def plan_comparison(
    llms: Sequence[ModelEntry],
    specs: Sequence[str | Path | Spec],
    experiment: str | Path | None,
    options: Mapping[str, Any],
) -> ComparisonPlan:
    """The plan that `compare_models` would run with these keywords. Nothing is written."""
    asked = _gather(llms, specs, experiment, options)
    how = validated(Execution, asked.execution)
    return make_plan(asked, read_plan(how.out) if how.resume and how.out else None)


def _gather(
    llms: Sequence[ModelEntry] | ModelEntry,
    specs: Sequence[str | Path | Spec],
    experiment: str | Path | None,
    options: Mapping[str, Any],
) -> Experiment:
    models = [llms] if isinstance(llms, str | Mapping) or callable(llms) else list(llms)
    options = dict(options)
    if callable(options.get("llm")):
        models.append(options.pop("llm"))
    asked = read_experiment(Path(experiment)) if experiment else Experiment()
    asked.extend(models, specs, options)
    return asked


@contextmanager
def _workers(scheduler: str | None, device: str) -> Iterator[tuple[Execute, int]]:
    """What carries out a run, and how many runs it takes at once."""
    if scheduler:
        from masksynth.experiments.cluster import Cluster

        with closing(Cluster(scheduler, device)) as cluster:
            yield cluster.execute, max(cluster.threads, DEFAULT_JOBS)
    else:
        yield carry_out, DEFAULT_JOBS


def _check_models(coordinator: Coordinator, scheduler: str | None) -> None:
    """Name a model that cannot be asked before any other model is paid for."""
    for slot in {slot.contender.label: slot for slot in coordinator.pending}.values():
        model = parse_model(slot.contender.settings.llm)
        if scheduler and model.provider == FUNCTION:
            raise InputError(
                f"{slot.contender.label}: a Python function cannot be sent to a scheduler's "
                "workers; leave out the scheduler, or serve the model as openai:NAME@BASE_URL"
            )
        job = coordinator.job(slot)
        if job.settings.strategy == "rules" and "rules" not in job.task.own_strategies():
            raise InputError("--strategy rules writes only masks; choose another for guides")
        if model.provider == RANDOM:
            job.task.control(job.seed)
        if model.spends and not scheduler:  # workers have keys of their own
            connect(job.settings, job.function).close()


def _diagnose(coordinator: Coordinator, specs: Mapping[str, Spec], device: str) -> None:
    """Name a fault in a user's spec before any query for any other spec is paid for.

    The suite's tasks are known to be sound, so each is labelled only when its turn comes.
    """
    for name in dict.fromkeys(slot.spec.name for slot in coordinator.pending):
        spec = specs[name]
        is_own = spec.checker or spec.generator or spec.instances or spec.problem.parameters
        if is_own and not spec.suite:
            with Sandbox() as sandbox:
                Judge(spec, sandbox, device=device, store=coordinator.labels(name, 0)).diagnose()
            job = coordinator.job(next(s for s in coordinator.pending if s.spec.name == name))
            if job.task.results.kind == "guide":  # the search may find it no references
                with job.task.started(job.seed, job.settings):
                    pass
