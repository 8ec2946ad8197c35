"""The instances on which guides are scored, each with routes from the compiled search."""

import logging
from dataclasses import dataclass
from typing import Literal

import numpy as np

from masksynth._util.folders import cache_folder
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.sandbox.meter import SIZE
from masksynth.solving.search_reference import search_reference
from masksynth.specs import Spec
from urs_core.decoding.shortlist import Solution
from urs_core.improve.effort import Effort
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance

_log = logging.getLogger(__name__)

# Strategies see only the first. The second picks a run's result, and the third reports it.
Purpose = Literal["evolving", "choosing", "test"]


@dataclass(frozen=True)
class Sizes:
    customers: int = SIZE
    instances: int = 32  # for each purpose
    iterations: int = 6000  # of the search, for each instance
    starts: int = 16  # first moves, each under `views` mirror images
    views: int = 2
    tuning_starts: int = 4  # under one view
    tuning_trials: int = 40


SIZES = Sizes()


@dataclass(frozen=True)
class Sample:
    """Instances as tensors and as a checker reads them, with the search's solution of each."""

    batch: Instances
    instances: list[Instance]
    references: list[Solution]


def draw_sample(spec: Spec, seed: int, purpose: Purpose) -> Sample:
    """An instance for which the search finds no routes is left out."""
    own_seed = np.random.default_rng([seed % 2**63, *f"guide {purpose}".encode()]).integers(2**31)
    batch = spec.draw(SIZES.instances, SIZES.customers, int(own_seed))
    instances = [batch.to_dict(index) for index in range(len(batch))]
    effort, folder = Effort(iterations=SIZES.iterations), cache_folder() / "references"
    files = (InstanceFile(spec.source, spec.problem, each, False, None) for each in instances)
    found = [search_reference(file, spec, effort, folder, report=_log.warning) for file in files]
    kept = {index: each for index, each in enumerate(found) if each and each.objective > 0}
    if 4 * len(kept) < len(found):
        raise InputError(
            f"{spec.source}: the route search solved only {len(kept)} of {len(found)} instances "
            "with a cost above 0, so a guide has no reference to be scored against"
        )
    return Sample(batch.select([*kept]), [instances[index] for index in kept], [*kept.values()])
