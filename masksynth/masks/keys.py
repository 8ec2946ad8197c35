"""The names under which masks are cached.

A key is the spec's fingerprint, then a hash of all in masksynth that a verdict rests on. When a
release changes the second, the first still finds the mask, which is then judged again.
"""

import functools
import hashlib
import json
from importlib.resources import files

import torch

from masksynth._util.code import digest, without_prose
from masksynth.specs import Spec, checking
from urs_core.instances.batch import Instances
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem
from urs_core.tours.state import State

# Instances, customers and whether tiny. Generators have settings for 20, 50 and 100 customers.
_SAMPLES = ((8, 4, True), (2, 20, False), (1, 50, False), (1, 100, False))


def spec_key(spec: Spec) -> str:
    return spec.fingerprint[:32]


def current_key(spec: Spec) -> str:
    return f"{spec_key(spec)}-{_foundation(spec.problem.names, spec.problem.custom)}"


def earlier_keys(spec: Spec) -> list[str]:
    """Patterns for the keys under which other releases may have stored the spec's mask."""
    fingerprints = {spec.fingerprint, spec.fingerprint_of(nested_quotes=True)}
    return [*(f"{each[:32]}-*" for each in sorted(fingerprints)), first_release_key(spec)]


@functools.cache
def _foundation(names: tuple[str, ...], custom: bool) -> str:
    """Generators and arguments count by what they give, so that tidying their code is free."""
    problem = Problem(names, custom=custom)
    samples = [generate(problem, count, size, 0, tiny) for count, size, tiny in _SAMPLES]
    drawn = [{name: _outline(t) for name, t in each.tensors.items()} for each in samples]
    given = [_arguments(problem, each, stops) for each in samples[:2] for stops in (3, 6)]
    meanings = {name: argument.meaning for name, argument in problem.arguments.items()}
    checkers = list(map(_checker_substance, checking.checker_sources(problem).values()))
    return digest([_judge_code(), drawn, given, meanings, checkers])[:12]


@functools.cache
def _judge_code() -> str:
    """The judge, and all that draws and checks for it. By its text, so that no change is missed."""
    packages = "masksynth.masks.judge", "masksynth.specs"
    entries = (entry for package in packages for entry in files(package).iterdir())
    return digest(sorted(e.read_text(encoding="utf-8") for e in entries if e.name.endswith(".py")))


_checker_substance = functools.cache(without_prose)


def _arguments(problem: Problem, instances: Instances, stops: int) -> dict[str, list[float]]:
    """Every argument after the first `stops` of a fixed tour."""
    first = max(instances.depots, 1)
    home = [] if problem.one_route else [0]
    tour = [0, first + 1, first, *home, first + 2][:stops]
    owner = torch.arange(len(instances))
    prefixes = torch.tensor([tour] * len(instances))
    state = State.at_prefixes(problem, instances, owner, prefixes, problem.arguments)
    return {name: _outline(value) for name, value in state.arguments(problem.arguments).items()}


def _outline(value: torch.Tensor | int) -> list[float]:
    """The shape and a weighted sum, rounded so that every machine agrees."""
    values = torch.as_tensor(value).double()
    weights = 1 + torch.arange(values.numel()) % 13
    return [*values.shape, float(f"{(values.flatten().nan_to_num() * weights).sum():.7g}") + 0.0]


def first_release_key(spec: Spec) -> str:
    """The key of the first release, which hashed the built-in checkers' text. Never change it."""
    return hashlib.sha256(f"1 {first_release_fingerprint(spec)}".encode()).hexdigest()[:32]


def first_release_fingerprint(spec: Spec) -> str:
    attributes = [
        {"name": a.name, "meaning": "", "per": a.per, "unit": a.unit}
        | {"bounds": a.bounds, "integers": a.integers, "small": a.small}
        for a in spec.problem.attributes
    ]
    problem = {
        "names": spec.problem.names,
        "attributes": sorted(map(json.dumps, attributes)),
        "parameters": spec.problem.parameters,
        "custom": spec.problem.custom,
    }
    texts = json.loads((files("masksynth.masks") / "checkers_v1.json").read_bytes())
    used = {f"masksynth.checkers.{name}" for name in ("common", *spec.problem.names)}
    return digest(
        [
            problem,
            {name: text for name, text in texts.items() if name in used},
            [code and code.sources for code in (spec.checker, spec.generator)],
            spec.instances,
            [spec.min_completeness, spec.max_dead_end_rate],
        ]
    )
