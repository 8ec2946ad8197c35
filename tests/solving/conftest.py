import json

import pytest

from tests.support.cli import masksynth
from tests.support.instance_files import write


@pytest.fixture
def solve(tmp_path):
    """Run `masksynth solve --json` on an instance, by default without improvement."""

    def run(instance, *options, time_limit=0):
        path = write(tmp_path, "instance.json", json.dumps(instance))
        return masksynth("solve", path, "--json", "--time-limit", time_limit, *options)

    return run


@pytest.fixture
def check(tmp_path):
    def run(instance, routes, *options):
        path = write(tmp_path, "instance.json", json.dumps(instance))
        solution = write(tmp_path, "routes.json", json.dumps(routes))
        return masksynth("check", path, solution, "--json", *options)

    return run
