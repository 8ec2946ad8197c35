"""An accepted mask for any solver, stepped by the code that the judge tested."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from masksynth._util.devices import chosen_device
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile, instance_from_data
from masksynth.formats.json_instance import FLEET_LIMITS
from masksynth.formats.text import read_text
from masksynth.masks.accepted import base_of, cached_mask, mask_for, require_accepted
from masksynth.sandbox import accepted_stepper
from masksynth.sandbox.compiler import compile_mask
from masksynth.solving.generating import MOST_INSTANCES, is_euclidean, whole_number
from masksynth.solving.inputs import InstanceSource, open_instance
from masksynth.solving.tours import Tours
from masksynth.specs import Spec, load_spec
from urs_core.instances.batch import Instances
from urs_core.instances.kinds import usual_kind
from urs_core.instances.plain import listed_kinds
from urs_core.tours.state import State

_HARMLESS = ("ids", "vehicles", "minimise_vehicles")  # vehicles are looked at key by key
_FREE_KEYS = ("name", "count", "fixed_cost", "distance_cost")  # of a kind of vehicle
_sound: set[tuple[str, str]] = set()  # fingerprint and code of what this process has judged


def load_mask(
    spec: str | Path | Spec, code: str | Path | None = None, *, device: torch.device | str = "cpu"
) -> "LoadedMask":
    """A spec's mask, whose `start` begins tours that your own solver steps.

    Args:
        spec: A YAML spec or a variant name.
        code: A mask's source, or the path of its file. It is judged first, unless it is the cached
            one. By default, the cached mask or else search's.
        device: Where the tours' tensors are, unless `start` names another.

    Raises:
        InputError: The spec cannot be read, or the judge turns `code` down.
        NoMaskError: No mask is cached, and search finds none.
    """
    loaded, chosen = load_spec(spec), _device(device)
    if code is None:
        return LoadedMask(loaded, _found(loaded, coordinates=True), False, chosen)
    if not isinstance(code, str | Path):
        raise InputError("give a mask as its source text, or as the path of its .py file")
    is_file = isinstance(code, Path) or ("\n" not in code and code.endswith(".py"))
    source = read_text(code) if is_file else str(code)
    return LoadedMask(loaded, _judged(loaded, source), True, chosen)


@dataclass(frozen=True, repr=False)
class LoadedMask:
    """A mask that the judge has passed. `code` is its source."""

    spec: Spec
    code: str
    given: bool  # by the user, so that no other may take its place
    device: torch.device

    def start(
        self,
        instances: Iterable[InstanceSource],
        *,
        repeats: int = 1,
        device: torch.device | str | None = None,
    ) -> Tours:
        """Begin `repeats` successive rows for each instance, at node 0.

        The instances are dicts or files that `solve` reads, all of one size.
        """
        repeats = whole_number("repeats", repeats, 1, MOST_INSTANCES)
        device = self.device if device is None else _device(device)
        mask, batch = self.fitted_to(instances)
        owner = torch.arange(len(batch), device=device).repeat_interleave(repeats)
        return mask.tours(State(mask.spec.problem, batch.to(device), owner, owner * 0))

    def tours(self, state: State, names: Sequence[int] = ()) -> Tours:
        """The tours of a state that has made no move."""
        return Tours(state, accepted_stepper(self.code, self.spec.problem), names)

    def fitted_to(self, instances: Iterable[InstanceSource]) -> tuple["LoadedMask", Instances]:
        """Their batch, and its mask: data such as one-way distances make another problem."""
        single = isinstance(instances, str | Path | Mapping)
        sources: Iterable[Any] = [instances] if single else instances
        spec, batch = _stacked(self.spec, sources)
        code = self.code
        if spec is not self.spec:
            code = _judged(spec, code) if self.given else _found(spec, coordinates=True)
        reads_points = "coordinates" in compile_mask(code, spec.problem.arguments).arguments
        if reads_points and not is_euclidean(batch):
            if self.given:
                raise InputError("the mask reads coordinates, but these distances are not theirs")
            code = _found(spec, coordinates=False)
        return replace(self, spec=spec, code=code), batch

    def __reduce__(self) -> tuple[Any, ...]:
        # A spec in use holds its checker's functions, which do not pickle.
        return _restored, (self.spec.to_data(), self.code, self.given, self.device)


def _restored(spec: dict[str, Any], code: str, given: bool, device: torch.device) -> LoadedMask:
    return LoadedMask(Spec.from_data(spec), code, given, device)


def _device(name: torch.device | str) -> torch.device:
    try:
        return chosen_device(str(name))
    except RuntimeError:
        raise InputError(f"device is {name!r}; give cpu, cuda or auto") from None


def _found(spec: Spec, coordinates: bool) -> str:
    ruled = spec if spec.problem.custom or spec.best_effort else base_of(spec)
    return cached_mask(spec, coordinates) or mask_for(ruled, coordinates)


def _judged(spec: Spec, code: str) -> str:
    """Only judged code may run outside the sandbox. Dead ends are the caller's to bear."""
    if (spec.fingerprint, code) not in _sound:
        require_accepted(spec, code, sound=True)
        _sound.add((spec.fingerprint, code))
    return code


def _stacked(spec: Spec, sources: Iterable[InstanceSource]) -> tuple[Spec, Instances]:
    """The instances as one batch, and the spec with the constraints that their data add."""
    batches: list[Instances] = []
    full = spec
    for index, source in enumerate(sources):
        if isinstance(source, str | Path):
            file = open_instance(source, spec)
        else:
            file = instance_from_data(source, spec.problem, source=f"instance {index}")
        if key := _unseen_limit(file):
            raise InputError(
                f"{file.source}: no mask is shown {key}, so its routes could break that; "
                "remove it, or route this instance with `solve`"
            )
        one, full = file.problem.stack([file.instance]), full.with_constraints(*file.problem.names)
        if batches and _layout(one) != _layout(batches[0]):
            raise InputError(
                f"{file.source}: has {_layout(one)}, but the first has {_layout(batches[0])}; "
                "start each size as a batch of its own"
            )
        batches.append(one)
    if not batches:
        raise InputError("there are no instances; give at least one")
    return full, Instances.concatenate(batches)


def _layout(one: Instances) -> str:
    origins = f"vehicles at the depots {one.kinds.homes}" if one.kinds else f"{one.depots} depot(s)"
    return f"{one.customers} customers, {origins} and the keys {', '.join(sorted(one.tensors))}"


def _unseen_limit(file: InstanceFile) -> str | None:
    """The first key of an instance that forbids something of which masks know nothing."""
    instance, problem = file.instance, file.problem
    keys = [key for key in problem.planning(instance) if key not in _HARMLESS]
    keys += [key for key in (*FLEET_LIMITS, "missing_roads") if key in instance]
    for kind in listed_kinds(instance):
        usual = usual_kind(instance, 0, kind["depot"], problem.open_routes)
        if problem.limits_distance:
            del usual["distance_limit"]
        changed = [k for k in usual if k not in _FREE_KEYS and kind.get(k) != usual[k]]
        changed += ["count"] * (kind["count"] < file.customers // problem.request_size)
        keys += [f"a vehicle's {key}" for key in changed]
    return next(iter(keys), None)
