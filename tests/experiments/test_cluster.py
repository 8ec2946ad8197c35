"""A real scheduler and two workers on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.cli import masksynth
from tests.support.llm_server import STALL
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

distributed = pytest.importorskip("distributed")

LOOPBACK = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path):
    """Its address, and its workers by key. Each has a key and a folder of its own."""
    processes = {}

    def start(name, module, *arguments):
        (tmp_path / name).mkdir()
        processes[name] = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *arguments],
            cwd=tmp_path / name,
            env=os.environ | {"OPENAI_API_KEY": name, "OMP_NUM_THREADS": "1"},
        )

    try:
        file = tmp_path / "scheduler.json"
        start("scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", file)
        for key in ("key-of-worker-1", "key-of-worker-2"):
            start(key, "dask_worker", "--scheduler-file", file, "--nthreads", "1", "--no-nanny")
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes["scheduler"].poll() is None
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"], processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_a_run_outlives_its_worker_and_no_reply_is_paid_for_twice(serve, cluster):
    address, workers = cluster

    def key_of(request):
        return request.headers["authorization"].removeprefix("Bearer ")

    def kill_the_asker(request):
        workers[key_of(request)].kill()
        return STALL

    # Workers work in other folders, so the checker reaches them as data or not at all.
    Path("rule.py").write_text(
        "def check(instance, routes):\n"
        "    return ['more than four stops' for route in routes if len(route) > 5]\n"
    )
    Path("short.yaml").write_text("base: cvrp\ndescription: Four stops at most.\nchecker: rule.py")
    server = serve(PROSE, kill_the_asker, RIGHT)

    options = "--spec", "short.yaml", "--seeds", 1, "--max-queries", 2, "--out", "out", "--json"
    options += "--key-variable", "OPENAI_API_KEY"
    result = masksynth("compare", "--llm", server.llm(), "--scheduler", address, *options)

    assert result.status == 0, result.stderr
    assert (result.json["queries"], result.json["input_tokens"]) == (2, 800)
    assert "more than four stops" in result.json["counterexample"]
    first, second, third = map(key_of, server.requests)
    assert first == second != third
    assert not [path for key in (first, third) for path in Path(key).rglob("*.json*")]
    assert "key-of-worker" not in "".join(p.read_text() for p in Path("out").rglob("*.json*"))
    with distributed.Client(address, set_as_default=False) as client:
        queues = client.run_on_scheduler(
            lambda dask_scheduler: list(dask_scheduler.extensions["queues"].queues)
        )
    assert queues == []  # the killed worker's too
