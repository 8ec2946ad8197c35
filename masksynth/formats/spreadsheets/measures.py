"""Amounts that are added to or compared with each other, brought to one unit."""

import re

from masksynth.formats.spreadsheets import cells, units
from masksynth.formats.spreadsheets.table import Cell
from masksynth.formats.spreadsheets.units import Unit
from masksynth.formats.text import quoted
from urs_core.instances.fields import Attribute

_FLAGS = dict.fromkeys(("yes", "y", "true", "1"), True)
_FLAGS |= dict.fromkeys(("no", "n", "false", "0"), False)
_NO_UNIT = re.compile(r"(?i)\bper\b.*|\b(max|maximum|total|each|optional|required)\b")


class Measures:
    """Reads the amounts of one day. In each group, the first column that states a unit sets it."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}  # in order, and each once
        self.clocks: list[tuple[Cell, float]] = []  # the attributes that are written as 12:00
        self._first: dict[str, tuple[Unit, Cell]] = {}

    def load(self, cell: Cell, signed: bool = False) -> float:
        return self.amount(cell, "load", signed)

    def money(self, cell: Cell) -> float:
        currency = units.unit_of_title(cell.title, cell.name, units.CURRENCIES)
        return units.scaled(cells.number(cell), self._factor(cell, currency, "money"))

    def money_per_kilometre(self, cell: Cell) -> float:
        per = cell.unit or units.KILOMETRES
        if per.kind != units.LENGTH:
            raise cell.error(f"this is a cost per km or per mile, but its title has {per.name}")
        return self._money_per(cell, per)

    def money_per_minute(self, cell: Cell) -> float:
        hourly = re.search(r"(?i)hourly|\bph\b", cell.title)
        per = cell.unit or (units.HOURS if hourly else None)
        is_unknown = set(units.words_of(cell.remark)) - units.CURRENCIES.keys()
        if per.kind != units.TIME if per else is_unknown or re.search(r"(?i)\bper\b", cell.title):
            raise cell.error("this is a cost per minute or per hour; say in its title which")
        return self._money_per(cell, per or units.MINUTES)

    def amount(self, cell: Cell, group: str, signed: bool = False) -> float:
        """`group` is a field's unit, as a spec names it."""
        value, stated = cells.number(cell, signed), cell.unit
        if declared := units.MEASURES.get(group):
            if stated and stated.kind != declared.kind:
                raise cell.error(f"the spec has it in {group}; convert the column, and its title")
            return units.scaled(value, (stated or declared).size / declared.size)
        if group == "distance":  # times too
            is_ours = stated and stated.kind in (units.LENGTH, units.TIME)
            return units.scaled(value, stated.size if stated and is_ours else 1)
        if group in ("number", "count"):  # the spec does not say which of these go together
            if stated and self._first.setdefault(stated.kind, (stated, cell))[0] != stated:
                raise _mismatch(cell, stated, *self._first[stated.kind])
            return value
        if stated is None and (words := units.words_of(_NO_UNIT.sub("", cell.remark))):
            stated = Unit(cell.remark, re.sub(r"e?s?$", "", words[-1]))  # such as boxes
        return units.scaled(value, self._factor(cell, stated, group))

    def attribute(self, cell: Cell, attribute: Attribute) -> float | str | bool:
        if not cell.text:
            if attribute.default is None:
                raise cell.error(
                    f"it is blank; fill it, or give {attribute.name} a default: in the spec"
                )
            return attribute.default
        if attribute.values:
            return _named_value(cell, attribute)
        if (minutes := cells.clock(cell)) is None:
            return self.amount(cell, attribute.unit, attribute.may_be_negative)
        self.clocks.append((cell, minutes))
        declared = units.MEASURES.get(attribute.unit, units.MINUTES)
        if declared.kind != units.TIME:
            raise cell.error(f"{quoted(cell.text)} is a time, but the spec has {attribute.unit}")
        return units.scaled(minutes, 1 / declared.size)

    def _money_per(self, cell: Cell, per: Unit) -> float:
        many = re.search(r"(?i)(?:per|/)[ _]*([1-9]\d*)", cell.title)  # as in per 100 km
        return units.scaled(self.money(cell), 1 / (per.size * (int(many[1]) if many else 1)))

    def _factor(self, cell: Cell, stated: Unit | None, group: str) -> float:
        if stated is None:
            return 1
        wanted, first = self._first.setdefault(group, (stated, cell))
        if wanted.kind != stated.kind:
            raise _mismatch(cell, stated, wanted, first)
        if wanted.size != stated.size:
            self.notes[f"column {quoted(cell.title)} is converted to {wanted.name}"] = None
        return stated.size / wanted.size


def _mismatch(cell: Cell, stated: Unit, wanted: Unit, first: Cell) -> Exception:
    return cell.error(
        f"it is in {stated.name}, but column {quoted(first.title)} of {first.table.source} is in "
        f"{wanted.name}; give both the same unit"
    )


def _named_value(cell: Cell, attribute: Attribute) -> str | bool:
    spellings = _FLAGS if attribute.is_flag else {str(v).casefold(): v for v in attribute.values}
    if cell.text.casefold() not in spellings:
        choices = "yes or no" if attribute.is_flag else f"one of {quoted(list(attribute.values))}"
        raise cell.error(f"it is {quoted(cell.text)}; give {choices}")
    return spellings[cell.text.casefold()]
