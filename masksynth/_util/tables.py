"""A table of text cells, for the terminal, Markdown, LaTeX and HTML alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from masksynth._util.text import printable

NO_FIGURE = "-"


@dataclass(frozen=True)
class Table:
    """A titled table whose cells are already text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1  # the rest are figures

    def markdown(self) -> str:
        rule = "|" + "---|" * self.text_columns + "--:|" * (len(self.header) - self.text_columns)
        lines = [f"| {' | '.join(map(_escaped, row))} |" for row in [self.header, *self.rows]]
        parts = [f"### {self.title}", "\n".join([lines[0], rule, *lines[1:]]), self.note]
        return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(cell: str) -> str:
    return re.sub(r"[\\|<>`*\[\]]", r"\\\g<0>", printable(cell).replace("\n", " "))
