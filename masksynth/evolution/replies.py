"""Reading a model's reply, however untidy. Nothing here runs its code."""

import ast
import hashlib
import re
import textwrap

from masksynth._util.code import parse_module, without_docstring

MAX_IDEA_CHARACTERS = 300

_THINKING = "(?:think|thinking|reasoning)"
FENCE = re.compile(r"`{3,}|(?<!~)~{3,}+(?=\w*+[ \t]*+$)", re.M)
_LANGUAGE = re.compile(
    r"\A[ \t]*(?:[\w+-]*[ \t]*\n|(?:python3?|py)\b(?:[ \t]+\w+=.*\n)?[ \t]*)", re.I
)


def without_drafts(reply: str) -> str:
    """The reply after the model's thinking, whose opening or closing tag may be missing."""
    text = re.split(rf"</{_THINKING}>", re.sub(r"\r\n?", "\n", reply), flags=re.I)[-1]
    return re.split(rf"<{_THINKING}>", text, flags=re.I)[0].strip("\n\ufeff")


def code_blocks(text: str) -> list[str]:
    """The fenced blocks of `text`, dedented. The last may lack its closing fence."""
    blocks = (textwrap.dedent(_LANGUAGE.sub("", block)) for block in FENCE.split(text)[1::2])
    return [block.strip("\n").rstrip() for block in blocks if block.strip()]


def extract_idea(text: str) -> str:
    """The sentence marked "Idea:", else the first line of prose before any code."""
    marked = re.search(r"^[^\w\n]{0,8}idea[*_ ]*:[*_\s]*(.+)", text, re.I | re.M)
    prose = re.split(r"```|^(?:def|import) ", text, maxsplit=1, flags=re.M)[0].strip()
    idea = marked[1] if marked else prose.partition("\n")[0]
    return idea.strip(" {}")[:MAX_IDEA_CHARACTERS]


def compact(code: str) -> str:
    """`code` without comments, docstrings and annotations, which cost tokens and do nothing."""
    tree = parsed(code)
    if tree is None:
        return code.strip()
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
            node.body = without_docstring(node.body) or node.body
    try:
        return ast.unparse(tree)
    except (RecursionError, ValueError):
        return code.strip()


def fingerprint(code: str) -> str:
    """The same for code that differs only in layout and comments."""
    return hashlib.sha256(compact(code).encode(errors="replace")).hexdigest()


def parsed(code: str) -> ast.Module | None:
    try:
        return parse_module(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
