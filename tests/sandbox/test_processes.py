"""The second layer, and that no process outlives its use."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import torch

from masksynth.masks.judge import verify
from masksynth.sandbox import CandidateError, Limits, Sandbox, launcher
from masksynth.specs import load_spec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

ENDLESS = "while True: pass"
PATIENT = Limits(call_seconds=600, total_seconds=600)


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(child) for path in lists for child in path.read_text().split()}


def workers():
    return children(launcher._running_server().process.pid)


def load_with_pid(box, bench, body=""):
    before = workers()
    mask = box.load(bench.code(body), bench.problem)
    (pid,) = workers() - before
    return mask, pid


def wait_until_gone(*pids):
    def running(pid):
        try:
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return False

    deadline = time.monotonic() + 60
    while any(map(running, pids)):
        assert time.monotonic() < deadline, "a process was left behind"
        time.sleep(0.02)


def test_a_dying_worker_fails_its_candidate_only(box, bench):
    other = box.load(bench.code(), bench.problem)
    mask, pid = load_with_pid(box, bench)
    os.kill(pid, signal.SIGSEGV)
    for _ in range(2):
        with pytest.raises(CandidateError, match=r"died \(Segmentation fault\)"):
            mask.at_prefixes(*bench.group)
    assert torch.equal(other.at_prefixes(*bench.group), bench.right)


def test_a_stalled_worker_meets_the_wall_clock(box, bench, monkeypatch):
    mask, pid = load_with_pid(box, bench)
    monkeypatch.setattr(Limits, "wall_seconds", lambda self, cells: 0.1)
    os.kill(pid, signal.SIGSTOP)
    with pytest.raises(CandidateError) as caught:
        mask.at_prefixes(*bench.group)
    assert caught.value.verdict == "timeout"
    wait_until_gone(pid)


def test_waiting_for_the_cpu_is_not_a_timeout(bench):
    with Sandbox(Limits(call_seconds=0.3)) as box:
        mask, pid = load_with_pid(box, bench)
        os.kill(pid, signal.SIGSTOP)
        threading.Timer(0.6, os.kill, (pid, signal.SIGCONT)).start()
        assert torch.equal(mask.at_prefixes(*bench.group), bench.right)


def test_closing_from_another_thread_ends_a_hung_candidate(bench):
    box = Sandbox(PATIENT)
    mask, pid = load_with_pid(box, bench, ENDLESS)
    threading.Timer(0.1, box.close).start()
    with pytest.raises(CandidateError, match="was stopped"):
        mask.at_prefixes(*bench.group)
    wait_until_gone(pid)


def test_a_dropped_mask_takes_its_worker_along(box, bench):
    mask, pid = load_with_pid(box, bench)
    del mask
    wait_until_gone(pid)


def test_a_worker_holds_only_its_channel(box, bench):
    _other = box.load(bench.code(), bench.problem)
    _mask, pid = load_with_pid(box, bench)
    targets = [str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()]
    assert [target.split(":")[0] for target in targets if target != os.devnull] == ["socket"]


def test_nothing_outlives_a_killed_parent_or_sees_its_keys(bench):
    script = f"""
from masksynth.sandbox import preload
preload()
from masksynth.sandbox import Limits, Sandbox
from urs_core.problem.variants import variant
mask = Sandbox({PATIENT}).load({bench.code(ENDLESS)!r}, variant("cvrp"))
import torch
from urs_core.problem.generate import generate
group = generate(variant("cvrp"), 1, 5, 0), torch.tensor([0]), torch.tensor([[0]])
print(flush=True)
mask.at_prefixes(*group)
"""
    environment = {**os.environ, "SOME_API_KEY": "not-for-candidates"}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
        try:
            parent.stdout.readline()
            (server,) = children(parent.pid)
            (worker,) = children(server)
            assert b"not-for-candidates" not in Path(f"/proc/{worker}/environ").read_bytes()
            time.sleep(0.1)
        finally:
            parent.kill()
    wait_until_gone(server, worker)


def test_the_system_refuses_what_the_first_layer_might_miss(box, tmp_path):
    if box.missing:
        pytest.skip(f"this kernel lacks {box.missing}")
    (tmp_path / "secret").write_text("secret")
    script = """
import json, os, socket
from masksynth.sandbox.confinement import confine
confine(1 << 28)
attempts = {
    "read": lambda: open("secret"),
    "write": lambda: open("written", "w"),
    "remove": lambda: os.remove("secret"),
    "socket": socket.socket,
    "fork": lambda: os.fork() or os._exit(0),
    "signal": lambda: os.kill(os.getpid(), 0),
    "environment": lambda: os.environ["PATH"],
    "memory": lambda: bytearray(1 << 29),
    "arithmetic": lambda: 1 + 1,
}
worked = []
for name, attempt in attempts.items():
    try:
        attempt()
        worked.append(name)
    except (PermissionError, KeyError, MemoryError):
        pass
print(json.dumps(worked))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert json.loads(done.stdout) == ["arithmetic"]
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]


def test_a_users_checker_works_in_a_spawned_daemonic_process(bench, tmp_path):
    (tmp_path / "spec.yaml").write_text(
        "base: cvrp\ndescription: Two stops at most.\nchecker: two.py"
    )
    (tmp_path / "two.py").write_text(
        "def check(instance, routes): return ['a third stop' for r in routes if len(r) > 3]"
    )
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        verdict = pool.apply(verify, (load_spec(tmp_path / "spec.yaml"), bench.code()))
    assert verdict.verdict == "invalid"
    assert "a third stop" in verdict.counterexample
