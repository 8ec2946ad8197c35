"""`--like`: the columns of a user's sheet or instance, and what a model may know of them."""

import keyword
import math
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from masksynth.drafts.scales import flattened, rounded
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile, read_instance
from masksynth.formats.json_planning import VEHICLE_KEYS
from masksynth.formats.spreadsheets import cells, fleet, orders
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.headers import Headers
from masksynth.formats.spreadsheets.table import (
    Cell,
    Sheet,
    SheetTable,
    column_key,
    parse_table,
    read_sheet,
)
from masksynth.formats.text import parse_json
from masksynth.specs import load_spec, spec_for
from masksynth.specs.loading import problem_of
from masksynth.specs.schema import MAX_ATTRIBUTES, MAX_VALUES, parse
from urs_core.instances.plain import PLANNING_KEYS, listed_kinds
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant

BLANK = "none"  # the name that a blank cell has
_USUAL_SPEED = 30  # km/h. Plans are made up, so only its order of magnitude matters
_FLAGS = {"yes", "no", "y", "n", "true", "false"}
_MOST_TOLD = 12  # different values of a column that a model is told
_PERSONAL = re.compile(
    r"name|addr|street|town|city|post|zip|phone|\btel|mobile|mail|contact|note|comment|remark"
    r"|instruct|descr|customer$|client$|company|recipient|consignee|driver$|plate|\breg\b|registr"
    r"|account$|\b(id|no|nr|number|ref|reference|code)$"
)
_FROM_THE_DATA = {"durations", "duration_limit"}  # constraints that no variant's name spells
_NOT_COLUMNS = {"variant", "name", "comment", "depots", "coordinates", "service_time"}
_NOT_COLUMNS |= {"duration_matrix", "duration_limit", "max_vehicles", "max_vehicles_per_depot"}


@dataclass(frozen=True)
class Column:
    """One that masksynth does not read unless a spec declares it."""

    name: str
    title: str
    entry: dict[str, Any]  # the attribute that reads it. Without a range or values, it is prose
    is_clock: bool = False

    @property
    def is_usable(self) -> bool:
        return bool(self.entry.keys() & {"values", "integers", "uniform"})


