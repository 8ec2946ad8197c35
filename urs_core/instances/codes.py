"""Names and booleans as the numbers that tensors hold, and back."""

from typing import Any

from urs_core.instances.fields import Field


def encoded(value: Any, field: Field) -> Any:
    """A value, or nested lists of them, as numbers. None is 0."""
    if not field.values:
        return value
    codes = {name: code for code, name in _by_code(field).items()} | {None: 0}
    return _mapped(value, codes)


def decoded(value: Any, field: Field, depots: int) -> Any:
    """The reverse of `encoded`: None at `depots` first nodes, and on a matrix's diagonal."""
    if not field.values:
        return value
    values = _mapped(value, {0: None} | _by_code(field))
    if field.axis == "node":
        return [None] * depots + values[depots:]
    if field.axis == "arc":
        return [
            [None if a == b or (min(a, b) < depots and not v) else v for b, v in enumerate(row)]
            for a, row in enumerate(values)
        ]
    return values


def _by_code(field: Field) -> dict[int, Any]:
    if isinstance(field.values[0], bool):
        return {0: False, 1: True}
    return dict(enumerate(field.values, start=1))


def _mapped(value: Any, table: dict[Any, Any]) -> Any:
    return [_mapped(item, table) for item in value] if isinstance(value, list) else table[value]
