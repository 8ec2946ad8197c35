"""Instances of real size that users have and generators do not draw."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from masksynth.errors import InputError
from masksynth.specs import changes
from masksynth.specs.changes import Change
from masksynth.specs.spec import Spec
from masksynth.specs.ties import is_exact, nudged, values_in
from urs_core.instances.batch import Instances

_FURTHER_CHANGES = 0.12  # the chance of each, on top of the one that an instance is there for
_UNEVEN = 0.4  # real loads mostly are
_PLACES = re.compile("coordinates|distance_matrix|duration_matrix")
_TRIES = 4  # since a change may put a customer out of reach


def unusual_draws(
    spec: Spec, customers: int, seed: int, each: int, free_units: Collection[str]
) -> Instances:
    return varied(spec, _bases(spec, customers, seed), seed, each, free_units)


def varied(
    spec: Spec, drawn: Instances, seed: int, each: int, free_units: Collection[str]
) -> Instances:
    """Up to `each` instances for every change, and as many that are left as they were drawn.

    `free_units` are those whose scale the checkers do not care about.
    """
    rng = np.random.default_rng([seed, drawn.customers])
    possible = [*_changes(spec, drawn), *_other_units(spec, free_units)]
    kept = [drawn.select(slice(each))]
    for wanted in possible * each:
        for _ in range(_TRIES):
            one = drawn.select([int(rng.integers(len(drawn)))])
            exact = _exact_units(one)
            for change in possible:
                chance = _UNEVEN if change is changes.uneven_loads else _FURTHER_CHANGES
                if change is wanted or rng.random() < chance:
                    one = replace(one, tensors={**one.tensors, **change(one, rng)})
            if exact <= _exact_units(one) and _servable(spec, one):
                kept.append(one)
                break
    return Instances.concatenate(kept)


def clear_of_ties(spec: Spec, instances: Instances) -> Instances:
    """Without the instances in which rounding decides whether a customer can be served."""
    up, down = map(spec.problem.unservable, nudged(instances))
    return instances.select(~(up | down).any(1))


def _bases(spec: Spec, customers: int, seed: int) -> Instances:
    """Usual draws, and for a built-in problem those with the tiny generator's ties and limits."""
    usual = spec.draw(4, customers, seed)
    if spec.problem.custom or spec.generator or spec.instances:
        return usual
    tiny = spec.draw(8, customers, seed, tiny=True)
    return Instances.concatenate([usual, tiny]) if tiny.depots == usual.depots else usual


def _exact_units(one: Instances) -> set[str]:
    """These have ties, which a change must not turn into misses that only rounding decides."""
    units = {one.fields[name].unit for name in one.tensors} & {"distance", "load"}
    return {unit for unit in units if is_exact(values_in(one, unit))}


def _servable(spec: Spec, one: Instances) -> bool:
    if not len(clear_of_ties(spec, one)):
        return False
    try:
        passes = spec.draws.lone_trips_pass(one.to_dict(0)) if spec.checker else True
    except InputError:  # the checker was not written for such values
        return False
    return passes or not spec.draws.serves_alone


def _changes(spec: Spec, drawn: Instances) -> Iterator[Change]:
    problem, source = spec.problem, spec.checker.sources if spec.checker else ""
    places_count = problem.has_windows or problem.limits_distance or _PLACES.search(source)
    if not (_is_planted(spec) and places_count):
        yield changes.shared_addresses
        yield from [changes.one_warehouse] * problem.paired
        yield from [changes.one_far_customer, changes.depot_out_of_town] * ("coordinates" in drawn)
    if "coordinates" in drawn and "coordinates" not in source:
        yield from (changes.origin_in_the_middle, changes.origin_far_away)
    yield changes.sorted_by_a_column
    if _is_planted(spec):
        return
    yield changes.nothing_binds
    if "capacity" in drawn and drawn.fields["capacity"].axis == "instance":
        yield from (changes.full_truckloads, changes.small_parcels, changes.equal_loads)
    if not problem.custom:  # a user's rule may say nothing of these cases
        if problem.has_windows:
            yield from (changes.one_long_service, changes.late_day)
            yield from (changes.two_shifts, changes.booked_slots)
        if "demand" in drawn and problem.allows_zero_demand:
            yield changes.mostly_no_demand
        if problem.signed_demand and not problem.paired:
            yield from (changes.mostly_pickups, changes.only_pickups)
    ranged = [a for a in problem.attributes if a.per in ("customer", "instance")]
    if ranged := [attribute for attribute in ranged if attribute.bounds != (0, 0)]:
        yield from (partial(changes.at_the_ends, ranged, end) for end in (0, 1))
    if "demand" in drawn and (names := [a.name for a in ranged if a.per == "customer"]):
        yield partial(changes.rising_with_demand, names)
    if limits := [a.name for a in ranged if a.per == "instance" and a.unit != "number"]:
        yield partial(changes.higher_limits, limits)


def _other_units(spec: Spec, free_units: Collection[str]) -> Iterator[Change]:
    yield from (partial(changes.in_fine_units, unit) for unit in sorted(free_units))
    own_loads = any(attribute.unit == "load" for attribute in spec.problem.attributes)
    if "load" in free_units and not (own_loads or _is_planted(spec)):
        yield from (changes.fractional_loads, changes.uneven_loads)


def _is_planted(spec: Spec) -> bool:
    """Whether a generator builds instances around a user's rule, so a mask may count on them."""
    return bool(spec.generator and spec.checker)
