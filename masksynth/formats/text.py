"""The one way that users' files become text, JSON or YAML, within stated limits."""

import difflib
import json
import re
import reprlib
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from masksynth.errors import InputError

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 1 * MEGABYTE  # specs, masks, solutions
MAX_INSTANCE_BYTES = 100 * MEGABYTE
MAX_NESTING = 32
MAX_JSON_CONTAINERS = 200_000
MAX_YAML_VALUES = 1_000_000  # with every alias written out

# Strings are matched so that the brackets inside them are passed over.
_JSON_STRUCTURE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')
# What a faulty line, or the one above, may show, and the mend. Inside a value these are harmless.
_YAML_SLIPS = {
    r"(?m)^ *\t": "YAML is indented with spaces, not tabs",
    r"(?m)^[ -]*\xa0|[:,]\xa0": "retype the no-break space there as a plain one",
    r"(?m)^```": "remove the ``` lines around it",
    r"\A\w[^:\n]*\n": "put # before a title or a remark",
}
# libyaml, where PyYAML was built with it, is ten times faster.
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_text(path: str | Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, without its byte order mark and with "\\n" for every line end."""
    path = Path(path)
    try:
        with _naming_faults(path, max_bytes), path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)  # a pipe has no size to look up
    except UnicodeDecodeError:
        hint = ", or if it is a workbook, name it .xlsx, .xls or .ods" * (path.suffix == ".csv")
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8{hint}") from None
    if len(text) > max_bytes:
        raise _too_large(path, max_bytes)
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, so it is not UTF-8 text; save it as UTF-8")
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    return text


def check_file(path: Path, max_bytes: int) -> None:
    """Raise InputError unless the file can be read, is not empty and is within the limit."""
    with _naming_faults(path, max_bytes), path.open("rb") as file:
        if not file.read(1):
            raise InputError(f"{path}: the file is empty")


def load_json(path: str | Path, max_bytes: int = MAX_INSTANCE_BYTES) -> Any:
    return parse_json(read_text(path, max_bytes), str(path))


def load_yaml(path: str | Path, max_bytes: int = MAX_TEXT_BYTES) -> Any:
    return parse_yaml(read_text(path, max_bytes), str(path))


def parse_json(text: str, source: str) -> Any:
    """JSON without repeated keys. NaN is let through, for the caller to name its field."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        _refuse_repeats((key for key, _ in pairs), source)
        return dict(pairs)

    _check_json_shape(text, source)
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}: line {error.lineno}, column {error.colno}: "
            f"not valid JSON: {_json_fault(error)}"
        ) from None
    except InputError:
        raise
    except ValueError:  # Python's own limit on the digits of an integer
        raise InputError(f"{source}: a number has thousands of digits") from None


def parse_yaml(text: str, source: str) -> Any:
    """One YAML document of plain data, without repeated keys."""

    class Loader(_SafeLoader):
        def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Any, Any]:
            if isinstance(node, yaml.MappingNode):
                keys = (key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
                _refuse_repeats(keys, f"{source}: line {node.start_mark.line + 1}")
            return super().construct_mapping(node, deep)

    try:
        _check_yaml_shape(text, source)
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}: {_yaml_fault(error, text)}") from None
    except InputError:
        raise
    # PyYAML lets Python's errors through for scalars such as 2024-13-45 and `!!bool x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{source}: not valid YAML: {error}; try quoting the value") from None


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    shortener = reprlib.Repr()
    shortener.maxstring = 60
    return shortener.repr(value)


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """'; did you mean ...?' if one of the known words is close to `word`, else nothing."""
    close = difflib.get_close_matches(word[:100], list(known), n=1, cutoff=cutoff)
    return f"; did you mean {close[0]!r}?" if close else ""


@contextmanager
def _naming_faults(path: Path, max_bytes: int) -> Iterator[None]:
    try:
        if path.stat().st_size > max_bytes:
            raise _too_large(path, max_bytes)
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def _too_large(path: Path, max_bytes: int) -> InputError:
    return InputError(f"{path}: the file is larger than the limit of {max_bytes / MEGABYTE:g} MB")


def _refuse_repeats(keys: Iterable[Hashable], where: str) -> None:
    seen = set()
    for key in keys:
        if key in seen:
            raise InputError(f"{where}: the key {quoted(key)} is given twice; keep one")
        seen.add(key)


def _too_deep(source: str) -> InputError:
    return InputError(f"{source}: nested deeper than the limit of {MAX_NESTING} levels")


def _check_json_shape(text: str, source: str) -> None:
    depth = 0
    for count, match in enumerate(_JSON_STRUCTURE.finditer(text)):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if depth > MAX_NESTING:
            raise _too_deep(source)
        if count > 2 * MAX_JSON_CONTAINERS:
            raise InputError(
                f"{source}: more than the limit of {MAX_JSON_CONTAINERS:,} lists and objects"
            )


def _check_yaml_shape(text: str, source: str) -> None:
    """Count values as if aliases were written out, from events, before anything is built."""
    values = 0
    enclosing: list[tuple[str | None, int]] = []  # anchor, and the count at the start
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            enclosing.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = enclosing.pop()
            sizes[anchor] = values - start
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in enclosing):
                raise InputError(f"{source}: the alias {quoted(event.anchor)} contains itself")
            values += sizes.get(event.anchor, 1)
        else:
            values += 1
        if len(enclosing) > MAX_NESTING:
            raise _too_deep(source)
        if values > MAX_YAML_VALUES:
            raise InputError(
                f"{source}: aliases expand to more than the limit of {MAX_YAML_VALUES:,} values"
            )


def _json_fault(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 30].strip()
    if not rest or error.msg.startswith("Unterminated"):
        return "it stops in the middle; the file seems to be cut off"
    if rest.startswith(("//", "/*", "#", "```")):
        return f"remove {quoted(rest.splitlines()[0])}, since JSON has no comments"
    if rest[0] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return f"remove the comma before {rest[0]}"
    return f"{error.msg}, at {quoted(rest)}"


def _yaml_fault(error: yaml.MarkedYAMLError, text: str) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    near = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
    hint = next((f"; {mend}" for sign, mend in _YAML_SLIPS.items() if re.search(sign, near)), "")
    return f"line {line + 1}: not valid YAML: {error.problem}{hint}"
