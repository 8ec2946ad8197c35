"""Lines of numbers, as benchmark files hold them, with errors that name the line."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from typing import Any

from masksynth.errors import InputError
from masksynth.formats.rounding import Rounding
from masksynth.formats.text import quoted
from urs_core.problem.problem import Problem

MAX_NODES = 5_100
NODE_LIMIT = "the limit of 5,000 customers and 100 depots"

_NON_BLANK_LINE = re.compile(r"\S[^\n]*")


@dataclass(frozen=True)
class Line:
    source: str
    number: int
    text: str

    def error(self, message: str) -> InputError:
        return InputError(f"{self.source}: line {self.number}: {message}")

    def numbers(self, what: str, most: int) -> list[float]:
        """The line's finite numbers, whole ones as int. `what` names them in errors."""
        words = self.text.split(maxsplit=most)
        if len(words) > most:
            raise self.error(f"{what} has more values than expected")
        return [self.to_number(word, what) for word in words]

    def columns(self, what: str, *names: str) -> list[float]:
        """Exactly one number for each name."""
        words = self.text.split(maxsplit=len(names))
        if len(words) != len(names):
            raise self.error(
                f"{what} needs {len(names)} values ({', '.join(names)}) with spaces between them, "
                f"but the line is {quoted(self.text)}"
            )
        return [self.to_number(word, what) for word in words]

    def to_number(self, word: str, what: str) -> float:
        try:
            value = float(word)
        except ValueError:
            hint = "; write decimals with a point" if "," in word else ""
            raise self.error(f"{what}: {quoted(word)} is not a number{hint}") from None
        if not math.isfinite(value):
            raise self.error(f"{what}: {quoted(word)} is not a finite number")
        return int(value) if value.is_integer() else value

    def to_count(self, value: float, what: str, most: int | None = None) -> int:
        if not isinstance(value, int) or value < 1:
            raise self.error(f"{what} is {value}, but must be a whole number, at least 1")
        if most is not None and value > most:
            limit = NODE_LIMIT if most == MAX_NODES else f"the limit of {most:,}"
            raise self.error(f"{what} is {value:,}, above {limit}")
        return value


@dataclass(frozen=True)
class SheetExtras:
    """What a sheet of orders says beyond the instance, for the sheets and the page of its plan."""

    lon_lat: list[list[float]] | None  # each node's degrees; distances are then kilometres
    clock_times: bool  # times were written as on a clock, and are minutes after midnight
    timed: bool  # travel times are known, which on the globe takes a speed or a matrix
    service: list[float]  # per node, even where no rule is on time
    never_closing: set[int]  # the nodes whose window has a blank end
    columns: dict[str, list[str]]  # each node's cells in the columns that go to the stop sheet


@dataclass
class Parsed:
    """What a reader makes of a file: the keys of a JSON instance, not yet validated."""

    data: dict[str, Any]
    rounding: Rounding = Rounding.NONE  # the format's convention for Euclidean distances
    rounding_note: str = ""  # why, where that is not the usual one
    round_matrix: bool = False  # the matrix holds Euclidean distances that are not rounded yet
    positions: list[list[float]] | None = None  # to draw by, where there are no coordinates
    notes: list[str] = field(default_factory=list)  # choices that the user should hear of
    problem: Problem | None = None  # where the reader has settled it, in place of a variant
    shipped_spec: str | None = None  # the spec that states the format's own rules
    published_scale: float = 1  # a published solution states its cost times this
    sheet: SheetExtras | None = None


def lines_of(text: str, source: str) -> Iterator[Line]:
    """The lines that are not blank, lazily, so that an oversized file is refused early."""
    number, position = 1, 0
    for match in _NON_BLANK_LINE.finditer(text):
        number += text.count("\n", position, match.start())
        position = match.start()
        yield Line(source, number, match[0].rstrip())


def lines_below_title(text: str, source: str) -> Iterator[Line]:
    """The lines of a file that holds only numbers, without its title, remarks after # and EOF."""
    bare = (
        Line(source, x.number, x.text.partition("#")[0].strip()) for x in lines_of(text, source)
    )
    filled = (line for line in bare if line.text.upper() not in ("", "EOF"))
    return dropwhile(lambda line: any(map(str.isalpha, line.text)), filled)


def leading_widths(head: str) -> list[int]:
    """How many values the first two lines of numbers have, which tells such formats apart."""
    return [len(line.text.split()) for line in islice(lines_below_title(head, ""), 2)]


def numbered_rows(lines: Iterator[Line], what: str, columns: Sequence[str]) -> list[list[float]]:
    """The remaining lines as a table, whose first column counts from 0 at the depot."""
    rows: list[list[float]] = []
    for line in lines:
        row = line.columns(what, *columns)
        if row[0] != len(rows):
            raise line.error(
                f"{columns[0]} is {row[0]}, but {len(rows)} comes next (the depot is 0)"
            )
        rows.append(row)
        line.to_count(len(rows), "the number of nodes", MAX_NODES)
    return rows


def next_line(lines: Iterator[Line], source: str, what: str) -> Line:
    line = next(lines, None)
    if line is None:
        raise InputError(f"{source}: the file ends before {what}; it seems to be cut off")
    return line
