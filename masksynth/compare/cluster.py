"""Runs on a Dask cluster. A worker gets plain data, and asks the coordinator for all else.

Each call on a worker's ledger is a message through the scheduler, answered once it is on disk.
When a worker dies, Dask starts its task again elsewhere, and the new one resumes from the log.
"""

import json
import threading
import time
import uuid
from dataclasses import asdict
from typing import Any

from masksynth.budget import Grant
from masksynth.errors import InputError, ProviderError
from masksynth.ledger import Ledger
from masksynth.proposers.base import Finished
from masksynth.records import EVENT, Event, Reply
from masksynth.settings import Settings
from masksynth.specs import Spec
from masksynth.synthesis import Job, synthesise

try:
    import distributed
except ImportError:
    raise InputError('--scheduler needs Dask; in a clone, run: pip install ".[dask]"') from None

CONNECT_SECONDS = 15
ANSWER_SECONDS = 120  # a worker that hears nothing for so long takes the coordinator for dead
_DISMISSED = json.dumps({"dismissed": True})


class Cluster:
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
        calls = distributed.Queue(name, client=self._client)
        future = self._client.submit(_work, _job_to_text(job), name, self._device, key=name)

        def hang_up() -> None:
            while not (future.done() or cancel.is_set()):
                time.sleep(0.1)
            calls.put("null")

        threading.Thread(target=hang_up, daemon=True).start()
        caller = answers = None
        while call := json.loads(calls.get()):
            if call["caller"] != caller and call["method"] == "open":
                caller, answers = call["caller"], self._queue(call["caller"])
            if answers and call["caller"] == caller:
                answers.put(json.dumps({"result": _serve(ledger, call)}))
            else:  # a worker that Dask has given up on may yet be alive
                self._queue(call["caller"]).put(_DISMISSED)
        if future.done():
            _raise_failure(future, job)
        elif answers:
            answers.put(_DISMISSED)
        future.cancel()

    def _queue(self, name: str) -> distributed.Queue:
        return distributed.Queue(name, client=self._client)


class RemoteLedger:
    def __init__(self, name: str) -> None:
        client = distributed.get_client()
        self._caller = f"{name}-{uuid.uuid4().hex}"
        self._calls = distributed.Queue(name, client=client)
        self._answers = distributed.Queue(self._caller, client=client)
        self._one_at_a_time = threading.Lock()
        self.dismissed = threading.Event()

    def open(self) -> list[Reply]:
        return [Reply.model_validate(reply) for reply in self._call("open")]

    def reserve(self, query: int, prompt_tokens: int, reply_tokens: int) -> Grant:
        return Grant(**self._call("reserve", query, prompt_tokens, reply_tokens))

    def record(self, event: Event) -> None:
        self._call("record", event.model_dump_json())

    def _call(self, method: str, *arguments: object) -> Any:
        with self._one_at_a_time:
            if not self.dismissed.is_set():
                call = {"caller": self._caller, "method": method, "arguments": arguments}
                self._calls.put(json.dumps(call))
                try:
                    answer = json.loads(self._answers.get(timeout=ANSWER_SECONDS))
                except TimeoutError:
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
    ledger.record(EVENT.validate_json(*call["arguments"]))
    return None


def _raise_failure(future: distributed.Future, job: Job) -> None:
    try:
        future.result()
    except distributed.KilledWorker:
        raise ProviderError(
            f"every Dask worker that took {job.label} on {job.spec.name} died; "
            "see their logs, then go on with --resume"
        ) from None


def _work(job: str, name: str, device: str) -> None:
    ledger = RemoteLedger(name)
    try:
        synthesise(_job_from_text(job), ledger, device, ledger.dismissed)
    except Finished:
        return  # dismissed: the coordinator has stopped, or another worker has the run


def _job_to_text(job: Job) -> str:
    replay = [reply.model_dump(mode="json") for reply in job.replay]
    settings = job.settings.model_dump(mode="json")
    return json.dumps([job.label, job.spec.to_data(), job.seed, settings, replay])


def _job_from_text(text: str) -> Job:
    label, spec, seed, settings, replay = json.loads(text)
    replies = tuple(map(Reply.model_validate, replay))
    return Job(label, Spec.from_data(spec), seed, Settings.model_validate(settings), replies)
