"""Prompts from templates. A user's replace the task's, and those the strategies' own."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from masksynth.errors import InputError
from masksynth.evolution.replies import compact
from masksynth.formats.text import read_text, suggestion

MAX_SHOWN_CODE = 12_000  # characters of a parent


class Prompts:
    """Fills a run's templates. Those that are not given are the strategies' own."""

    def __init__(self, templates: Mapping[str, str], **variables: object) -> None:
        self._environment = _environment({**packaged("strategies"), **templates})
        self.variables = self._environment.globals  # every template gets these
        self.variables.update(variables)

    def render(self, name: str, **values: object) -> str:
        try:
            return self._environment.get_template(f"{name}.j2").render(values).strip()
        except TemplateError as error:
            raise InputError(f"prompt template {name}.j2: {error}") from None


def packaged(folder: str) -> dict[str, str]:
    """The texts in one of the package's folders of templates, by file name."""
    entries = (files("masksynth.templates") / folder).iterdir()
    return {e.name: e.read_text(encoding="utf-8") for e in entries if e.name.endswith(".j2")}


def with_templates_read(
    given: Mapping[str, Any], of_task: Mapping[str, str], base: Path = Path()
) -> dict[str, Any]:
    """`given`, with a folder of templates replaced by the texts in it, as settings store them."""
    folder = given.get("templates")
    if isinstance(folder, str | Path):
        usual = {**packaged("strategies"), **of_task}
        return {**given, "templates": _read_templates(base / folder, usual)}
    return dict(given)


def _read_templates(folder: Path, usual: Mapping[str, str]) -> dict[str, str]:
    """A user's templates, checked now so that a slip in one costs no query."""
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".j2")
    if not paths:
        raise InputError(f"{folder}: holds no template; name them {', '.join(sorted(usual))}")
    known = set().union(*map(_variables, usual.values()))
    own = {}
    for path in paths:
        name = path.name.lower()
        if name not in usual:
            hint = suggestion(name, usual) or f"; use {', '.join(sorted(usual))}"
            raise InputError(f"{path}: no prompt has this name{hint}")
        own[name] = read_text(path)
        try:
            unknown = sorted(_variables(own[name]) - known)
        except TemplateSyntaxError as error:
            raise InputError(f"{path}: line {error.lineno}: {error.message}") from None
        if unknown:
            raise InputError(f"{path}: no variable {unknown[0]!r}{suggestion(unknown[0], known)}")
    return own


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
