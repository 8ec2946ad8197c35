"""The keywords and sections of a TSPLIB or VRPLIB file, before they are given a meaning."""

import re
from array import array
from dataclasses import dataclass, field
from itertools import dropwhile

from masksynth.errors import InputError
from masksynth.formats.lines import MAX_NODES, Line, lines_of
from masksynth.formats.text import quoted, suggestion

KEYWORDS = (
    "NAME",
    "COMMENT",
    "TYPE",
    "DIMENSION",
    "CAPACITY",
    "DISTANCE",
    "SERVICE_TIME",
    "VEHICLES",
    "VEHICLES_MAX_DISTANCE",
    "VEHICLES_MAX_DURATION",
    "VEHICLES_MAX_RELOADS",
    "EDGE_WEIGHT_TYPE",
    "EDGE_WEIGHT_FORMAT",
    "NODE_COORD_TYPE",
    "DISPLAY_DATA_TYPE",
)
# Sections of one row per node, and the columns after the node's number.
TABLES = {
    "NODE_COORD_SECTION": ("x", "y"),
    "DISPLAY_DATA_SECTION": ("x", "y"),
    "DEMAND_SECTION": ("demand",),
    "BACKHAUL_SECTION": ("pickup",),
    "SERVICE_TIME_SECTION": ("service time",),
    "TIME_WINDOW_SECTION": ("open", "close"),
    "RELEASE_TIME_SECTION": ("release time",),
    "PRIZE_SECTION": ("prize",),
}
# Sections of one row per vehicle, and the column after the vehicle's number. None is any number.
VEHICLE_TABLES = {
    "CAPACITY_SECTION": "capacity",
    "VEHICLES_FIXED_COST_SECTION": "fixed cost",
    "VEHICLES_UNIT_DISTANCE_COST_SECTION": "unit cost",
    "VEHICLES_DEPOT_SECTION": "depot",
    "VEHICLES_MAX_DISTANCE_SECTION": "longest distance",
    "VEHICLES_MAX_DURATION_SECTION": "longest shift",
    "VEHICLES_MAX_RELOADS_SECTION": "most reloads",
    "VEHICLES_ALLOWED_CLIENTS_SECTION": None,
    "VEHICLES_RELOAD_DEPOT_SECTION": None,
}
WEIGHTS, DEPOTS = "EDGE_WEIGHT_SECTION", "DEPOT_SECTION"
MAX_VEHICLES = 100_000

_FIELD = re.compile(r"(?!(?:nan|inf|infinity)\b)([a-z]\w*)\s*:?\s*(.*)", re.IGNORECASE)


@dataclass
class Document:
    """A file's keywords and sections, by name."""

    source: str
    keywords: dict[str, Line] = field(default_factory=dict)  # the line's text is the value
    tables: dict[str, dict[float, list[float]]] = field(default_factory=dict)  # by node number
    vehicle_tables: dict[str, dict[float, list[float]]] = field(default_factory=dict)
    lists: dict[str, "array[float]"] = field(default_factory=dict)  # weights and depots
    ended: bool = False  # by EOF

    def error(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}")

    def has(self, name: str) -> bool:
        parts = (self.keywords, self.tables, self.vehicle_tables, self.lists)
        return any(name in part for part in parts)

    def require(self, name: str) -> None:
        if not self.has(name):
            mend = "add it" if self.ended else "the file may be cut off"
            raise self.error(f"{name} is missing; {mend}")

    def word(self, keyword: str) -> str:
        """The first word of the value, in capitals: some files add a remark after it."""
        self.require(keyword)
        return "".join(self.keywords[keyword].text.upper().split(maxsplit=1)[:1])

    def number(self, keyword: str) -> float:
        self.require(keyword)
        line = self.keywords[keyword]
        return line.to_number(line.text, keyword)

    @property
    def dimension(self) -> int:
        nodes = self.number("DIMENSION")
        return self.keywords["DIMENSION"].to_count(nodes, "DIMENSION", MAX_NODES)

    @property
    def three_dimensional(self) -> bool:
        metric = self.word("EDGE_WEIGHT_TYPE") if self.has("EDGE_WEIGHT_TYPE") else ""
        if metric == "EXPLICIT" and self.has("NODE_COORD_TYPE"):
            return self.word("NODE_COORD_TYPE") == "THREED_COORDS"
        return metric.endswith("_3D")

    @property
    def node_numbers(self) -> range:
        """From 1, or from 0 in the few files that count so."""
        first = 0 if any(0 in table for table in self.tables.values()) else 1
        return range(first, first + self.dimension)

    def rows(self, section: str) -> list[list[float]]:
        """A table's rows, by node number."""
        self.require(section)
        table = self.tables[section]
        if len(table) != self.dimension:
            cut = "" if self.ended or len(table) > self.dimension else "; the file may be cut off"
            raise self.error(
                f"{section} lists {len(table)} nodes, but DIMENSION is {self.dimension}{cut}"
            )
        numbers = self.node_numbers
        for number in numbers:
            if number not in table:
                raise self.error(f"{section} has no row for node number {number}")
        return [table[number] for number in numbers]

    def column(self, section: str) -> list[float]:
        return [value for (value,) in self.rows(section)]


