"""One run from start to end: its settings, its folder, its model and its strategy."""

import functools
import platform
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from masksynth._util import folders
from masksynth.errors import InputError, ProviderError
from masksynth.evolution import clock, strategies
from masksynth.evolution.engine import Engine
from masksynth.evolution.ledger import FolderLedger, Ledger
from masksynth.evolution.log import EVENTS_FILE, End, Event, Reply, RunRecord, Start, Stop, read_run
from masksynth.evolution.prompts import with_templates_read
from masksynth.evolution.queries import Finished, Queries
from masksynth.evolution.registry import ENGINE_STRATEGIES, plugin_strategy
from masksynth.evolution.session import run_strategy
from masksynth.evolution.settings import RunSettings, check_resumable, resolve_settings
from masksynth.evolution.task import Task
from masksynth.llm.connecting import connect
from masksynth.llm.keys import announce_keys
from masksynth.llm.names import RANDOM, REPLAY, SEARCH, parse_model, provider_of
from masksynth.llm.providers.base import Provider
from masksynth.llm.providers.function import AskFunction, function_label

_RECORDED_VERSIONS = ("masksynth", "torch", "openai", "anthropic", "genai-prices", "hypothesis")


@dataclass(frozen=True)
class Job:
    """All that one run needs. It holds no path or key, so it can go to another machine."""

    label: str
    task: Task
    seed: int
    settings: RunSettings
    replay: tuple[Reply, ...] = ()  # served in place of a provider's replies
    function: AskFunction | None = None  # the one that `settings.llm` names; it cannot travel
    is_compared: bool = False  # then its seconds leave out the start, which models share


def run_task(
    task: Task,
    settings: Mapping[str, Any],
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    on_event: Callable[[Event], None] | None = None,
) -> tuple[Path, RunRecord]:
    """Run `task` into a folder. Returns the folder and its log. The rest is as in `run`."""
    given = with_templates_read(settings, task.templates)
    function = given["llm"] if callable(given.get("llm")) else None
    if function is not None:
        given["llm"] = function_label(function)
    with folders.claim(out, task.name, resume, EVENTS_FILE) as folder:
        job = replace(_job(task, seed, given, task.results.read(folder)), function=function)
        announce_keys([job.settings])
        try:
            carry_out(job, FolderLedger(folder, job.settings, on_event=on_event))
        finally:
            record = task.results.write(folder)
    assert record is not None
    if record.end and record.end.stop in ("provider_failed", "refused"):
        how = (
            f"--resume --out {folder}" if function is None else f"resume=True, out={str(folder)!r}"
        )
        raise ProviderError(f"{record.end.error}\nTo go on, add: {how}")
    return folder, record


def carry_out(job: Job, ledger: Ledger, cancel: threading.Event | None = None) -> None:
    """All that comes of `job`, a provider's failure included, goes to `ledger`."""
    started = clock.now()
    cancel = cancel or threading.Event()
    model, strategy = parse_model(job.settings.llm), _strategy(job)
    with ExitStack() as stack:
        replies: Provider | Sequence[Reply] = job.replay
        if model.provider == RANDOM:
            replies = job.task.control(job.seed)
        elif model.is_live:
            replies = stack.enter_context(closing(connect(job.settings, job.function)))
        stack.enter_context(job.task.started(job.seed, job.settings))
        if job.is_compared:
            started = clock.now()
        queries = Queries(replies, job.settings, ledger, cancel)
        engine = Engine(job.task, job.settings, job.seed, queries, ledger, cancel)
        ledger.record(_start(job))
        stop: Stop = "interrupted"
        error = None
        try:
            job.task.prepare(engine)
            strategy(engine)
            stop = "accepted" if engine.has_accepted else "exhausted"
        except Finished as finished:
            stop, error = finished.stop, finished.error
        except ProviderError as failure:
            stop, error = "provider_failed", str(failure)
        finally:
            queries.close()
            seconds = clock.now() - started + queries.seconds_saved
            ledger.record(End(stop=stop, error=error, seconds=seconds))


def stored_run(folder: str | Path) -> RunRecord:
    """The run to replay. Raises `InputError` if `folder` holds none with replies."""
    record = read_run(Path(folder))
    if record is None:
        raise InputError(f"{folder}: holds no {EVENTS_FILE}; replay: takes the folder of a run")
    if not record.replies:
        raise InputError(f"{folder}: holds no reply of a model, so there is nothing to replay")
    return record


def _job(task: Task, seed: int | None, given: dict[str, Any], earlier: RunRecord | None) -> Job:
    has_results = bool(earlier and (earlier.replies or earlier.candidates))
    if not has_results and "llm" in given:
        earlier = None  # nothing can be lost, so a misspelt model or option may still be mended
    origin = earlier
    settings = resolve_settings(given, earlier.start.settings if earlier else None, task.defaults)
    model = parse_model(settings.llm)
    replies: tuple[Reply, ...] = ()
    if model.provider == REPLAY:
        stored = stored_run(model.name)
        origin, replies = earlier or stored, tuple(stored.replies)
        settings = resolve_settings({**given, "llm": settings.llm}, origin.start.settings)
    if seed is None:
        seed = origin.start.seed if origin else 0
    if earlier and has_results:
        check_resumable("the run to resume", earlier.start.settings, settings)
        task.check_same_as(earlier.start.spec_data)
        if earlier.start.seed != seed:
            raise InputError(
                f"the run to resume was started with --seed {earlier.start.seed}; "
                "resume it with the same, or choose another --out"
            )
    return Job(settings.llm, task, seed, settings, replies)


def _strategy(job: Job) -> Callable[[Engine], None]:
    name = SEARCH if provider_of(job.settings.llm) == SEARCH else job.settings.strategy
    known = {
        "eoh": strategies.eoh,
        "sample": strategies.sample,
        "refine": strategies.refine,
        **job.task.own_strategies(),
    }
    if name in known:
        return known[name]
    if name in (SEARCH, *ENGINE_STRATEGIES):
        raise InputError(
            f"`{name}` cannot write a {job.task.results.kind}; name a model, and use --strategy eoh"
        )
    return functools.partial(run_strategy, name, plugin_strategy(name))


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _RECORDED_VERSIONS}
    return {"python": platform.python_version(), **libraries}


def _start(job: Job) -> Start:
    return Start(
        task=job.task.results.kind,
        label=job.label,
        spec=job.task.name,
        spec_data=job.task.to_data(),
        description=job.task.description,
        seed=job.seed,
        settings=job.settings,
        versions=_versions(),
    )
