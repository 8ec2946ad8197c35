"""The command line: one module per command, each a thin layer over a Python function.

A command is `def command(...)` in `masksynth/cli/NAME.py`. Its docstring is its help. It imports
heavy libraries inside the function, so that `--help` stays quick.
"""

import atexit
import gc
import importlib
import inspect
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from masksynth.cli import output
from masksynth.cli.output import Status
from masksynth.errors import InputError, NoMaskError, ProviderError

COMMANDS = (
    "draft",
    "run",
    "guide",
    "verify",
    "solve",
    "check",
    "compare",
    "suite",
    "pareto",
    "specs",
    "generate",
    "train",
    "bench",
    "report",
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    # torch's idle threads spin for milliseconds by default. That starves the sandbox's worker, and
    # makes a command several times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # Collecting among the objects of torch and numba costs a second at start and at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    output.escape_what_cannot_be_encoded()
    arguments = list(sys.argv[1:] if argv is None else argv)
    debug = "--debug" in arguments
    arguments = [argument for argument in arguments if argument != "--debug"] or ["--help"]
    try:
        named = arguments.pop(0) if arguments[0] in COMMANDS else None
        program = f"masksynth {named}" if named else "masksynth"
        with _sigterm_as_ctrl_c():
            typer.main.get_command(_application(named)).main(arguments, prog_name=program)
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except Exception as failure:
        if debug:
            traceback.print_exc()
        status, message = _explain(failure)
        output.error(message)
        return status
    return Status.SUCCESS


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """Let `kill` and job schedulers end a command as Ctrl-C does, with its work saved."""
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _explain(failure: Exception) -> tuple[Status, str]:
    if isinstance(failure, InputError):
        return Status.BAD_INPUT, str(failure)
    if isinstance(failure, ProviderError):
        return Status.PROVIDER_FAILED, str(failure)
    if isinstance(failure, NoMaskError):
        return Status.NEGATIVE, str(failure)
    if isinstance(failure, OSError) and failure.filename:
        return Status.BAD_INPUT, f"{failure.filename}: {failure.strerror}"
    return Status.BUG, f"{type(failure).__name__}: {failure} (--debug shows the traceback)"


class _Command(TyperCommand):
    """Refuses an option that is given twice, where the parser would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if not isinstance(option, TyperOption) or option.multiple or given.count(option) < 2:
                continue
            if not option.is_flag:
                ctx.fail(f"{option.opts[0]} is given more than once, and takes only one value.")
            if set(option.opts) & set(args) and set(option.secondary_opts) & set(args):
                ctx.fail(f"Give either {option.opts[0]} or {option.secondary_opts[0]}.")
        return super().parse_args(ctx, args)


def _application(only: str | None) -> typer.Typer:
    """The whole program, or `only` one command, whose help then takes half as long."""
    application = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    if only is None:
        application.callback(help=_help(_masksynth))(_masksynth)
    for name in [only] if only else COMMANDS:
        command = importlib.import_module(f"{__name__}.{name}").command
        application.command(name, cls=_Command, help=_help(command))(command)
    return application


def _help(function: object) -> str:
    """The docstring, with every paragraph that has indented lines kept as written."""
    paragraphs = (inspect.getdoc(function) or "").split("\n\n")
    return "\n\n".join(f"\b\n{text}" if "\n " in f"\n{text}" else text for text in paragraphs)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"masksynth {version('masksynth')}")
        raise typer.Exit


def _masksynth(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Describe a routing problem and give a checker; get a verified mask, and routes.

    Examples:
      masksynth run problem_specs/apdcvrp.yaml
      masksynth run cvrptw --llm openai:gpt-4o-mini
      masksynth verify cvrptw my_mask.py
      masksynth solve X-n101-k25.vrp --plot
      masksynth compare --llm openai:gpt-4o-mini --llm search

    Exit status: 0 success, 1 a clean negative, 2 bad input, 3 the provider failed, 130 interrupted.
    With --debug, anywhere on the line, an error comes with its traceback. 70 is a fault of ours.
    """
