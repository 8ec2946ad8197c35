"""A run's log, `events.jsonl`: one JSON object a line, written as things happen."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from masksynth._util.folders import append_line
from masksynth.errors import InputError
from masksynth.evolution.settings import RunSettings
from masksynth.llm.budget import Refusal
from masksynth.llm.prices import CostSource, Usage

FORMAT_VERSION = 1
EVENTS_FILE = "events.jsonl"

Stop = (
    Literal["accepted", "exhausted", "refused", "provider_failed", "interrupted", "not_started"]
    | Refusal
)
Author = Literal["llm", "repair", "search", "tuning"]
_Verdict = TypeVar("_Verdict")


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True)

    time: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Start(_Event):
    """The start or resumption of a run. What was judged before is then judged and logged again."""

    event: Literal["start"] = "start"
    version: int = FORMAT_VERSION
    task: str = "mask"  # its kind; a log without one is from before there were others
    label: str
    spec: str
    spec_data: dict[str, Any]
    description: str
    seed: int
    settings: RunSettings
    versions: dict[str, str]


class Attempt(_Event):
    """A request that gave no reply. One that reached the model is charged."""

    event: Literal["attempt"] = "attempt"
    query: int
    error: str
    then: Literal["retried", "gave_up", "abandoned"]
    charged: Usage | None = None  # what the server reported, else the worst case
    cost_usd: float | None = None


class Reply(_Event):
    """A query: a request with its reply. It is paid for once, and never asked again."""

    event: Literal["reply"] = "reply"
    query: int
    operator: str
    prompt: str
    prompt_estimate: int
    reply_limit: int
    reply: str
    finish_reason: str | None
    usage: Usage | None
    cost_usd: float | None
    served_model: str | None
    seconds: float
    cost_source: CostSource | None = None
    by_function: bool = False  # a Python function gives no usage
    charged: Usage | None = None  # to budgets, in place of a usage that the server did not give
    refused: str | None = None  # the server's error, if it would not take the prompt

    @property
    def estimated_usage(self) -> Usage:
        """The reported usage, else an estimate from the text."""
        return self.usage or Usage.estimated(self.prompt, self.reply)


class Remark(_Event):
    """What became of a reply that gave no new candidate."""

    event: Literal["remark"] = "remark"
    query: int
    outcome: str
    detail: str


class Judged(_Event, Generic[_Verdict]):
    """A candidate with its verdict."""

    event: Literal["candidate"] = "candidate"
    number: int
    query: int | None  # the reply that it came from, if any
    queries_used: int  # replies that the strategy had by then
    found_by: Author
    operator: str
    parents: tuple[int, ...]
    idea: str
    code: str
    verdict: _Verdict


class End(_Event):
    """The end of a run, and its cause."""

    event: Literal["end"] = "end"
    stop: Stop
    error: str | None = None
    seconds: float


Event = Start | Attempt | Reply | Remark | Judged | End


@functools.cache
def event_reader(verdict_type: Any = Any) -> TypeAdapter[Event]:
    """Without their type, verdicts stay plain data."""
    event: Any = Start | Attempt | Reply | Remark | Judged[verdict_type] | End
    return TypeAdapter(Annotated[event, Field(discriminator="event")])


@dataclass
class RunRecord:
    """The contents of a log: all requests ever made, and the judging since the last start."""

    start: Start
    replies: list[Reply] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    candidates: list[Judged] = field(default_factory=list)
    end: End | None = None
    choice: str = "rank"  # the verdicts' sort key that picks the run's result

    @property
    def best(self) -> Judged | None:
        return max(self.candidates, key=attrgetter(f"verdict.{self.choice}"), default=None)

    def add(self, event: Event) -> None:
        match event:
            case Start():
                self.start, self.remarks, self.candidates, self.end = event, [], [], None
            case Reply():
                self.replies.append(event)
            case Attempt():
                self.attempts.append(event)
            case Remark():
                self.remarks.append(event)
            case Judged():
                self.candidates.append(event)
            case End():
                self.end = event


def read_run(folder: Path, verdict_type: Any = Any) -> RunRecord | None:
    """The run in `folder`, or None if nothing was logged there."""
    path = folder / EVENTS_FILE
    if not path.is_file():
        return None
    record = None
    for event, _ in _whole_events(path, verdict_type):
        if record is not None:
            record.add(event)
        elif isinstance(event, Start):
            record = RunRecord(event)
        else:
            raise InputError(f"{path}: line 1 is not the start of a run; restore the file")
    return record


def append(folder: Path, event: Event) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    paid_for = isinstance(event, Reply)
    append_line(folder / EVENTS_FILE, event.model_dump_json().encode(), durable=paid_for)


def drop_torn_line(folder: Path) -> None:
    """Leave the log ending in a whole line, whatever moment its writer was killed at."""
    path = folder / EVENTS_FILE
    if not path.is_file():
        return
    end = max((end for _, end in _whole_events(path)), default=0)
    with path.open("r+b") as log:
        log.truncate(end)
        log.seek(max(end - 1, 0))
        if log.read(1) not in (b"\n", b""):
            log.write(b"\n")


def _whole_events(path: Path, verdict_type: Any = Any) -> Iterator[tuple[Event, int]]:
    """Each event, and the offset at which its line ends. Only the last line may be torn."""
    offset, damaged = 0, None
    with path.open("rb") as log:
        for number, line in enumerate(log, 1):
            offset += len(line)
            if not line.strip():
                continue
            if damaged:
                raise InputError(f"{path}: line {damaged} is damaged; restore or delete that line")
            try:
                event = event_reader(verdict_type).validate_json(line)
            except ValidationError as failure:
                if failure.errors()[0]["type"] != "json_invalid":
                    raise _other_format(path, number) from None
                damaged = number
                continue
            if isinstance(event, Start) and event.version > FORMAT_VERSION:
                raise _other_format(path, number)
            yield event, offset


def _other_format(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}: line {line} is no event of format version {FORMAT_VERSION}; "
        "if a newer masksynth wrote it, upgrade"
    )
