"""The public functions in a forked pool, after the parent has used torch's threads."""

import os
import signal
import subprocess
import sys

import pytest

POOL = """
import multiprocessing, sys, torch, masksynth
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

torch.set_num_threads(2)
DAY = {"variant": "cvrp"} | generate(variant("cvrp"), 1, 60, 0).to_dict(0)
MASK = "def mask_illegal_nodes(visited):\\n    return ~visited\\n"

def work(folder):
    routes = masksynth.solve(DAY, time_limit=0, threads=2).routes
    assert masksynth.check(DAY, routes).feasible
    assert masksynth.solve(DAY, iterations=50, threads=2).feasible
    assert masksynth.pareto_front(DAY, time_limit=0, weights=3, threads=2).members
    assert not masksynth.verify("cvrp", MASK).accepted
    sizes = {"batch": 2, "early_customers": [9, 9], "customers": [9, 9]}
    assert masksynth.train(folder, changes=sizes, specs="cvrp", steps=1).exists()

work(sys.argv[1] + "/parent")
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.map(work, [sys.argv[1] + "/child"])
assert torch.get_num_threads() == 2
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_pool_does_what_its_parent_did(tmp_path):
    with subprocess.Popen([sys.executable, "-c", POOL, tmp_path], start_new_session=True) as script:
        try:
            assert script.wait(timeout=300) == 0
        except subprocess.TimeoutExpired:
            os.killpg(script.pid, signal.SIGKILL)
            raise
