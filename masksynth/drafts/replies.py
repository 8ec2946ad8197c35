"""The parts of a reply: attributes, a checker, and checkers for other readings. Nothing runs."""

import ast
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from masksynth.errors import InputError
from masksynth.evolution.replies import FENCE, code_blocks, parsed
from masksynth.formats.text import parse_yaml
from masksynth.sandbox.checker_code import FUNCTIONS

MOST_OTHER_READINGS = 4
_DEFINES = re.compile(rf"^def ({'|'.join(FUNCTIONS)})\b", re.M)
_READING = re.compile(r"\A#\s*(other )?reading\b[^:\n]{0,4}:[ \t]*(.*(?:\n#.*)*)", re.I)
_YAML = re.compile(r"\A[ \t]*ya?ml\b|^[ \t]*(attributes|base|impossible):", re.I | re.M)


@dataclass(frozen=True)
class Reading:
    code: str
    words: str  # the model's own, for what the code takes the sentence to mean


def readings(reply: str) -> tuple[Reading | None, list[Reading]]:
    """The last Python block, and those that are marked as other readings."""
    main, others = None, []
    for block in filter(_DEFINES.search, code_blocks(reply)):
        found = _READING.match(block)
        words = " ".join(found[2].replace("\n#", " ").split()) if found else ""
        code = _READING.sub(lambda found: f"# {found[2]}", _without_main_block(block))
        if found and found[1]:
            others.append(Reading(code, words))
        else:
            main = Reading(code, words)
    return main, others[:MOST_OTHER_READINGS]


def yaml_block(reply: str) -> dict[str, Any]:
    """The last one, with its keys in lower case. Raises InputError."""
    blocks = [b for b in FENCE.split(reply)[1::2] if _YAML.search(b) and not _DEFINES.search(b)]
    if not blocks:
        return {}
    text = textwrap.dedent(re.sub(r"(?i)\A[ \t]*ya?ml\b", "", blocks[-1]))
    data = parse_yaml(text, "the YAML block") or {}
    if not isinstance(data, dict):
        raise InputError("the YAML block: give 'attributes:' and lines below it")
    return {str(key).lower(): value for key, value in data.items()}


def functions_in(code: str) -> set[str]:
    return set(_DEFINES.findall(code))


def _without_main_block(code: str) -> str:
    """A usage example would be refused, and is no part of the checker."""
    tree, lines = parsed(code), code.split("\n")
    for node in reversed(tree.body if tree else []):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            del lines[node.lineno - 1 : node.end_lineno]
    return "\n".join(lines).rstrip() + "\n"
