"""What follows from a log: a run's files, its report, and its outcome in words.

A report is one HTML file with no script, and nothing to fetch. Every value in it is escaped.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar

from jinja2 import Environment
from markupsafe import Markup
from pydantic import BaseModel

from masksynth._util import folders
from masksynth._util.pages import page_templates
from masksynth._util.text import counted, percent, printable
from masksynth.errors import InputError
from masksynth.evolution import charts
from masksynth.evolution.log import EVENTS_FILE, Judged, Remark, RunRecord, Stop, read_run
from masksynth.evolution.summary import Summary
from masksynth.llm.prices import CostSource, dollars

SummaryT = TypeVar("SummaryT", bound=Summary)

REPORT_FILE, SUMMARY_FILE = "report.html", "summary.json"
STOP_IN_WORDS: dict[Stop, str] = {
    "accepted": "a candidate was accepted",
    "max_queries": "the budget of queries is spent",
    "max_tokens": "the budget of tokens cannot cover another query",
    "max_cost": "the budget of dollars cannot cover another query",
    "total_budget": "the comparison's budget cannot cover another query",
    "exhausted": "nothing was left to try",
    "refused": "the server refused one query after another",
    "provider_failed": "the provider failed",
    "interrupted": "the run was interrupted",
    "not_started": "the run was not started",
}
_COST_SOURCES: dict[CostSource, str] = {
    "stated": "the cost that the server stated in its replies",
    "given": "the price given with --price",
    "list": "the list price in genai-prices",
    "namesake": "the list price in genai-prices of the hosted model of the same name, which this "
    "server may not charge (--price sets another)",
    "free": "no price, since no model is asked",
    "unrecorded": "a price whose source was not recorded",
    "worst_case": "for an attempt that timed out or broke off, its reported tokens or worst case",
}


@dataclass(frozen=True)
class Results(Generic[SummaryT]):
    """Reads and writes the run folders of one kind of task. It needs no problem to do so."""

    kind: str  # what is written, in a word. The accepted code goes to KIND.py
    verdict_type: type[BaseModel]
    summary_type: type[SummaryT]
    page: str = "run"  # in `templates/reports`; a task's own extends this one
    page_values: Mapping[str, object] = field(default_factory=dict)
    choice: str = "rank"  # or another key of the verdicts, which strategies never see

    def read(self, folder: Path) -> RunRecord | None:
        """The run in `folder`, or None if nothing was logged there."""
        record = read_run(folder)
        if record and record.start.task != self.kind:
            raise InputError(
                f"{folder}: holds the run for a {record.start.task}, not a {self.kind}; "
                "choose another --out"
            )
        record = read_run(folder, self.verdict_type)
        return record and replace(record, choice=self.choice)

    def write(self, folder: Path) -> RunRecord | None:
        """Write the files that follow from the log in `folder`, if there is one."""
        record = self.read(folder)
        if record is None:
            return None
        code = folder / f"{self.kind}.py"
        if record.best and record.best.verdict.accepted:
            folders.write_file(code, record.best.code)
        else:
            code.unlink(missing_ok=True)
        summary = self.summary_type.of(record)
        folders.write_file(folder / SUMMARY_FILE, summary.model_dump_json(indent=2) + "\n")
        # Charts take time, and resuming a comparison comes here for every finished run.
        if _changed_at(folder / REPORT_FILE) <= _changed_at(folder / EVENTS_FILE):
            self.write_report(folder, record)
        return record

    def write_report(self, folder: Path, record: RunRecord) -> Path:
        judged_after: dict[int, list[Judged]] = defaultdict(list)  # by the replies so far
        for judged in record.candidates:
            judged_after[judged.queries_used].append(judged)
        remarks: dict[int, list[Remark]] = defaultdict(list)
        for remark in record.remarks:
            remarks[remark.query].append(remark)
        summary = self.summary_type.of(record)
        return write_page(
            folder,
            self.page,
            record=record,
            summary=summary,
            ending=STOP_IN_WORDS[summary.stop],
            cost_sources=cost_sources_in_words(summary.cost_sources),
            judged_after=judged_after,
            remarks=remarks,
            charts=charts,
            **self.page_values,
        )


def write_page(folder: Path, template: str, **values: object) -> Path:
    path = folder / REPORT_FILE
    folders.write_file(path, _environment().get_template(f"{template}.html.j2").render(values))
    return path


def cost_sources_in_words(sources: Iterable[CostSource]) -> str:
    return "; ".join(_COST_SOURCES[source] for source in sorted(set(sources)))


def spend_in_words(run: Summary) -> str:
    tokens = "tokens unknown"
    if run.tokens is not None:
        tokens = f"{run.input_tokens:,} input and {run.output_tokens:,} output tokens"
    elif run.estimated_tokens is not None:
        tokens += f" (an estimated {run.estimated_tokens:,})"
    if run.charged_attempts:
        attempts = counted(run.charged_attempts, "attempt")
        tokens += f", {run.attempt_tokens:,} charged for {attempts} without a reply"
    cost = "cost unknown" if run.cost_usd is None else dollars(run.cost_usd)
    return f"{counted(run.queries, 'query', 'queries')}, {tokens}, {cost}, {run.seconds:.1f} s"


def _changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.is_file() else 0


@functools.cache
def _environment() -> Environment:
    environment = page_templates().overlay(finalize=_shown)
    environment.filters.update(
        dollars=dollars,
        number=lambda value: "unknown" if value is None else f"{value:,.0f}",
        percent=percent,
    )
    return environment


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
