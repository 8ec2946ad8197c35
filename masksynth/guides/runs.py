"""`masksynth.guide`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from masksynth._util import folders
from masksynth.errors import NoMaskError
from masksynth.evolution.keywords import RunKeywords, with_keywords
from masksynth.evolution.log import EVENTS_FILE, Event, RunRecord
from masksynth.evolution.runs import run_task
from masksynth.formats.text import read_text
from masksynth.guides.keeping import keep_if_best
from masksynth.guides.results import GuideSummary, mask_of
from masksynth.guides.task import GuideTask
from masksynth.guides.verdict import GuideVerdict
from masksynth.llm.names import REPLAY, default_llm, parse_model
from masksynth.masks import cache
from masksynth.masks.accepted import cached_mask, mask_for, require_accepted
from masksynth.masks.runs import MASK_FILE
from masksynth.specs import Spec, load_spec


@dataclass(frozen=True)
class GuideResult:
    """What `guide` returns. `code` and `verdict` are the chosen guide's or the best attempt's."""

    spec: Spec
    summary: GuideSummary
    folder: Path
    code: str | None
    verdict: GuideVerdict | None
    mask: str | None
    cached: bool  # False if it does not help, or `solve` has a better one


@with_keywords
def guide(
    spec: str | Path | Spec,
    *,
    mask: str | Path | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    device: str = "auto",
    on_event: Callable[[Event], None] | None = None,
    **settings: Unpack[RunKeywords],
) -> GuideResult:
    """Evolve a guide for `spec` until the budget ends, and cache it if it helps.

    It takes the settings of `masksynth.run`. These are its own, or have other defaults:

    Args:
        spec: A variant's name, or the path of a spec.
        mask: A file with the mask, which is judged first [the cache's, else search's, else the
            model's on this run's budget].
        llm: As for `run`. `search` tunes a weighted sum of the arguments.
        work: The units of work that a step may take [500].
        tuning: Tune the `PARAMETERS` of the best guides, without a query [True].
        strategy: `refine`, `eoh`, `sample` or `reflect` [`refine`].
        max_queries: The budget of queries [12].

    Returns:
        The guide with its summary. A run that finds none, or no mask, is no error.

    Raises:
        InputError: The spec, the mask, a keyword or the folder is wrong, or a key is missing.
        ProviderError: The model or function failed. Every reply before that is in the folder.
    """
    spec = load_spec(spec)
    earlier = _earlier_run(spec, out, resume, settings.get("llm"))
    task = GuideTask(spec, device, mask=_first_mask(spec, mask, earlier), may_search=False)
    folder, record = run_task(task, settings, seed=seed, out=out, resume=resume, on_event=on_event)
    summary, best, cached = GuideSummary.of(record), record.best, False
    if task.mask:
        folders.write_file(folder / MASK_FILE, task.mask)
    if task.mask and task.mask_verdict and not cached_mask(spec, True):
        cache.store(spec, task.mask, task.mask_verdict, "llm")
    if best and best.verdict.accepted:
        provenance = f"{summary.llm}, {summary.strategy}, {summary.queries} queries"
        cached = keep_if_best(task.scorer, best.code, best.verdict.choosing_gap, provenance)
    code, verdict = (best.code, best.verdict) if best else (None, None)
    return GuideResult(spec, summary, folder, code, verdict, task.mask, cached)


def _earlier_run(spec: Spec, out: str | Path | None, resume: bool, llm: object) -> RunRecord | None:
    """The run whose replies will be read again."""
    if resume:
        folder = Path(out) if out else folders.latest(spec.name, EVENTS_FILE)
        if record := GuideTask.results.read(folder):
            return record
    name = llm or default_llm()
    if isinstance(name, str) and (model := parse_model(name)).provider == REPLAY:
        return GuideTask.results.read(Path(model.name))
    return None


def _first_mask(spec: Spec, file: str | Path | None, earlier: RunRecord | None) -> str | None:
    """Recorded replies fit only if the mask comes as it did, whatever the cache holds by now."""
    if earlier and (earlier.replies or earlier.candidates):
        if not (code := earlier.start.spec_data.get("mask")):
            if not file or read_text(file) == mask_of(earlier):
                return None
        elif not file:
            _judge_and_keep(spec, code, "the stored run's mask")
            return code
    if file:
        _judge_and_keep(spec, code := read_text(file), str(file))
        return code
    try:
        return cached_mask(spec, True) or mask_for(spec)
    except NoMaskError:
        return None


def _judge_and_keep(spec: Spec, code: str, name: str) -> None:
    """Without a cached mask, `solve` could not use the guide."""
    if (verdict := require_accepted(spec, code, name)) and not cached_mask(spec, True):
        cache.store(spec, code, verdict, "user")
