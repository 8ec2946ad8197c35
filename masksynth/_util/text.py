"""Keeping text from users and models as text, wherever it is shown."""

import re

# Control characters but tab and newline, marks that reorder a line, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with terminal escapes and other control characters spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def csv_cell(value: object) -> object:
    """`value` such that no spreadsheet takes it for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, such as '1 route' or '1,200 routes'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float | None) -> str:
    """A share as a percentage, rounded down so that only a flawless score reads as 100%."""
    return "-" if share is None else f"{int(share * 1000 + 1e-9) / 10:g}%"
