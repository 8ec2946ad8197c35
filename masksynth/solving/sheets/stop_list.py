"""The stop sheet: one CSV row for each stop of each vehicle."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence

from masksynth._util.text import csv_cell
from masksynth.formats.spreadsheets.stop_sheet import COLUMNS, AddedColumn
from masksynth.formats.spreadsheets.table import column_key
from masksynth.solving.sheets.days import SheetPlan, amount

LATER_COLUMNS = ("quantity", "break")  # which the first stop sheets lack
BROKEN_RULES = "broken_rules"  # only where the plan breaks some
_MOST_VIOLATIONS_IN_A_CELL = 20


def stop_sheet(plan: SheetPlan, added: Mapping[str, AddedColumn]) -> str:
    """`added` are the columns that the user had added to an earlier one."""
    verdict = [] if plan.result.feasible else [BROKEN_RULES]
    titles = [*COLUMNS, *LATER_COLUMNS, *verdict, *carried_titles(plan)]
    rows: list[Sequence[object]] = [titles + _told_apart(added, "added", LATER_COLUMNS, titles)]
    for day in plan.days:
        vehicle, number = day.vehicle_cells
        broken = plan.other_violations * (day.number == 1) + plan.violations_by_day[day.number]
        for sequence, stop in enumerate(day.stops):
            row = [day.number, csv_cell(vehicle), sequence, csv_cell(plan.ids[stop.node])]
            row += map(plan.time, (stop.arrival, stop.start, stop.departure))
            row += [plan.wait(stop), amount(stop.load), amount(stop.distance), number]
            row += [amount(stop.quantity), amount(stop.rested) if plan.timed else ""]
            row += ["" if sequence else violations_cell(broken)] * len(verdict)
            row += (csv_cell(cells[stop.node]) for cells in plan.columns.values())
            row += (csv_cell(own.text_at(stop.node, vehicle, number)) for own in added.values())
            rows.append(row)
    return csv_text(rows)


def carried_titles(plan: SheetPlan) -> list[str]:
    return _told_apart(plan.columns, "order", [*COLUMNS, *LATER_COLUMNS, BROKEN_RULES])


def violations_cell(violations: Sequence[str]) -> object:
    shown = violations[:_MOST_VIOLATIONS_IN_A_CELL]
    more = [f"and {len(violations) - len(shown)} more"] * (shown != violations)
    return csv_cell("; ".join([*shown, *more]))


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    # Without a byte order mark, Excel would misread every accent.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def _told_apart(
    titles: Collection[str], word: str, ours: Iterable[str], beside: Iterable[str] = ()
) -> list[str]:
    """A title that is one of `ours` gets `word` in front, until no other column has that title."""
    keys, taken = set(map(column_key, ours)), {title.casefold() for title in (*titles, *beside)}
    found = []
    for title in titles:
        if column_key(title) in keys:
            while title.casefold() in taken:
                title = f"{word} {title}"
            taken.add(title.casefold())
        found.append(str(csv_cell(title)))
    return found
