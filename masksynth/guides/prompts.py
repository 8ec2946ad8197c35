"""The prompts for a guide, from a spec and the templates in `templates/guides`."""

from collections.abc import Mapping

import torch

from masksynth.evolution.prompts import Prompts, packaged
from masksynth.guides import parameters, samples
from masksynth.guides.feedback import change_in_words
from masksynth.sandbox.meter import MOST_OPERATIONS
from masksynth.sandbox.metered_guide import guide_arguments
from masksynth.specs import Spec
from urs_core.tours.state import Move, State

TEMPLATES = packaged("guides")
_DRAWS, _STOPS = 8, 6


def guide_prompts(spec: Spec, work: int, own: Mapping[str, str] | None = None) -> Prompts:
    problem, arguments = spec.problem, guide_arguments(spec.problem)
    if problem.time_matrix == "distance_matrix":  # then it only repeats the distances
        arguments.pop("duration_matrix", None)
    if problem.open_routes:
        arguments.pop("distance_home", None)
    return Prompts(
        {**TEMPLATES, **(own or {})},
        spec=spec,
        problem=problem,
        arguments=list(arguments.values()),
        ranges=ranges_of(spec),
        sizes=samples.SIZES,
        work=work,
        most_operations=MOST_OPERATIONS,
        most_parameters=parameters.MOST,
        change_in_words=change_in_words,
        parameters_of=parameters.parameters_of,
    )


def ranges_of(spec: Spec) -> dict[str, tuple[float, float]]:
    """Each argument's least and greatest value, over the first stops of some drawn instances."""
    batch, names = spec.draw(_DRAWS, samples.SIZES.customers, 0), guide_arguments(spec.problem)
    owner = torch.arange(len(batch))
    state = State(spec.problem, batch, owner, torch.zeros_like(owner))
    names = {n: a for n, a in names.items() if n != "coordinates" or n in batch}
    state.track_arguments(names)
    seen: dict[str, list[float]] = {name: [] for name in names}
    for stop in range(batch.depots, min(batch.depots + _STOPS, batch.nodes)):
        for name, value in state.arguments(names).items():
            seen[name] += map(float, torch.as_tensor(value).double().aminmax())
        state.advance(Move(torch.full_like(owner, stop)))
    return {name: (min(values), max(values)) for name, values in seen.items()}
