"""A spec's `examples`: plans with a verdict, which its checker must share."""

from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data
from masksynth.formats.text import load_json, quoted
from masksynth.specs.schema import ExampleEntry
from masksynth.specs.spec import Spec
from urs_core.instances.plain import Route, Routes, listed_kinds

_MEND = "mend the checker, or the example if the rule has changed"


def check_example(spec: Spec, example: ExampleEntry, folder: Path, place: str) -> None:
    """Raise InputError unless the spec agrees. An example need not serve every customer."""
    data = example.instance
    try:
        data = load_json(folder / data) if isinstance(data, str) else data
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    file = instance_from_data(data, spec.problem, source=f"{place}.instance")
    routes: Routes = example.routes
    if example.vehicles is not None:
        if not listed_kinds(file.instance):
            raise InputError(f"{place}: vehicles: its instance lists none; remove the key")
        routes = [Route(*each) for each in zip(routes, example.vehicles, strict=True)]
    referee = spec.with_constraints(*file.problem.names).referee(file.instance, drop=True)
    if faults := referee.malformed(routes):
        raise InputError(f"{place}: routes: {faults[0]}")
    violations, shown = referee.check(routes), quoted(example.routes)
    if example.allowed and violations:
        raise InputError(
            f"{place}: the routes {shown} are allowed, but the checker rejects them "
            f"({violations[0]}); {_MEND}"
        )
    if not example.allowed and not violations:
        raise InputError(
            f"{place}: the routes {shown} are not allowed, but the checker passes them; {_MEND}"
        )
