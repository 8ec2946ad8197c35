"""`masksynth suite`."""

from pathlib import Path
from typing import Annotated

import typer

from masksynth.cli import output
from masksynth.cli.options import JsonOption


def command(
    suite_seed: Annotated[
        int,
        typer.Option(metavar="N", help="Draws the tasks' constants, names, wording and bases."),
    ] = 0,
    level: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Only this level, from 1 to 5. May be repeated."),
    ] = None,
    tasks: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only N tasks of each level, from different families."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write each task there, as a spec with its checker."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the tasks of the benchmark suite, or write them as specs.

    Examples:

        masksynth suite
        masksynth suite --level 3 --level 4 --suite-seed 7 --out tasks
        masksynth compare --suite --llm search
        masksynth compare --suite --level 5 --llm openai:gpt-4o-mini --max-queries 8
    """
    from masksynth.experiments.suite import SUITE_VERSION, suite_tasks

    chosen = suite_tasks(suite_seed, level or (), tasks)
    if out is not None:
        for task in chosen:
            task.require_room(out)
    written = [{} if out is None else {"spec": str(task.write(out))} for task in chosen]
    if as_json:
        for task, path in zip(chosen, written, strict=True):
            record = {"name": task.name, "level": task.level, "family": task.family}
            suite = {"base": task.base, "suite_version": SUITE_VERSION, "suite_seed": suite_seed}
            output.json_line(record | suite | path)
        return
    rows = [
        [task.name, " + ".join(rule.family.name for rule in task.rules), task.base, task.level]
        for task in chosen
    ]
    output.table(["name", "rules", "base", "level"], rows, 3)
    where = "`--out DIR` writes them as specs." if out is None else f"They are in {out}."
    output.note(f"Suite {SUITE_VERSION}, seed {suite_seed}: {len(chosen)} tasks. {where}")
