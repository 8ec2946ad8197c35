"""What commands print. Results go to stdout; progress, notes and errors go to stderr.

No function here reads markup, and control characters are spelt out, so any text is safe to pass.
"""

from __future__ import annotations

import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from masksynth._util.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from masksynth._util.tables import Table


class Status(IntEnum):
    """Exit statuses. A command ends with `raise typer.Exit(Status.NEGATIVE)`."""

    SUCCESS = 0
    NEGATIVE = 1
    BAD_INPUT = 2
    PROVIDER_FAILED = 3
    BUG = 70
    INTERRUPTED = 130


def say(text: str = "", style: str | None = None) -> None:
    """Print part of the result. `style` is a rich style such as "bold green"."""
    with _writing_results():
        _console().print(printable(text), style=style)


def note(text: str, style: str | None = None) -> None:
    """Print a remark that is no part of the result."""
    _console(stderr=True).print(printable(text), style=style)


def error(text: str) -> None:
    note(f"error: {text}", style="red")


def note_missing_protections() -> None:
    """Say what this system cannot keep a model's code from. On a current Linux, nothing."""
    from masksynth.sandbox import Sandbox

    if missing := Sandbox().missing:
        note(f"The sandbox is weaker on this system: {'; '.join(missing)}", style="yellow")


def json_line(record: Mapping[str, Any]) -> None:
    """Print one strict JSON object: a number that is not finite becomes null."""
    with _writing_results():
        print(json.dumps(_without_nan(record), allow_nan=False), flush=True)


def code(source: str) -> None:
    """Print Python source, coloured on a terminal."""
    from rich.syntax import Syntax

    source = printable(source).rstrip()
    with _writing_results():
        _console().print(Syntax("", "python", theme="ansi_dark").highlight(source), end="")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print aligned columns, never cut short; all but the first `text_columns` align right."""
    from rich.cells import cell_len

    lines = [[printable(str(cell)).replace("\n", " ") for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = []
        for column, (cell, width) in enumerate(zip(line, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if column < text_columns else padding + cell)
        say("  ".join(cells).rstrip(), style=None if number else "bold")


def titled(shown: Table) -> None:
    say(f"\n{shown.title}", style="bold cyan")
    table(shown.header, shown.rows, shown.text_columns)
    if shown.note:
        say(shown.note, style="dim")


@contextmanager
def file_stems(folder: Path, wanted: Sequence[str], suffixes: Sequence[str]) -> Iterator[list[str]]:
    """Reserve the stems of a command's output files, and say which had to be changed.

    Without `suffixes` nothing will be written, so `folder` is left alone.
    """
    if not suffixes:
        yield list(wanted)
        return
    from masksynth._util.output_files import reserved_stems

    with reserved_stems(folder, wanted, suffixes) as stems:
        for usual, stem in zip(wanted, stems, strict=True):
            if stem != usual:
                note(
                    f"note: {usual}{suffixes[0]} is taken by another file or a running command, "
                    f"so this one is {folder / stem}{suffixes[0]}"
                )
        yield stems


def escape_what_cannot_be_encoded() -> None:
    """Make stdout spell out characters that its encoding lacks, as stderr always does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner, `text` and the time taken, and yield a function that changes the text.

    In a pipe nothing is shown: print with `note` whatever should reach a log.
    """
    console = _console(stderr=True)
    if not console.is_terminal:
        yield lambda text: None
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    spinner = SpinnerColumn("line" if console.options.ascii_only else "dots")
    columns = spinner, TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as display:
        task = display.add_task(printable(text))
        yield lambda text: display.update(task, description=printable(text))


class StatusLine:
    """A progress line whose end another part of the program keeps up to date."""

    def __init__(self) -> None:
        self._text = ""
        self._update: Callable[[str], None] = lambda text: None

    @contextmanager
    def showing(self, text: str) -> Iterator[None]:
        with progress(text) as update:
            self._text, self._update = text, update
            yield

    def add(self, detail: str) -> None:
        self._update(f"{self._text}: {detail}")


@contextmanager
def _writing_results() -> Iterator[None]:
    """Name stdout if it leads to a disk that is full."""
    try:
        yield
    except BrokenPipeError:  # as after `| head`, which is no fault
        raise
    except OSError as error:
        # What is still buffered would fail again when Python exits, and change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise OSError(error.errno, error.strerror, "standard output") from None


def _console(stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _without_nan(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Mapping):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return value
