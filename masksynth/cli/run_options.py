"""The options that `run`, `guide` and `compare` share: one for each field of `RunSettings`."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from masksynth.evolution.registry import STRATEGIES

OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where results go.  [default: a new one in runs/]"),
]
ResumeOption = Annotated[
    bool, typer.Option("--resume", help="Go on in --out, paying for no recorded reply again.")
]
LlmOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="openai:NAME[@BASE_URL], anthropic:NAME, replay:RUN_DIR or search.  "
        "[default: $MASKSYNTH_LLM, else search]",
    ),
]
RunSeedOption = Annotated[
    int | None,
    typer.Option(min=0, max=2**31 - 1, metavar="N", help="Seeds every draw.  [default: 0]"),
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Print the worst-case spend, and send nothing.")
]

_Settings = dict[str, tuple[type, str | None, str]]
# name: (type, metavar, help). RunSettings checks the values, so that files and options agree.
_SETTINGS: _Settings = {
    "strategy": (str, "|".join(STRATEGIES), "Or an installed plug-in.  [default: eoh]"),
    "prompt": (str, "guided|plain", "plain gives only prose and raw data.  [default: guided]"),
    "evolve": (bool, None, "Improve an accepted best-effort mask until the budget ends."),
    "score": (str, "random|urs", "Whose dead ends rank best-effort masks.  [default: random]"),
    "repair": (bool, None, "Mend near misses by small edits, without a query."),
    "work": (int, "N", "Units that a guide's step may take.  [default: 500]"),
    "tuning": (bool, None, "Tune a guide's PARAMETERS, without a query.  [default: tuning]"),
    "feedback": (bool, None, "Show the model its counterexamples.  [default: feedback]"),
    "population": (int, "N", "Candidates that eoh keeps.  [default: 5]"),
    "operators": (str, "LIST", "Those that eoh uses besides i1.  [default: e1,e2,m1,m2,m3]"),
    "templates": (str, "DIR", "Prompt templates to use in place of those of the same name."),
    "max_queries": (int, "N", "A run's budget of queries.  [default: 40]"),
    "max_tokens": (int, "N", "A run's budget of input and output tokens."),
    "max_cost": (float, "USD", "A run's budget of dollars."),
    "price": (str, "IN,OUT[,CACHED]", "Dollars per million tokens.  [default: the list price]"),
    "temperature": (float, "T", "Sent only if given."),
    "effort": (str, "LEVEL", "Of reasoning: none, minimal, low, medium, high, xhigh or max."),
    "extra_body": (str, "JSON", "An object that is merged into each request."),
    "reply_tokens": (int, "N", "The longest reply, if the server allows it.  [default: 32000]"),
    "reply_parameter": (str, "NAME", "Its name: max_completion_tokens, max_tokens or none."),
    "timeout": (float, "SECONDS", "The longest that a server may be silent.  [default: 600]"),
    "retries": (int, "N", "Further attempts at a request that fails.  [default: 3]"),
    "concurrency": (int, "N", "A run's requests in flight.  [default: 1]"),
    "key_variable": (str, "NAME", "The variable with the API key. A third party gets no other."),
}


def with_mask_settings(command: Callable[..., None]) -> Callable[..., None]:
    return with_settings(command, _without("work", "tuning"))


def with_guide_settings(command: Callable[..., None]) -> Callable[..., None]:
    own: _Settings = {
        "strategy": (str, "refine|eoh|sample|reflect", "Or a plug-in.  [default: refine]"),
        "max_queries": (int, "N", "A run's budget of queries.  [default: 12]"),
    }
    return with_settings(command, _without("evolve", "score") | own)


def _without(*names: str) -> _Settings:
    return {name: each for name, each in _SETTINGS.items() if name not in names}


def with_some_settings(names: Iterable[str]) -> Callable[..., Callable[..., None]]:
    """`with_settings`, for a command that has only these."""
    return functools.partial(with_settings, settings={name: _SETTINGS[name] for name in names})


def with_settings(
    command: Callable[..., None], settings: _Settings = _SETTINGS
) -> Callable[..., None]:
    """Add these options to `command`, whose `**settings` gets the ones that the user gave.

    A command may declare one of them itself.
    """
    signature = inspect.signature(command)
    added = {name: each for name, each in settings.items() if name not in signature.parameters}

    @functools.wraps(command)
    def call(**values: Any) -> None:
        command(**{k: v for k, v in values.items() if v is not None or k not in added})

    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    parameters = [*own, *(_parameter(name, *details) for name, details in added.items())]
    call.__dict__["__signature__"] = signature.replace(parameters=parameters)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def _parameter(name: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    flag = name.replace("_", "-")
    declaration = f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"
    option = typer.Option(declaration, metavar=metavar, help=text, show_default=False)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
