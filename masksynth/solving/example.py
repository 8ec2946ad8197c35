"""The instance that `run` routes to show its mask at work."""

import json
from pathlib import Path

from masksynth._util import folders
from masksynth.masks.runs import MASK_FILE, RunResult
from masksynth.solving.result import Result
from masksynth.solving.solver import solve
from masksynth.specs.loading import spec_for
from urs_core.instances.kinds import without_infinities

EXAMPLE_FILE = "example.json"
EXAMPLE_CUSTOMERS = 20


def solve_example(result: RunResult, time_limit: float, device: str) -> tuple[Path, Result]:
    """Draw an instance into the run's folder, and route it under the accepted mask."""
    instance = result.spec.draw(1, EXAMPLE_CUSTOMERS, result.summary.seed).to_dict(0)
    if "coordinates" in instance and not result.spec.instances:
        del instance["distance_matrix"]  # it follows from them
    if not result.spec.problem.custom:  # else it must not be solved without the user's rule
        instance = {"variant": spec_for(result.spec.problem).name, **instance}
    path, mask = result.folder / EXAMPLE_FILE, result.folder / MASK_FILE
    folders.write_file(path, json.dumps(without_infinities(instance)) + "\n")
    return path, solve(path, result.spec, mask=mask, time_limit=time_limit, device=device)
