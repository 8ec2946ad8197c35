"""Tables as LaTeX that any engine compiles, whatever a model or a spec is called."""

import re
from collections.abc import Sequence

from masksynth._util import folders
from masksynth._util.tables import Table
from masksynth._util.text import printable

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_UNKNOWN_TO_PDFLATEX = re.compile(r"[^\s -~À-ÏÑ-Ýß-ïñ-ýÿ]")  # with its default fonts
_SHRUNK_TO_THE_PAGE = [
    r"\resizebox*{!}{\ifdim\totalheight>.8\textheight .8\textheight\else\totalheight\fi}{%",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
]
_TABLES_HELD = 10  # LaTeX fails if too many wait for their page


def latex(tables: Sequence[Table]) -> str:
    """Each table is labelled after its title, such as `tab:spend-per-run`."""
    parts, labels = ["% Needs the packages booktabs and graphicx.\n"], list[str]()
    for table in tables:
        stem = folders.slug(table.title.partition(" (suite version")[0])
        labels.append(folders.unused_name(stem, labels))
        parts.append(_table(table, labels[-1]))
        if len(labels) % _TABLES_HELD == 0:
            parts.append("\\clearpage\n")
    return "\n".join(parts)


def _table(table: Table, label: str) -> str:
    columns = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{_escaped(f'{table.title}. {table.note}'.strip())}}}",
        rf"\label{{tab:{label}}}",
        *_SHRUNK_TO_THE_PAGE,
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _line(table.header),
        r"\midrule",
        *map(_line, table.rows),
        r"\bottomrule",
        r"\end{tabular}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"


def _escaped(text: str) -> str:
    text = " ".join(printable(text).split())
    text = _UNKNOWN_TO_PDFLATEX.sub(lambda found: f"(U+{ord(found[0]):04X})", text)
    return text.translate(_ESCAPES).replace("--", "-{}-")
