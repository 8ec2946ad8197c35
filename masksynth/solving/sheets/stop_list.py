"""The stop sheet: one CSV row for each stop of each vehicle."""

import csv
import io
from collections.abc import Mapping

from masksynth._util.text import csv_cell
from masksynth.formats.spreadsheets.stop_sheet import COLUMNS, AddedColumn
from masksynth.formats.spreadsheets.table import column_key
from masksynth.solving.sheets.days import SheetPlan, amount


def stop_sheet(plan: SheetPlan, added: Mapping[str, AddedColumn]) -> str:
    """`added` are the columns that the user had added to an earlier one."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, *carried_titles(plan), *map(csv_cell, added)])
    for day in plan.days:
        vehicle = csv_cell(day.kind["name"] or "")
        vehicle_number = "" if day.unit is None else day.unit + 1
        for sequence, stop in enumerate(day.stops):
            times = map(plan.time, (stop.arrival, stop.start, stop.departure))
            figures = [*times, plan.wait(stop), amount(stop.load), amount(stop.distance)]
            name = csv_cell(plan.ids[stop.node])
            carried = (csv_cell(cells[stop.node]) for cells in plan.columns.values())
            whose = stop.node, str(vehicle).removeprefix("'"), str(vehicle_number)
            own = (csv_cell(column.text_at(*whose)) for column in added.values())
            writer.writerow(
                [day.number, vehicle, sequence, name, *figures, vehicle_number, *carried, *own]
            )
    # Without a byte order mark, Excel would misread every accent.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def carried_titles(plan: SheetPlan) -> list[str]:
    """A column of the orders that has the name of one of ours is told apart from it."""
    ours = set(map(column_key, COLUMNS))
    titles = (f"order {title}" if column_key(title) in ours else title for title in plan.columns)
    return [str(csv_cell(title)) for title in titles]
