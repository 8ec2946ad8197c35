"""Fixtures for tests that make runs. A module asks for `quick` in its `pytestmark`."""

import json
import signal
import threading

import pytest

from masksynth.evolution import queries
from masksynth.masks import task
from masksynth.masks.judge import Judge
from masksynth.sandbox import Sandbox
from tests.support.cli import masksynth
from tests.support.llm_server import STALL, LlmServer


@pytest.fixture(scope="session")
def remembering_judge():
    """The real judge, asked once per spec and candidate: these tests are about all around it."""
    judges, verdicts, lock = {}, {}, threading.Lock()

    class RememberingJudge:
        def __init__(self, spec, sandbox, seed, device, urs_score, store=None):
            self.key = spec.fingerprint, urs_score
            self.real = judges.setdefault(self.key, Judge(spec, Sandbox(), urs_score=urs_score))
            self.labelled = self.real.labelled

        def diagnose(self):
            with lock:
                self.real.diagnose()

        def judge(self, code):
            with lock:
                if (self.key, code) not in verdicts:
                    verdicts[self.key, code] = self.real.judge(code)
            return verdicts[self.key, code]

    return RememberingJudge


@pytest.fixture
def quick(monkeypatch, tmp_path, remembering_judge):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(task, "Judge", remembering_judge)
    monkeypatch.setattr(queries, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(queries, "GRACE", 0.2)


@pytest.fixture
def serve():
    servers = []

    def start(*steps):
        servers.append(LlmServer(*steps).__enter__())
        return servers[-1]

    yield start
    for server in servers:
        server.__exit__()


@pytest.fixture
def ctrl_c():
    """A server's step: press Ctrl-C while this request hangs."""

    def step(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return STALL

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield step
    signal.signal(signal.SIGINT, before)


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def run():
    """`masksynth run cvrp` into ./out, without repair."""

    def call(llm, *options, out="out"):
        return masksynth(
            "run", "cvrp", "--llm", llm, "--no-repair", "--json", "--out", out, *options
        )

    return call


@pytest.fixture
def logged(tmp_path):
    def read(kind, folder="out"):
        lines = (tmp_path / folder / "events.jsonl").read_text().splitlines()
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    return read
