"""`masksynth report`."""

from pathlib import Path
from typing import Annotated

import typer

from masksynth.cli import output
from masksynth.cli.options import JsonOption


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A run's or a comparison's folder.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Rebuild the report of a run or a comparison.

    It reads only the logs, so it also shows how far one that is still going has come.

    Examples:
      masksynth report runs/my-comparison
    """
    from masksynth.experiments.rebuild import write_report

    path = write_report(folder)
    if as_json:
        output.json_line({"report": str(path)})
    else:
        output.say(str(path))