class Like:
    """A user's file. Only `told` may go to a model."""

    def __init__(self, path: str | Path, companions: Companions) -> None:
        self.path, self.companions = path, companions
        self.titles: dict[str, str] = {}  # the user's, for each key
        self._repeats: dict[str, bool] = {}  # whether a column's values come again and again
        self._scratch = tempfile.TemporaryDirectory()
        self._reading = companions
        self._has_own_fleet = True
        sheet = read_sheet(path)
        text = sheet if isinstance(sheet, str) else ""  # none in a workbook
        self.is_sheet = not text or (
            orders.recognises(text[:10_000], companions) and text.lstrip()[0] != "{"
        )
        if self.is_sheet:
            found, problem = self._of_sheets(sheet)
        elif text.lstrip().startswith("{"):
            found, problem = self._of_json(parse_json(text, str(path)))
        else:
            found, problem = [], read_instance(path, None, None, companions, _shipped).problem
        names = tuple(name for name in problem.names if name not in _FROM_THE_DATA)
        self.base = spec_for(Problem(names)).name
        self.columns = {column.name: column for column in found}
        self.titles |= {column.name: column.title for column in found}
        self.file = self._with_most_columns()

    def read(self, attributes: Mapping[str, Any]) -> InstanceFile:
        """The file with these attributes, and with every other column that a rule could use."""
        taken = {found.name for name in attributes if (found := self.column_for(name))}
        others = [c for c in self.columns.values() if c.is_usable and c.name not in taken]
        spare = others[: MAX_ATTRIBUTES - len(attributes)]
        entries = {**attributes, **{column.name: column.entry for column in spare}}
        content = parse({"base": self.base, "attributes": entries, "checker": "-"}, "attributes")
        reading = self._reading
        if self.is_sheet:
            chosen = {n: c.title for n in entries if (c := self.column_for(n))}
            carry = [title for title in reading.carry or () if title not in chosen.values()]
            reading = replace(reading, columns={**(reading.columns or {}), **chosen}, carry=carry)
        file = read_instance(self.path, problem_of(content, "attributes"), None, reading)
        if self._has_own_fleet:
            return file
        of_a_fleet = {"vehicles", "service_time"} - file.problem.fields.keys()
        instance = {key: value for key, value in file.instance.items() if key not in of_a_fleet}
        return replace(file, instance=instance | {"capacity": 8 * max(instance["demand"]) or 1})

    @property
    def speed(self) -> float | None:
        """The user's, or else a usual one if the sheet needs one."""
        return self._reading.speed

    def column_for(self, name: str) -> Column | None:
        found = (c for c in self.columns.values() if column_key(name) == column_key(c.name))
        return next(found, None)

    def told(self, description: str) -> dict[str, Any]:
        """Names, types and rounded ranges, and the ids that `description` itself gives away."""
        instance = self.file.instance
        return {
            "columns": [self._told_of(column, description) for column in self.columns.values()],
            "ids": self.named_ids(description),
            "vehicles": mentioned([kind["name"] for kind in listed_kinds(instance)], description),
        }

    def named_ids(self, description: str) -> list[str]:
        ids = self.file.problem.planning(self.file.instance).get("ids", [])
        numbers = re.findall(r"(?i)(?:order|customer|stop|id)s? #?(\d+)", description)
        meant = {number.lstrip("0") for number in numbers}
        return [name for name in ids if name.lstrip("0") in meant or mentioned([name], description)]

    def told_values(self, column: Column, description: str) -> list[str]:
        """All of a few categories. Of names, addresses and notes, only those in `description`."""
        values = [value for value in column.entry.get("values", ()) if isinstance(value, str)]
        named = mentioned(values, description)
        is_meant = bool(named or mentioned([column.name.replace("_", " ")], description))
        is_brief = all(len(value) <= 20 and len(value.split()) <= 2 for value in values)
        is_category = (self._repeats.get(column.name) or is_meant) and len(values) <= _MOST_TOLD
        if is_category and is_brief and not _is_personal(column):
            return values
        return [value for value in values if value in named or value == BLANK]

    def _told_of(self, column: Column, description: str) -> dict[str, Any]:
        entry = column.entry
        if not column.is_usable:
            kind = "free text, which no rule can use"
        elif entry.get("values") == [True, False]:
            kind = "True or False"
        elif "values" in entry:
            told = self.told_values(column, description)
            kind = f"one of {told}"
            if len(told) < len(entry["values"]):
                told = [value for value in told if value != BLANK]
                kind = "text that is kept from you" + (f", but for {told}" if told else "")
        else:
            low, high = entry.get("integers") or entry["uniform"]
            kind = "a whole number" if "integers" in entry else "a number"
            kind = "a time in minutes" if column.is_clock else kind
            kind += "" if _is_personal(column) else f" from {low:g} to {high:g}"
        blank = f"; a blank cell is {entry['default']!r}" if "default" in entry else ""
        return {
            "name": column.name,
            "title": column.title,
            "per": entry["per"],
            "kind": kind + blank,
        }

    def _with_most_columns(self) -> InstanceFile:
        try:
            return self.read({})
        except InputError:
            if not self.is_sheet:
                raise
        found = self.columns  # a column that the reader has doubts about must not stop the others
        self.columns = {n: replace(c, entry={"per": c.entry["per"]}) for n, c in found.items()}
        for name, column in found.items():
            unread, self.columns[name] = self.columns[name], column
            try:
                self.read({})
            except InputError:
                self.columns[name] = unread
        return self.read({})

    def _of_sheets(self, content: Sheet) -> tuple[list[Column], Problem]:
        given = fleet.with_own_fleet(self.companions, content, self.path)
        headers = Headers(orders.COLUMNS | {"capacity": ()}, given)
        table = parse_table(content, str(self.path), headers.is_known, "column names such as id")
        headers.find(table)
        kinds = [cells.TYPES.get(column_key(cell.text)) for cell in table.column("type")]
        depots = [row for row, kind in zip(table.rows, kinds, strict=True) if kind == "depot"]
        rows = [row for row, kind in zip(table.rows, kinds, strict=True) if kind != "place"]
        rows = [row for row in rows if row not in (depots or rows[:1])]
        sheets = [(table, rows, "customer")]
        if given.vehicles is not None:
            vehicles = fleet.read_fleet(given.vehicles, fleet.headers(given, []))
            sheets.append((vehicles, vehicles.rows, "vehicle"))
        elif table.fills("demand") and not table.fills("capacity"):
            stand_in = Path(self._scratch.name) / "fleet.csv"
            stand_in.write_text("name,count,capacity\nvehicle,1000,1e9\n")
            given, self._has_own_fleet = replace(given, vehicles=stand_in), False
        others = [
            (per, [Cell(sheet, row, place, "-") for row in sheet.rows], used)
            for sheet, used, per in sheets
            for place in _other_places(sheet, with_type=sheet is table and None in kinds)
        ]
        carry = [*(given.carry or ()), *(column[0].title for _, column, _ in others)]
        self._reading = replace(given, carry=carry)
        try:
            problem = read_instance(self.path, None, None, self._reading).problem
        except InputError:  # if it is not for want of travel times, it comes again
            self._reading = replace(self._reading, speed=given.speed or _USUAL_SPEED)
            problem = read_instance(self.path, None, None, self._reading).problem
        for key, name in {"demand": "demand", "service_time": "service"}.items():
            if table.has(name):
                self.titles[key] = table.column(name)[0].title
        self.titles["distance_matrix"] = "km"
        found: list[Column] = []
        for per, column, used in others:
            name = _free_name(column[0].title, per, problem, [each.name for each in found])
            own = [cell for cell in column if cell.row in used]
            if not any(cell.text for cell in own):  # it is filled in the depot's row alone
                per, own = "instance", [cell for cell in column if cell.text]
            values, is_clock = _cell_values(own)
            found.append(self._column(name, column[0].title, per, values, is_clock))
        return found, problem

    def _of_json(self, data: dict[str, Any]) -> tuple[list[Column], Problem]:
        given = {str(key).strip().lower(): value for key, value in data.items()}
        try:
            problem = variant(str(given.get("variant", "")))
        except ValueError:
            raise InputError(f'{self.path}: write its variant, as in "variant": "cvrp"') from None
        depots, found = given.get("depots", min(problem.depots, 1)), []
        for key, value in given.items():
            if key not in {*problem.fields, *PLANNING_KEYS, *_NOT_COLUMNS} and value is not None:
                per, values = "instance", [value]
                if isinstance(value, list) and value and isinstance(value[-1], list):
                    per, values = "pair", [v for v in flattened(value) if v is not None]
                elif isinstance(value, list):
                    per, values = "customer", value[depots if type(depots) is int else 1 :]
                found.append(self._column(key, key, per, values))
        kinds = [kind for kind in listed_kinds(given) if isinstance(kind, dict)]
        for key in dict.fromkeys(key for kind in kinds for key in kind):
            if key.lower() not in VEHICLE_KEYS:
                found.append(self._column(key, key, "vehicle", [kind.get(key) for kind in kinds]))
        several = ["multi_depot"] * (type(depots) is int and depots > 1)
        return found, problem.with_constraints(*several)

    def _column(
        self, name: str, title: str, per: str, values: Sequence[Any], is_clock: bool = False
    ) -> Column:
        filled, entry = [value for value in values if value is not None], dict[str, Any](per=per)
        blank: Any = None
        if all(isinstance(value, bool) for value in filled):
            entry["values"], blank = [True, False], False
        elif all(isinstance(value, int | float) for value in filled):
            blank = 0
            low = min([*filled, *[blank] * (len(filled) < len(values))])
            is_whole = all(value % 1 == 0 for value in filled)
            bounds = [rounded(low, math.floor), rounded(max(filled), math.ceil)]
            entry["integers" if is_whole else "uniform"] = bounds
        else:
            names = list({str(value).casefold(): str(value) for value in filled}.values())
            self._repeats[name] = 2 * len(names) <= len(filled)
            blank = next((each for each in names if each.casefold() == BLANK), BLANK)
            names += [blank] * (blank not in names and (len(names) < 2 or None in values))
            if len(names) <= MAX_VALUES and max(map(len, names)) <= 100:
                entry["values"] = sorted(names)
        if None in values and len(entry) > 1:
            entry["default"] = blank
        return Column(name, title, entry, is_clock)


