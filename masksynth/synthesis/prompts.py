"""Prompts, rendered from a spec with the templates in `templates/prompts`, or a user's own."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from masksynth.errors import InputError
from masksynth.formats.text import read_text, suggestion
from masksynth.masks.source import compact
from masksynth.specs import Spec
from urs_core.problem.problem import Problem

MAX_SHOWN_CODE = 12_000  # characters of a parent
_FAILURES_BEFORE_MORE = 3


class Prompts:
    """The prompts of one run. `plain` ones pose the task as the URS paper does."""

    def __init__(
        self,
        spec: Spec,
        own: Mapping[str, str] | None = None,
        prompt: str = "guided",
        score: str = "random",
    ) -> None:
        templates = {**_packaged(), **(own or {})}
        self._spec, self._is_plain = spec, prompt == "plain"
        if self._is_plain:
            templates["task.j2"] = templates["plain.j2"]
        self._environment = _environment(templates)
        self._environment.globals.update(
            spec=spec, problem=spec.problem, score=score, layout=_layout(spec.problem)
        )
        self._offer(spec.looks_ahead)

    def render(self, name: str, **values: object) -> str:
        try:
            return self._environment.get_template(f"{name}.j2").render(values).strip()
        except TemplateError as error:
            raise InputError(f"prompt template {name}.j2: {error}") from None

    def note_failures(self, count: int) -> None:
        """A user's rule that keeps defeating the model may need a state or the matrices."""
        spec = self._spec
        if count >= _FAILURES_BEFORE_MORE and spec.problem.custom and spec.look_ahead is None:
            self._offer(looks_ahead=True)

    def _offer(self, looks_ahead: bool) -> None:
        problem = self._spec.problem
        shown = dict(problem.raw_arguments if self._is_plain else problem.listed_arguments)
        if self._is_plain and "time_windows" in shown:  # its usual meaning names other arguments
            meaning = "when each node's window opens and closes"
            shown["time_windows"] = replace(shown["time_windows"], meaning=meaning)
        if looks_ahead and not self._is_plain:
            wanted = {"current_node", "previous_node", "distance_matrix", problem.time_matrix}
            shown |= {name: a for name, a in problem.arguments.items() if name in wanted}
        self._environment.globals.update(arguments=list(shown.values()), looks_ahead=looks_ahead)


def _layout(problem: Problem) -> str:
    """What raw data leaves a reader to guess."""
    if not problem.depots:
        return "All nodes are customers."
    if not problem.multi_depot:
        return "Node 0 is the depot."
    return "The depots are the first nodes. To end a route, the solver picks the one that it left."


def read_templates(folder: Path) -> dict[str, str]:
    """A user's templates, checked now so that a slip in one costs no query."""
    packaged = _packaged()
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".j2")
    if not paths:
        raise InputError(f"{folder}: holds no template; name them {', '.join(sorted(packaged))}")
    known = {"spec", "problem", "arguments"}.union(*map(_variables, packaged.values()))
    own = {}
    for path in paths:
        name = path.name.lower()
        if name not in packaged:
            hint = suggestion(name, packaged) or f"; use {', '.join(sorted(packaged))}"
            raise InputError(f"{path}: no prompt has this name{hint}")
        own[name] = read_text(path)
        try:
            unknown = sorted(_variables(own[name]) - known)
        except TemplateSyntaxError as error:
            raise InputError(f"{path}: line {error.lineno}: {error.message}") from None
        if unknown:
            raise InputError(f"{path}: no variable {unknown[0]!r}{suggestion(unknown[0], known)}")
    return own


def _packaged() -> dict[str, str]:
    entries = (files("masksynth.templates") / "prompts").iterdir()
    return {e.name: e.read_text(encoding="utf-8") for e in entries if e.name.endswith(".j2")}


def _variables(template: str) -> set[str]:
    return meta.find_undeclared_variables(_environment({}).parse(template))


def _environment(templates: Mapping[str, str]) -> SandboxedEnvironment:
    # Sandboxed, because templates are stored with a run, and a run may come from someone else.
    environment = SandboxedEnvironment(
        loader=DictLoader(templates),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["compact"] = lambda code: compact(code)[:MAX_SHOWN_CODE]
    return environment