def read_document(text: str, source: str) -> Document:
    document = Document(source)
    section = None
    for line in dropwhile(_is_title, lines_of(text, source)):
        if document.ended:
            if line.text.upper() != "EOF":
                raise line.error("there is text after EOF; a file holds one instance")
        elif found := _FIELD.fullmatch(line.text):
            section = _begin_field(document, found[1].upper(), Line(source, line.number, found[2]))
        elif section is not None:
            _add_to_section(document, section, line)
        elif not line.text.startswith("#"):
            raise line.error(f"expected 'KEYWORD : value' or a section, not {quoted(line.text)}")
    return document


def _is_title(line: Line) -> bool:
    """Words above the first keyword. What could be a field that we lack is left to be refused."""
    first, *rest = line.text.upper().split(maxsplit=2)
    like_a_field = ":" in line.text or "_" in first or (len(rest) == 1 and rest[0][0].isdigit())
    return first not in KEYWORDS and not like_a_field


def _begin_field(document: Document, name: str, value: Line) -> str | None:
    """Record a keyword, or open a section and return its name."""
    if name == "EOF":
        document.ended = True
        return None
    if document.has(name) and name != "COMMENT":
        raise value.error(f"{name} is given twice; keep one")
    if name in KEYWORDS:
        document.keywords.setdefault(name, value)
        if name == "DIMENSION":
            value.to_count(document.number(name), name, MAX_NODES)
        return None
    if name in TABLES:
        document.tables[name] = {}
    elif name in VEHICLE_TABLES:
        document.vehicle_tables[name] = {}
    elif name in (WEIGHTS, DEPOTS):
        document.lists[name] = array("d")
    else:
        hint = suggestion(name, [*KEYWORDS, *TABLES, *VEHICLE_TABLES, WEIGHTS, DEPOTS], cutoff=0.9)
        raise value.error(
            f"the field {quoted(name)} is not modelled"
            f"{hint or '; remove it to solve the problem without it'}"
        )
    if value.text:
        _add_to_section(document, name, value)
    return name


def _add_to_section(document: Document, section: str, line: Line) -> None:
    if section in document.lists:
        nodes = document.dimension if document.has("DIMENSION") else MAX_NODES
        values = document.lists[section]
        repeats_dimension = document.has("TYPE") and document.word("TYPE") == "SOP"
        room = nodes * nodes + repeats_dimension if section == WEIGHTS else nodes + 1
        values.extend(line.numbers(section, most=room - len(values)))
        return
    if section in document.vehicle_tables:
        _add_vehicle(document.vehicle_tables[section], section, line)
        return
    table = document.tables[section]
    height = ["z"] if section == "NODE_COORD_SECTION" and document.three_dimensional else []
    number, *row = line.columns(section, "node number", *TABLES[section], *height)
    if number in table:
        raise line.error(f"{section} lists node number {number} twice")
    table[number] = row
    line.to_count(len(table), "the number of nodes", MAX_NODES)


def _add_vehicle(table: dict[float, list[float]], section: str, line: Line) -> None:
    if column := VEHICLE_TABLES[section]:
        number, *row = line.columns(section, "vehicle number", column)
    else:
        number, *row = line.numbers(section, most=MAX_NODES + 1)
    if number in table:
        raise line.error(f"{section} lists vehicle number {number} twice")
    table[line.to_count(number, "the vehicle's number", MAX_VEHICLES)] = row
