"""The instance that `run` routes to show its mask at work."""

import json
from pathlib import Path

from masksynth._util import folders
from masksynth.masks.runs import MASK_FILE, RunResult
from masksynth.solving.generating import as_files_hold_them
from masksynth.solving.result import Result
from masksynth.solving.solve import solve

EXAMPLE_FILE = "example.json"
EXAMPLE_CUSTOMERS = 20


def solve_example(result: RunResult, time_limit: float, device: str) -> tuple[Path, Result]:
    """Draw an instance into the run's folder, and route it under the accepted mask."""
    batch = result.spec.draw(1, EXAMPLE_CUSTOMERS, result.summary.seed)
    (instance,) = as_files_hold_them(result.spec, batch)
    path, mask = result.folder / EXAMPLE_FILE, result.folder / MASK_FILE
    folders.write_file(path, json.dumps(instance) + "\n")
    return path, solve(path, result.spec, mask=mask, time_limit=time_limit, device=device)
