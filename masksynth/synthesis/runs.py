"""One run from start to end: its settings, its folder and its files."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from masksynth._util import folders
from masksynth.errors import InputError, ProviderError
from masksynth.judge import Verdict
from masksynth.llm.keys import announce_keys
from masksynth.llm.names import REPLAY, default_llm, parse_model
from masksynth.llm.prices import dearest_listed_price
from masksynth.llm.providers.function import AskFunction, function_label
from masksynth.llm.settings import ReplyParameter
from masksynth.masks import cache
from masksynth.specs import Spec, load_spec
from masksynth.synthesis.keywords import (
    UNSET,
    PriceLike,
    TemplatesLike,
    Unset,
    given_keywords,
    naming_unknown_keywords,
)
from masksynth.synthesis.loop import Job, synthesise
from masksynth.synthesis.prompts import read_templates
from masksynth.synthesis.records.events import EVENTS_FILE, Event, Reply, RunRecord, read_run
from masksynth.synthesis.records.ledger import FolderLedger
from masksynth.synthesis.records.summary import Summary, summarise
from masksynth.synthesis.report.run import write_run_report
from masksynth.synthesis.settings import Method, RunSettings, option_name, validated

MASK_FILE = "mask.py"
SUMMARY_FILE = "summary.json"


@dataclass(frozen=True)
class RunResult:
    """What `run` returns. `code` and `verdict` are the accepted mask's, else the best attempt's."""

    spec: Spec
    summary: Summary
    folder: Path
    code: str | None
    verdict: Verdict | None


@naming_unknown_keywords
def run(
    spec: str | Path | Spec,
    *,
    llm: str | AskFunction | Unset = UNSET,
    seed: int | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    on_event: Callable[[Event], None] | None = None,
    strategy: str | Unset = UNSET,
    prompt: str | Unset = UNSET,
    evolve: bool | Unset = UNSET,
    score: str | Unset = UNSET,
    repair: bool | Unset = UNSET,
    feedback: bool | Unset = UNSET,
    population: int | Unset = UNSET,
    operators: str | Sequence[str] | Unset = UNSET,
    templates: TemplatesLike | Unset = UNSET,
    max_queries: int | Unset = UNSET,
    max_tokens: int | Unset | None = UNSET,
    max_cost: float | Unset | None = UNSET,
    price: PriceLike | Unset | None = UNSET,
    temperature: float | Unset | None = UNSET,
    effort: str | Unset | None = UNSET,
    extra_body: str | Mapping[str, Any] | Unset | None = UNSET,
    reply_tokens: int | Unset = UNSET,
    reply_parameter: ReplyParameter | Unset | None = UNSET,
    timeout: float | Unset = UNSET,
    retries: int | Unset = UNSET,
    concurrency: int | Unset = UNSET,
    key_variable: str | Unset | None = UNSET,
) -> RunResult:
    """Synthesise a mask for `spec`, write the run folder, and cache the mask if it is accepted.

    A setting that is left out keeps the value of the run that is resumed or replayed. In a new
    run it takes the default given here in brackets.

    Args:
        spec: A variant's name, or the path of a spec.
        llm: `openai:NAME[@BASE_URL]`, `anthropic:NAME[@BASE_URL]`, `replay:RUN_DIR`, `search`, or a
            function `ask(prompt) -> reply`, which must be passed again to resume
            [$MASKSYNTH_LLM, else `search`].
        seed: Seeds every draw [0].
        out: The run's folder [a new one in `runs/`].
        resume: Go on in `out`, paying for no recorded reply again.
        device: Where the judge's network runs: `auto`, `cpu` or `cuda`.
        on_event: Called with each event once it is in the log.
        strategy: How a model is asked: `eoh`, `sample` or `rules` [`eoh`].
        prompt: `guided` states each rule move by move over ready-made quantities. `plain` gives
            the problem in prose and raw data, as the URS paper does [`guided`].
        evolve: Go on after the first accepted best-effort mask until the budget ends [False].
        score: What ranks sound best-effort masks: the dead ends of a `random` policy, or the
            validity rate of `urs` [`random`].
        repair: Mend near misses by small edits, without a query [True].
        feedback: Show the model its counterexamples [True].
        population: The number of candidates that `eoh` keeps [5].
        operators: Those that `eoh` uses besides i1 [e1, e2, m1, m2, m3].
        templates: A folder of prompt templates, or their texts by file name.
        max_queries: The budget of queries [40].
        max_tokens: The budget of input and output tokens [None, no limit].
        max_cost: The budget of dollars [None, no limit].
        price: Dollars per million tokens, as `"IN,OUT[,CACHED]"`, a list, or a mapping with
            `input` and `output` [None, the list price].
        temperature: The sampling temperature [None, not sent].
        effort: The reasoning effort: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`
            [None, not sent].
        extra_body: A mapping, or its JSON, that is merged into each request [None].
        reply_tokens: The longest reply, reasoning included [32000, or what the server allows].
        reply_parameter: The name that this limit is sent under [None, found by trying].
        timeout: The seconds that a server may stay silent [600].
        retries: Further attempts at a request that a server fails [3].
        concurrency: The number of requests in flight [1].
        key_variable: The variable that holds the API key [None: the SDK's at the provider's
            own address, and no key at any other].

    Returns:
        The mask or the best attempt, with the summary. A run that finds no mask is no error.

    Raises:
        InputError: The spec, a keyword or the folder is wrong, or a key is missing.
        ProviderError: The model or function failed. Every reply before that is in the folder.
    """
    given = with_templates_read(given_keywords(locals(), RunSettings.model_fields))
    function = llm if callable(llm) else None
    if function is not None:
        given["llm"] = function_label(function)
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    with folders.claim(out, spec.name, resume, EVENTS_FILE) as folder:
        job = replace(_job(spec, seed, given, read_run(folder)), function=function)
        announce_keys([job.settings])
        try:
            synthesise(job, FolderLedger(folder, job.settings, on_event=on_event), device)
        finally:
            record = write_results(folder)
    assert record is not None
    summary, best = summarise(record), record.best
    if summary.stop in ("provider_failed", "refused"):
        how = (
            f"--resume --out {folder}" if function is None else f"resume=True, out={str(folder)!r}"
        )
        raise ProviderError(f"{summary.error}\nTo go on, add: {how}")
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
    """`given`, with a folder of templates replaced by the texts in it, as settings store them."""
    folder = given.get("templates")
    if isinstance(folder, str | Path):
        return {**given, "templates": read_templates(base / folder)}
    return dict(given)


def resolve_settings(given: Mapping[str, Any], inherited: RunSettings | None = None) -> RunSettings:
    """The settings `given`, over `inherited`, over the defaults, with today's price written in."""
    base = inherited.model_dump() if inherited else {"llm": default_llm()}
    settings = validated(RunSettings, {**base, **given})
    model = parse_model(settings.llm)
    if not model.is_live:
        return settings
    price = settings.price
    if price and "price" in given:
        price = price.model_copy(update={"source": "given"})
    elif model.is_served and (price is None or price.source in ("list", "namesake")):
        # A namesake's price stays with the run that has it, whose budget may rest on it.
        stored = price if price and price.source == "namesake" else None
        price = dearest_listed_price(model) or stored
    if price is None and settings.max_cost is not None:
        raise unknown_price(settings.llm, "--max-cost")
    return settings.model_copy(update={"price": price})


def unknown_price(llm: str, option: str) -> InputError:
    return InputError(
        f"{option} cannot be kept, since the price of {llm} is unknown; give it with "
        "--price INPUT,OUTPUT (dollars per million tokens), or limit tokens instead"
    )


def check_resumable(folder: str, earlier: RunSettings, now: RunSettings) -> None:
    """Refuse a change of model or method, which recorded replies would not fit."""
    was, named = parse_model(earlier.llm), parse_model(now.llm)
    changed = ["llm"] if (was.provider, was.name) != (named.provider, named.name) else []
    kept = [*Method.model_fields, "temperature", "effort", "extra_body"]
    changed += [name for name in kept if getattr(earlier, name) != getattr(now, name)]
    if changed:
        option, value = option_name(changed[0]), getattr(earlier, changed[0])
        if changed[0] in ("templates", "extra_body") and value:
            value = sorted(value) if changed[0] == "templates" else json.dumps(value)
        how = f"without {option}" if value in (None, {}) else f"with {option} {value}"
        raise InputError(
            f"{folder}: was started {how}; resume it with the same, or choose another --out"
        )


def stored_run(folder: str | Path) -> RunRecord:
    """The run to replay. Raises `InputError` if `folder` holds none with replies."""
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
