"""`masksynth.run`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from masksynth.evolution.keywords import RunKeywords, with_keywords
from masksynth.evolution.log import Event
from masksynth.evolution.runs import run_task
from masksynth.masks import cache
from masksynth.masks.judge import Verdict
from masksynth.masks.results import MaskSummary
from masksynth.masks.task import MaskTask
from masksynth.specs import Spec, load_spec

MASK_FILE = f"{MaskTask.results.kind}.py"


@dataclass(frozen=True)
class RunResult:
    """What `run` returns. `code` and `verdict` are the accepted mask's, else the best attempt's."""

    spec: Spec
    summary: MaskSummary
    folder: Path
    code: str | None
    verdict: Verdict | None


@with_keywords
def run(
    spec: str | Path | Spec,
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    on_event: Callable[[Event], None] | None = None,
    **settings: Unpack[RunKeywords],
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
        strategy: How a model is asked: `eoh`, `refine`, `sample`, `reflect` or `rules` [`eoh`].
        prompt: `guided` states each rule move by move over ready-made quantities. `plain` gives
            the problem in prose and raw data, as the URS paper does [`guided`].
        evolve: Go on after the first accepted best-effort mask until the budget ends [False].
        score: What ranks sound best-effort masks: the dead ends of a `random` policy, or the
            validity rate of `urs` [`random`].
        repair: Mend near misses by small edits, without a query [True].
        work: For guides only: the units of work that a step may take [500].
        tuning: For guides only: tune their `PARAMETERS`, without a query [True].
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
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    folder, record = run_task(
        MaskTask(spec, device), settings, seed=seed, out=out, resume=resume, on_event=on_event
    )
    summary, best = MaskSummary.of(record), record.best
    if best and best.verdict.accepted:
        cache.store(spec, best.code, best.verdict, best.found_by)
    return RunResult(
        spec, summary, folder, best.code if best else None, best.verdict if best else None
    )
