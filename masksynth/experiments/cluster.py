"""Runs on a Dask cluster. A worker gets plain data, and asks the coordinator for all else.

Each call on a worker's ledger is a message through the scheduler, answered once it is on disk.
When a worker dies, Dask starts its task again elsewhere, and the new one resumes from the log.
"""

import json
import threading
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from typing import Any

from masksynth.errors import InputError, MissingExtraError, ProviderError
from masksynth.evolution.ledger import Ledger
from masksynth.evolution.log import Event, Reply, event_reader
from masksynth.evolution.queries import Finished
from masksynth.evolution.runs import Job, carry_out
from masksynth.evolution.settings import RunSettings
from masksynth.experiments.task_kinds import task_of_kind
from masksynth.llm.budget import Grant
from masksynth.masks.task import SharedLabels
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec

try:
    import distributed
except ImportError:
    raise MissingExtraError(
        "--scheduler needs the extra masksynth[dask]: pip install distributed"
    ) from None

CONNECT_SECONDS = 15
HEARTBEAT_SECONDS = 2
ANSWER_SECONDS = 30  # a worker that hears nothing for so long takes the coordinator for dead
_CONNECTION_LOST = (distributed.comm.CommClosedError, CancelledError)
_QUEUE_GONE = (KeyError, *_CONNECTION_LOST)  # the scheduler's answer for a closed queue
_DISMISSED = json.dumps({"dismissed": True})


class Cluster:
    """The coordinator's connection to a Dask scheduler."""

    def __init__(self, address: str, device: str) -> None:
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as failure:
            raise InputError(f"--scheduler: no Dask scheduler at {address}: {failure}") from None
        self._device = device

    @property
    def threads(self) -> int:
        return sum(self._client.nthreads().values())

    def close(self) -> None:
        self._client.close()

    def execute(self, job: Job, ledger: Ledger, cancel: threading.Event) -> None:
        """Run `job` on some worker, and serve its calls on `ledger` until it ends."""
        name = f"masksynth-{uuid.uuid4().hex}"
        try:
            with ExitStack() as queues:
                calls = self._queue(name, queues)
                future = self._client.submit(_work, _job_to_text(job), name, self._device, key=name)
                threading.Thread(target=_hang_up, args=(calls, future, cancel), daemon=True).start()
                self._answer(calls, ledger, queues)
            if future.done():
                future.result()  # raises what the worker raised
            future.cancel()
        except distributed.KilledWorker:
            raise ProviderError(
                f"every Dask worker that took {job.label} on {job.task.name} died; "
                "see their logs, then go on with --resume"
            ) from None
        except _CONNECTION_LOST:
            raise ProviderError("the Dask scheduler is gone; go on with --resume") from None

    def _answer(self, calls: distributed.Queue, ledger: Ledger, queues: ExitStack) -> None:
        """Serve the worker that last opened the ledger. One that Dask gave up on may yet call."""
        answers: dict[str, distributed.Queue] = {}
        while call := json.loads(calls.get()):
            caller = call["caller"]
            if call["method"] == "open":
                answers[caller] = self._queue(caller, queues)
            is_current = caller == next(reversed(answers))
            result = json.dumps({"result": _serve(ledger, call)}) if is_current else _DISMISSED
            answers[caller].put(result)
        for queue in answers.values():
            queue.put(_DISMISSED)

    def _queue(self, name: str, queues: ExitStack) -> distributed.Queue:
        return queues.enter_context(closing(distributed.Queue(name, client=self._client)))


class RemoteLedger:
    """A worker's ledger, which passes every call to the coordinator.

    The scheduler drops a queue once all who opened it have closed it, and a killed worker closes
    nothing. So a worker closes its queues as soon as the coordinator holds them, and uses them on.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._caller = f"{name}-{uuid.uuid4().hex}"
        self._one_at_a_time = threading.Lock()
        self.dismissed = threading.Event()

    def open(self) -> list[Reply]:
        client = distributed.get_client()
        self._calls = distributed.Queue(self._name, client=client)
        self._answers = distributed.Queue(self._caller, client=client)
        with closing(self._calls), closing(self._answers):
            replies = [Reply.model_validate(reply) for reply in self._call("open")]
        threading.Thread(target=self._beat, daemon=True).start()
        return replies

    def reserve(
        self, query: int, prompt_tokens: int, reply_tokens: int, may_shorten: bool = True
    ) -> Grant:
        return Grant(**self._call("reserve", query, prompt_tokens, reply_tokens, may_shorten))

    def record(self, event: Event) -> None:
        self._call("record", event.model_dump_json())

    def _beat(self) -> None:
        """Keep calling, so that a run that waits on a slow model still hears of a Ctrl-C."""
        with suppress(Finished):
            while not self.dismissed.wait(HEARTBEAT_SECONDS):
                self._call("heartbeat")

    def _call(self, method: str, *arguments: object) -> Any:
        with self._one_at_a_time:
            if not self.dismissed.is_set():
                call = {"caller": self._caller, "method": method, "arguments": arguments}
                try:
                    self._calls.put(json.dumps(call))
                    answer = json.loads(self._answers.get(timeout=ANSWER_SECONDS))
                except (TimeoutError, *_QUEUE_GONE):
                    answer = {}
                if "result" in answer:
                    return answer["result"]
                self.dismissed.set()
        raise Finished("interrupted")


def _serve(ledger: Ledger, call: dict[str, Any]) -> object:
    if call["method"] == "open":
        return [reply.model_dump(mode="json") for reply in ledger.open()]
    if call["method"] == "reserve":
        return asdict(ledger.reserve(*call["arguments"]))
    if call["method"] == "record":
        ledger.record(event_reader().validate_json(*call["arguments"]))
    return None


def _hang_up(calls: distributed.Queue, future: distributed.Future, cancel: threading.Event) -> None:
    while not (future.done() or cancel.is_set()):
        time.sleep(0.1)
    with suppress(*_QUEUE_GONE):  # then the thread that reads the calls has been woken too
        calls.put("null")


def _work(job: str, name: str, device: str) -> None:
    if missing := Sandbox().missing:
        distributed.warn(f"The sandbox is weaker on a worker: {'; '.join(missing)}")
    ledger = RemoteLedger(name)
    try:
        carry_out(_job_from_text(job, device), ledger, ledger.dismissed)
    except Finished:
        return  # dismissed: the coordinator has stopped, or another worker has the run
    finally:
        ledger.dismissed.set()


def _job_to_text(job: Job) -> str:
    replay = [reply.model_dump(mode="json") for reply in job.replay]
    settings = job.settings.model_dump(mode="json")
    return json.dumps(
        [job.label, job.task.results.kind, job.task.to_data(), job.seed, settings, replay]
    )


def _job_from_text(text: str, device: str) -> Job:
    label, kind, spec, seed, settings, replay = json.loads(text)
    replies = tuple(map(Reply.model_validate, replay))
    return Job(
        label,
        task_of_kind(kind)(Spec.from_data(spec), device, SharedLabels()),
        seed,
        RunSettings.model_validate(settings),
        replies,
        is_compared=True,
    )
