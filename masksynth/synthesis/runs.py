"""One run from start to end: its settings, its folder and its files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from masksynth._util import folders
from masksynth.errors import InputError, ProviderError
from masksynth.judge import Verdict
from masksynth.llm.prices import listed_price
from masksynth.llm.providers import REPLAY, default_llm, parse_model
from masksynth.masks import cache
from masksynth.specs import Spec, load_spec
from masksynth.synthesis.loop import Job, synthesise
from masksynth.synthesis.prompts import read_templates
from masksynth.synthesis.records.events import EVENTS_FILE, Event, Reply, RunRecord, read_run
from masksynth.synthesis.records.ledger import FolderLedger
from masksynth.synthesis.records.summary import Summary, summarise
from masksynth.synthesis.report.run import write_run_report
from masksynth.synthesis.settings import Method, Settings, option_name, validated

MASK_FILE = "mask.py"
SUMMARY_FILE = "summary.json"


@dataclass(frozen=True)
class RunResult:
    """`code` and `verdict` are those of the accepted mask, else of the best attempt, if any."""

    spec: Spec
    summary: Summary
    folder: Path
    code: str | None
    verdict: Verdict | None


def run(
    spec: str | Path | Spec,
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    on_event: Callable[[Event], None] | None = None,
    **settings: Any,
) -> RunResult:
    """Synthesise a mask for `spec`, write the run folder, and cache the mask if it is accepted.

    `settings` are the command's options by name, such as `llm="openai:gpt-4o-mini"` and
    `max_queries=10`. A resumed or replayed run keeps those that are not given again.
    """
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    with folders.claim(out, spec.name, resume, EVENTS_FILE) as folder:
        job = _job(spec, seed, with_templates_read(settings), read_run(folder))
        try:
            synthesise(job, FolderLedger(folder, job.settings, on_event=on_event), device)
        finally:
            record = write_results(folder)
    assert record is not None
    summary, best = summarise(record), record.best
    if summary.stop == "provider_failed":
        raise ProviderError(f"{summary.error}\nTo go on, add: --resume --out {folder}")
    if best and best.verdict.accepted:
        cache.store(spec, best.code, best.verdict, best.found_by)
    return RunResult(
        spec, summary, folder, best.code if best else None, best.verdict if best else None
    )


def write_results(folder: Path) -> RunRecord | None:
    """Write the files that follow from the log in `folder`, if there is one."""
    record = read_run(folder)
    if record is None:
        return None
    if record.best and record.best.verdict.accepted:
        folders.write_file(folder / MASK_FILE, record.best.code)
    else:
        (folder / MASK_FILE).unlink(missing_ok=True)
    folders.write_file(folder / SUMMARY_FILE, summarise(record).model_dump_json(indent=2) + "\n")
    write_run_report(folder, record)
    return record


def with_templates_read(given: Mapping[str, Any], base: Path = Path()) -> dict[str, Any]:
    """Settings hold the text of templates; users name their folder."""
    folder = given.get("templates")
    if isinstance(folder, str | Path):
        return {**given, "templates": read_templates(base / folder)}
    return dict(given)


def resolve_settings(given: Mapping[str, Any], inherited: Settings | None = None) -> Settings:
    """`given` over `inherited` over the defaults, with the price of the day written in."""
    base = inherited.model_dump() if inherited else {"llm": default_llm()}
    settings = validated(Settings, {**base, **given})
    model = parse_model(settings.llm)
    if not model.is_paid:
        return settings
    price = settings.price or listed_price(model.name)
    if price is None and settings.max_cost is not None:
        raise unknown_price(settings.llm, "--max-cost")
    return settings.model_copy(update={"price": price})


def unknown_price(llm: str, option: str) -> InputError:
    return InputError(
        f"{option} cannot be kept, since the price of {llm} is unknown; give it with "
        "--price INPUT,OUTPUT (dollars per million tokens), or limit tokens instead"
    )


def check_resumable(folder: str, earlier: Settings, now: Settings) -> None:
    """Recorded replies answer the prompts of one model and method. Budgets and URLs may change."""
    was, named = parse_model(earlier.llm), parse_model(now.llm)
    changed = ["llm"] if (was.provider, was.name) != (named.provider, named.name) else []
    kept = [*Method.model_fields, "temperature"]
    changed += [name for name in kept if getattr(earlier, name) != getattr(now, name)]
    if changed:
        value = (
            sorted(earlier.templates) if changed[0] == "templates" else getattr(earlier, changed[0])
        )
        raise InputError(
            f"{folder}: was started with {option_name(changed[0])} {value}; "
            "resume it with the same, or choose another --out"
        )


def stored_run(folder: str | Path) -> RunRecord:
    record = read_run(Path(folder))
    if record is None:
        raise InputError(f"{folder}: holds no {EVENTS_FILE}; replay: takes the folder of a run")
    if not record.replies:
        raise InputError(f"{folder}: holds no reply of a model, so there is nothing to replay")
    return record


def _job(spec: Spec, seed: int | None, given: dict[str, Any], earlier: RunRecord | None) -> Job:
    has_results = bool(earlier and (earlier.replies or earlier.candidates))
    if not has_results and "llm" in given:
        earlier = None  # nothing can be lost, so a misspelt model or option may still be mended
    origin = earlier
    settings = resolve_settings(given, earlier.start.settings if earlier else None)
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
        _check_same_problem(earlier, spec, seed)
    return Job(settings.llm, spec, seed, settings, replies)


def _check_same_problem(earlier: RunRecord, spec: Spec, seed: int) -> None:
    if not spec.is_stored_as(earlier.start.spec_data):
        raise InputError(
            f"{spec.source}: differs from the spec of the run to resume ({earlier.start.spec}); "
            "choose another --out. --llm replay:FOLDER judges that run's replies against this spec"
        )
    if earlier.start.seed != seed:
        raise InputError(
            f"the run to resume was started with --seed {earlier.start.seed}; "
            "resume it with the same, or choose another --out"
        )
