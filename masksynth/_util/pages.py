"""The templates of HTML pages. Every value is escaped."""

from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined


def page_templates() -> Environment:
    """A new environment for those in `templates/reports`, to which a page adds its filters."""
    folder = files("masksynth.templates") / "reports"
    return Environment(
        loader=FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
