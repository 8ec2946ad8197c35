"""Test sets: a spec's seeded draws, as the objects that instance files hold."""

import json
import logging
from collections.abc import Iterator
from numbers import Integral
from pathlib import Path

import numpy as np
import torch

from masksynth._util.folders import slug, write_file
from masksynth._util.output_files import require_writable
from masksynth.errors import InputError
from masksynth.formats import distances
from masksynth.formats.lines import MAX_NODES
from masksynth.specs import Spec, load_spec, spec_for
from urs_core.constraints.visits import plane_distances
from urs_core.instances.batch import Instances
from urs_core.instances.kinds import without_infinities
from urs_core.instances.plain import Instance

MOST_INSTANCES = 1_000_000
_ARCS_IN_A_BATCH = 2**24  # decides which instances a seed gives, so it must not change
_log = logging.getLogger(__name__)


def generate(
    spec: str | Path | Spec,
    count: int = 100,
    customers: int = 50,
    seed: int = 0,
    *,
    out: str | Path | None = None,
) -> list[Instance]:
    """Draw instances of a spec, as dicts that `solve`, `check` and `load_mask` read.

    Args:
        spec: A YAML spec or a variant name.
        count: How many instances.
        customers: How many each has. Pairs round it up, and a spec's listed instances cap it.
        seed: The same arguments give the same instances.
        out: A new or empty folder, which gets a JSON file for each.

    Raises:
        InputError: The spec cannot be read or drawn from, or `out` cannot be used.
    """
    return list(each_instance(load_spec(spec), count, customers, seed, out))


def each_instance(
    spec: Spec, count: int, customers: int, seed: int, out: str | Path | None = None
) -> Iterator[Instance]:
    """As `generate`, without holding them all."""
    count = whole_number("count", count, 1, MOST_INSTANCES)
    customers, seed = checked_customers(spec, customers), whole_number("seed", seed, 0, 2**63 - 1)
    if out is not None and Path(out).is_dir() and any(Path(out).glob("[!.]*")):
        raise InputError(f"{out}: is not empty, and nothing is overwritten; choose another folder")
    number = 0
    for batch in draw_batches(spec, count, customers, seed):
        if not number and batch.customers != customers:
            why = "come in pairs" if batch.customers > customers else "are all that the spec lists"
            _log.warning("each instance has %d customers, since they %s", batch.customers, why)
        if not number and out is not None:
            require_writable(Path(out))
        for instance in as_files_hold_them(spec, batch):
            if out is not None:
                name = f"{slug(spec.name)}-{number:0{len(str(count - 1))}}.json"
                write_file(Path(out) / name, json.dumps(instance) + "\n")
            number += 1
            yield instance


def draw_batches(spec: Spec, count: int, customers: int, seed: int) -> Iterator[Instances]:
    """`count` draws, in batches whose matrices fit in memory."""
    size, rng = max(_ARCS_IN_A_BATCH // customers**2, 1), np.random.default_rng(seed)
    for first in range(0, count, size):
        yield spec.draw(min(size, count - first), customers, seed)
        seed = int(rng.integers(2**62))


def checked_customers(spec: Spec, customers: int) -> int:
    depots = spec.problem.depots
    most = MAX_NODES - depots
    most -= most % spec.problem.request_size
    return whole_number("customers", customers, 1 if depots else 2, most)


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} is {value!r}; give a whole number from {least} to {most:,}")
    return int(value)


def is_euclidean(batch: Instances) -> bool:
    """Whether the distances are those between the coordinates."""
    return "coordinates" in batch and torch.allclose(
        plane_distances(batch["coordinates"]), batch["distance_matrix"], rtol=1e-12, atol=0
    )


def as_files_hold_them(spec: Spec, batch: Instances) -> Iterator[Instance]:
    # Without a variant, an instance cannot be solved without the spec, whose rule it needs.
    built_in = not (spec.problem.custom or spec.problem.attributes or spec.cost)
    name = spec_for(spec.problem).name
    label = {"variant": name} if built_in and "+" not in name else {}
    euclidean = is_euclidean(batch)
    for index in range(len(batch)):
        instance = batch.to_dict(index)
        if euclidean and not distances.look_like_degrees(instance["coordinates"]):
            del instance["distance_matrix"]
        yield without_infinities(label | instance)
