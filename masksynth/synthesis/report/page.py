"""Filling a report's template. Every value is escaped."""

import functools
from pathlib import Path

from jinja2 import Environment
from markupsafe import Markup

from masksynth._util import folders
from masksynth._util.pages import page_templates
from masksynth._util.text import percent, printable
from masksynth.llm.prices import dollars

REPORT_FILE = "report.html"


def write_page(folder: Path, template: str, **values: object) -> Path:
    path = folder / REPORT_FILE
    folders.write_file(path, _environment().get_template(f"{template}.html.j2").render(values))
    return path


@functools.cache
def _environment() -> Environment:
    environment = page_templates().overlay(finalize=_shown)
    environment.filters.update(
        dollars=dollars,
        number=lambda value: "unknown" if value is None else f"{value:,.0f}",
        percent=percent,
    )
    return environment


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
