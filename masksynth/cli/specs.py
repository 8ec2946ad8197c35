"""`masksynth specs`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from masksynth.cli import output
from masksynth.cli.options import JsonOption
from masksynth.errors import InputError

if TYPE_CHECKING:
    from masksynth.specs import Spec


def command(
    spec: Annotated[
        str | None, typer.Argument(metavar="[SPEC]", help="A YAML spec or a name to describe.")
    ] = None,
    examples: Annotated[
        bool, typer.Option("--examples", help="Show plans just inside and just outside its rule.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the built-in problems, or describe one spec in full.

    Examples:

        masksynth specs
        masksynth specs apdcvrp
        masksynth specs my_spec.yaml --json
        masksynth specs my_spec.yaml --examples
    """
    from masksynth.specs import load_spec, packaged_specs
    from urs_core.problem.variants import LIMITED_PAIR_NAMES, VARIANT_NAMES

    if examples:
        if not spec:
            raise InputError("--examples needs a spec, as in: masksynth specs my.yaml --examples")
        _show_edges(load_spec(spec), as_json)
        return
    variants = map(str.lower, (*VARIANT_NAMES, *LIMITED_PAIR_NAMES))
    names = [spec] if spec else dict.fromkeys([*variants, *packaged_specs()])
    specs = [load_spec(name) for name in names]
    if as_json:
        for each in specs:
            output.json_line(_record(each))
    elif spec:
        _describe(specs[0])
    else:
        output.table(["name", "constraints"], [[s.name, _summary(s)] for s in specs], 2)
        output.note("`masksynth specs NAME` shows one in full.")


def _show_edges(spec: Spec, as_json: bool) -> None:
    from masksynth.drafts.edges import edge_plans

    pairs = edge_plans(spec)
    for number, pair in enumerate(pairs, 1):
        for each, heading in zip(
            pair, ("Just inside: allowed", "Just outside: not allowed"), strict=True
        ):
            if as_json:
                said = {"allowed": not each.violations, "violations": each.violations}
                output.json_line(each.plan.to_example() | said | {"text": each.text})
                continue
            output.say(
                f"{number}. {heading}", style="bold red" if each.violations else "bold green"
            )
            output.say("\n".join([each.text, *(f"Violation: {v}" for v in each.violations), ""]))
    if not pairs:
        output.note("No edge was found: every plan that was tried got the same verdict.")
        raise typer.Exit(output.Status.NEGATIVE)


def _summary(spec: Spec) -> str:
    parts = [name.replace("_", " ") for name in spec.problem.names if name != "visits"]
    parts += [spec.checker.file_name] if spec.checker else []
    return ", ".join(parts) + " (best effort)" * spec.best_effort


def _record(spec: Spec) -> dict[str, Any]:
    return {
        "name": spec.name,
        "constraints": spec.problem.names,
        "description": spec.description,
        "best_effort": spec.best_effort,
        "instance_keys": list(spec.problem.fields),
        "arguments": {
            name: {"dtype": argument.dtype, "shape": argument.shape, "meaning": argument.meaning}
            for name, argument in spec.problem.arguments.items()
        },
    }


def _describe(spec: Spec) -> None:
    output.say(f"{spec.name}: {_summary(spec)}", style="bold")
    output.say(spec.problem.goal)
    for rule in spec.rules:
        output.say(f"  - {rule}")
    output.say(f"\nInstance keys: {', '.join(spec.problem.fields)}\n")
    arguments = spec.problem.arguments.values()
    rows = [[a.name, f"{a.dtype} {a.shape}".removesuffix(" int"), a.meaning] for a in arguments]
    output.table(["mask argument", "type", "meaning"], rows, 3)