def mentioned(names: Iterable[str], description: str) -> list[str]:
    """Those of `names` that are words of `description`. A bare number may be any amount."""
    text = description.casefold()
    return [
        name
        for name in names
        if name.casefold().removesuffix("s") in text
        and not re.fullmatch(r"0|[1-9]\d*|a|i|s", name.casefold())
        and re.search(rf"(?<!\w){re.escape(name.casefold().removesuffix('s'))}(e?s)?(?!\w)", text)
    ]


def _is_personal(column: Column) -> bool:
    return bool(_PERSONAL.search(column.name.replace("_", " ")))


def _shipped(name: str) -> Problem:
    return load_spec(name).problem


def _other_places(table: SheetTable, with_type: bool) -> Iterator[int]:
    ours = {place for name, place in table.places.items() if not (with_type and name == "type")}
    for place, title in enumerate(table.header.cells):
        is_filled = any(row.cells[place] for row in table.rows)
        if title and is_filled and place not in ours | table.carried:
            yield place


def _cell_values(column: list[Cell]) -> tuple[list[Any], bool]:
    """The cells as booleans, numbers or text, None if blank, and whether they are clock times."""
    filled = [cell for cell in column if cell.text]
    if all(cell.text.casefold() in _FLAGS for cell in filled):
        return [cell.text[0] in "yYtT" if cell.text else None for cell in column], False
    try:
        is_clock = all(cells.clock(cell) is not None for cell in filled)
        if is_clock or not any(re.match(r"0\d", cell.text) for cell in filled):
            read = cells.clock if is_clock else lambda cell: cells.number(cell, signed=True)
            return [read(cell) if cell.text else None for cell in column], is_clock
    except InputError:
        pass
    return [cell.text or None for cell in column], False


def _free_name(title: str, per: str, problem: Problem, taken: list[str]) -> str:
    """A name by which a spec finds the column, unless that name is in use."""
    plain = unicodedata.normalize("NFKD", re.split(r"[(\[]", title)[0]).encode("ascii", "ignore")
    name = re.sub(r"[\W_]+", "_", plain.decode()).strip("_").lower()[:60]
    used = {*problem.fields, *problem.arguments, *_NOT_COLUMNS, *PLANNING_KEYS, *taken}
    used |= {*VEHICLE_KEYS, *fleet.COLUMNS} if per == "vehicle" else set()
    while not name.isidentifier() or keyword.iskeyword(name) or name in used:
        name = f"{'vehicle' if per == 'vehicle' else 'order'}_{name}"
    return name
