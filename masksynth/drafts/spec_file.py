"""The spec that a settled rule becomes. The engine writes its checker, which is never run here."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from masksynth._util import folders
from masksynth.drafts.answers import as_yaml
from masksynth.drafts.dialogue import Heard, Settled
from masksynth.drafts.replies import functions_in
from masksynth.drafts.results import DRAFT_RESULTS
from masksynth.errors import InputError
from masksynth.formats.instances import read_instance
from masksynth.formats.spreadsheets.table import column_key
from masksynth.formats.text import read_text

SPEC_FILE = "spec.yaml"
CHECKER_FILE = f"{DRAFT_RESULTS.kind}.py"
_KEYS = {"check": "checker", "cost": "cost"}
_HEAD = "# Written by `masksynth draft` ({}). This file and the checker are yours to edit.\n"


def write_spec(folder: Path, name: str, settled: Settled) -> Path:
    attributes = settled.setting.attributes
    others = {attribute.name for attribute in settled.setting.of_plans.attributes} - {*attributes}
    content = {
        "version": 1,
        "name": name,
        "base": settled.setting.base,
        "description": settled.description,
        "attributes": attributes,
        **{key: CHECKER_FILE for f, key in _KEYS.items() if f in functions_in(settled.code)},
        "examples": [_example(each, others) for each in settled.examples],
    }
    text = as_yaml({key: value for key, value in content.items() if value})
    folders.write_file(folder / SPEC_FILE, _head(text, settled.code) + text)
    return folder / SPEC_FILE


def refuse_if_edited(folder: Path) -> None:
    """Resuming writes both files anew."""
    if (folder / SPEC_FILE).is_file() and (folder / CHECKER_FILE).is_file():
        head, _, text = read_text(folder / SPEC_FILE).partition("\n")
        if f"{head}\n" != _head(text, read_text(folder / CHECKER_FILE)):
            raise InputError(
                f"{folder}: its {SPEC_FILE} or {CHECKER_FILE} has been edited, and resuming would "
                f"replace it; choose another --out, with --llm replay:{folder}"
            )


def solve_options(settled: Settled) -> tuple[list[str], list[str]]:
    """The options under which `solve` reads the user's sheet, and what it would still ask for."""
    setting, like = settled.setting, settled.setting.like
    if like is None or not like.is_sheet:
        return [], []
    attributes = settled.setting.attributes
    columns = dict(like.companions.columns or {})
    for name in attributes:
        if (column := like.column_for(name)) and column_key(column.title) != column_key(name):
            columns[name] = column.title
    given = replace(like.companions, columns=columns)
    options = [word for n, title in columns.items() for word in ("--column", f"{n}={title}")]
    options += [word for title in given.carry or () for word in ("--carry", title)]
    if setting.problem.has_windows:
        given = replace(given, speed=like.speed)
    for name in ("vehicles", "speed", "distance_matrix", "duration_matrix"):
        if value := getattr(given, name):
            options += [
                f"--{name.replace('_', '-')}",
                f"{value:g}" if name == "speed" else str(value),
            ]
    try:
        read_instance(like.path, setting.problem, None, given)
    except InputError as error:
        return options, [f"`solve` will need more: {error}"]
    if given.speed != like.companions.speed:
        return options, [f"--speed {given.speed:g} is a guess; give `solve` your own, in km/h."]
    return options, []


def _example(heard: Heard, others: set[str]) -> dict[str, Any]:
    example = heard.entry.model_dump(include={"routes", "vehicles", "instance"}, exclude_unset=True)
    instance = {key: value for key, value in example.pop("instance").items() if key not in others}
    if "vehicles" in example:
        kinds = instance["vehicles"]
        instance["vehicles"] = [
            {k: v for k, v in kind.items() if k not in others} for kind in kinds
        ]
    return {"allowed": heard.entry.allowed, **example, "instance": instance}


def _head(text: str, code: str) -> str:
    return _HEAD.format(hashlib.sha256(f"{text}{code}".encode()).hexdigest()[:8])
