"""Prompts, rendered from a spec with the templates in `templates/prompts`, or a user's own."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from masksynth.errors import InputError
from masksynth.formats.text import read_text, suggestion
from masksynth.masks.source import compact
from masksynth.specs import Spec

MAX_SHOWN_CODE = 6000  # characters of a parent


class Prompts:
    def __init__(self, spec: Spec, own: Mapping[str, str] | None = None) -> None:
        self._environment = _environment({**_packaged(), **(own or {})})
        self._environment.globals.update(
            spec=spec,
            problem=spec.problem,
            arguments=list(spec.problem.listed_arguments.values()),
        )

    def render(self, name: str, **values: object) -> str:
        try:
            return self._environment.get_template(f"{name}.j2").render(values).strip()
        except TemplateError as error:
            raise InputError(f"prompt template {name}.j2: {error}") from None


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
