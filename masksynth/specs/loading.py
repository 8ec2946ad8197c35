"""From a file or a name to a Spec."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from masksynth.errors import InputError
from masksynth.formats import json_instance
from masksynth.formats.text import load_json, load_yaml, suggestion
from masksynth.specs.examples import check_example
from masksynth.specs.schema import AttributeEntry, SpecFile, parse
from masksynth.specs.spec import Spec
from masksynth.specs.user_code import UserCode
from urs_core.instances.fields import Attribute
from urs_core.instances.kinds import without_infinities
from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem
from urs_core.problem.variants import LIMITED_PAIR_NAMES, VARIANT_NAMES, variant

MAX_DEPOTS = 10
_SUFFIXES = (".yaml", ".yml")
# What a parameter must be, beyond a number that is not negative.
_PARAMETER_RANGES = {"depots": (1, MAX_DEPOTS), "backhaul_share": (0, 1), "max_demand": (1, 1e9)}


def packaged_specs() -> dict[str, Path]:
    """The spec files that come with masksynth, by name."""
    folder = Path(str(files("masksynth.problem_specs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_spec(spec: str | Path | Spec) -> Spec:
    """Read a YAML file, or look up a variant or a packaged spec by name, in any letter case."""
    if isinstance(spec, Spec):
        return spec
    path, name = Path(spec), str(spec).strip().lower()
    if path.suffix.lower() in _SUFFIXES or len(path.parts) > 1:
        return _read(_or_packaged(path))
    if name in packaged_specs():
        return _read(packaged_specs()[name])
    try:
        return _built_in(name, variant(name))
    except ValueError as error:
        if len(name) < 256 and path.is_file():
            return _read(path)
        raise InputError(f"{error} (`masksynth specs` lists the names; or give a YAML)") from None


def spec_for(problem: Problem) -> Spec:
    """The spec of a built-in problem."""
    if _is_tsptw(problem):
        return replace(load_spec("tsptw"), problem=problem)
    known = VARIANT_NAMES + LIMITED_PAIR_NAMES
    names = (name.lower() for name in known if variant(name).names == problem.names)
    return _built_in(next(names, "+".join(problem.names[1:])), problem)


def _built_in(name: str, problem: Problem) -> Spec:
    return Spec(name, problem, max_dead_end_rate=float(problem.strands_goods))


def _is_tsptw(problem: Problem) -> bool:
    return problem.one_route and problem.has_windows


def _or_packaged(path: Path) -> Path:
    if path.parts[:-1] == ("problem_specs",) and not path.exists():
        return packaged_specs().get(path.stem.lower(), path)
    return path


def _read(path: Path) -> Spec:
    content = parse(load_yaml(path), str(path))
    spec = _spec(content, path)
    for number, example in enumerate(content.examples):
        check_example(spec, example, path.parent, f"{path}: examples.{number}")
    return spec


def _spec(content: SpecFile, path: Path) -> Spec:
    problem = problem_of(content, path)
    if content.cost and problem.maximises:
        raise InputError(f"{path}: cost: the base collects a prize, which no cost can be added to")
    generator = _code(path, "generator", content.generator, "generate")
    own_draws = generator or content.instances or content.attributes or content.parameters
    if _is_tsptw(problem) and not own_draws:
        generator = load_spec("tsptw").generator  # windows drawn one by one leave no solution
    graded = content.max_random_dead_end_rate is not None  # then that is the only bound by default
    tolerant = graded or (problem.strands_goods and content.max_dead_end_rate is None)
    return Spec(
        name=content.name or path.stem,
        problem=problem,
        own_words=content.description,
        checker=_code(path, "checker", content.checker, "check"),
        generator=generator,
        instances=tuple(
            _instance(entry, problem, path, number)
            for number, entry in enumerate(content.instances)
        ),
        min_completeness=content.min_completeness,
        max_dead_end_rate=content.max_dead_end_rate or float(tolerant),
        max_random_dead_end_rate=content.max_random_dead_end_rate,
        look_ahead=content.look_ahead,
        file=str(path),
        cost=_code(path, "cost", content.cost, "cost"),
        suite=content.suite,
        own_timetable=content.own_timetable,
    )


def problem_of(content: SpecFile, path: Path | str) -> Problem:
    try:
        base = variant(content.base)
    except ValueError as error:
        raise InputError(f"{path}: base: {error}") from None
    for name, value in content.parameters.items():
        _check_parameter(name, value, base, f"{path}: parameters.{name[:60]}")
    has_source = bool(content.generator or content.instances)
    attributes = tuple(
        replace(
            _attribute(name, entry),
            default=entry.default,
            drawable=has_source or bool(entry.integers or entry.uniform or entry.values),
        )
        for name, entry in content.attributes.items()
    )
    try:
        return Problem(
            base.names, attributes, tuple(content.parameters.items()), bool(content.checker)
        )
    except ValueError as error:
        raise InputError(f"{path}: attributes: {error}") from None


def _check_parameter(name: str, value: float, base: Problem, place: str) -> None:
    if name not in base.parameter_names:
        known = ", ".join(base.parameter_names) or "none"
        hint = suggestion(name, base.parameter_names) or f"; it has {known}"
        raise InputError(f"{place}: the base has no such parameter{hint}")
    low, high = _PARAMETER_RANGES.get(name, (0, value))
    if not low <= value <= high:
        raise InputError(f"{place}: give a number from {low:g} to {high:g}, not {value:g}")


def _attribute(name: str, entry: AttributeEntry) -> Attribute:
    meaning = entry.meaning or name.replace("_", " ")
    if values := entry.values:  # attributes with the same values share a unit, and can be compared
        codes = (0, 1) if isinstance(values[0], bool) else (1, len(values))
        return Attribute(name, meaning, entry.per, f"one of {values}", codes, True, None, values)
    # Without a range, the values come from the spec's generator or instances, or from files.
    bounds = entry.integers or entry.uniform or (0.0, 0.0)
    whole = not entry.uniform and not any(bound % 1 for bound in entry.small or ())
    return Attribute(name, meaning, entry.per, entry.unit, bounds, whole, entry.small)


def _code(spec: Path, key: str, file: str | None, function: str) -> UserCode | None:
    if file is None:
        return None
    try:
        return UserCode.read(spec.parent / file, function)
    except InputError as error:
        raise InputError(f"{spec}: {key}: {error}") from error


def _instance(entry: Any, problem: Problem, spec: Path, number: int) -> Instance:
    place = f"{spec}: instances.{number}"
    if isinstance(entry, str):
        try:
            entry, place = load_json(spec.parent / entry), f"{place}: {entry}"
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return without_infinities(json_instance.validate(entry, problem, place))  # specs are stored
